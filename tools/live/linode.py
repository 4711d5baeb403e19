"""Shares an unused address, and sets its reverse DNS if a Cloudflare zone is also given."""

from contextlib import ExitStack

from ansible_collections.cloudnet.failover.plugins.module_utils._core.plan import Request
from tools.live.session import is_rejected

SIMULATED_VARIABLES = {"LIVE_LINODE_ADDRESS": "192.0.2.50", "LIVE_LINODE_STANDBY": "web-2"}


def observe_behavior(session, variables):
    address, standby = variables["LIVE_LINODE_ADDRESS"], variables["LIVE_LINODE_STANDBY"]
    info = session.run_module("linode_ip_info", address=address, linode=standby, sharing=True)
    (spare,), (receiver,) = info["addresses"], info["linodes"]
    assert spare["type"] == "ipv4", f"{address} is not an IPv4 address"
    assert not spare["shared_with"], f"{address} is shared, so it may be in use"
    assert spare["rdns"].endswith(".linodeusercontent.com"), f"{address} has a name, so it may be in use"
    client, ips = session.create_client("linode_ip_info"), ("v4", "networking", "ips")

    other_case = client.list_all("v4", "linode", "instances", filters={"label": receiver["label"].swapcase()})
    yield "label_filter_ignores_case", receiver["id"] in [item["id"] for item in other_case]
    same_owner = {"region": spare["region"], "assignments": [{"address": address, "linode_id": spare["linode_id"]}]}
    yield "assign_to_owner_is_rejected", is_rejected(client, "POST", (*ips, "assign"), same_owner)

    with ExitStack() as cleanup:
        cleanup.callback(session.run_module, "ip_share", linode=standby, ips=address, state="absent")
        session.assert_change("ip_share", linode=standby, ips=address)
        current_shares = {
            "linode_id": receiver["id"],
            "ips": [item.split("/")[0] for item in (*receiver["shared"], address)],
        }
        yield "share_works_on_v4", not is_rejected(client, "POST", (*ips, "share"), current_shares)
        owner_shares = client.get("v4", "linode", "instances", spare["linode_id"], "ips")["ipv4"]["shared"]
        yield "owner_lists_own_address_as_shared", address in [item["address"] for item in owner_shares]
        if zone := variables.get("LIVE_CLOUDFLARE_ZONE"):
            record = {"zone": zone, "name": f"{session.unique_name}-rdns.{zone}", "value": address}
            cleanup.callback(session.run_module, "cf_record", **record, state="absent")
            cleanup.callback(session.run_module, "linode_rdns", address=address, state="absent")
            session.run_module("cf_record", **record)
            session.assert_change("linode_rdns", address=address, rdns=record["name"])
            renamed = client.send(Request("PUT", (*ips, address), {"rdns": record["name"].upper()}))
            yield "rdns_keeps_case", renamed["rdns"].isupper()
