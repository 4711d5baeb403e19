"""Creates and deletes records at and below one unique name of a Linode domain."""

from contextlib import ExitStack

from ansible_collections.cloudnet.failover.plugins.module_utils._core.plan import Request
from tools.live.session import is_rejected

SIMULATED_VARIABLES = {"LIVE_LINODE_ZONE": "linode.example"}


def seed_simulators(clouds):
    clouds.linode.add_domain(SIMULATED_VARIABLES["LIVE_LINODE_ZONE"])


def observe_behavior(session, variables):
    zone, name = variables["LIVE_LINODE_ZONE"], session.unique_name
    client = session.create_client("linode_dns_record_info")
    path = ("v4", "domains", client.list_all("v4", "domains", filters={"domain": zone})[0]["id"], "records")
    records = [
        {"name": name, "type": "A", "value": "192.0.2.1"},
        {"name": name, "type": "AAAA", "value": "2001:DB8::1"},
        {"name": name, "type": "TXT", "value": 'é "quoted" \\ ' * 40 + "end"},
        {"name": name, "type": "MX", "value": "10 Mail.Example.com"},
        {"name": name, "type": "CAA", "value": '0 issue "letsencrypt.org"'},
        {"name": f"_sip._tcp.{name}", "type": "SRV", "value": "0 20 5060 sip.example.com"},
    ]

    def create_record(**fields):
        body = {"type": "A", "name": name, "target": "192.0.2.2"} | fields
        return client.send(Request("POST", path, body))

    with ExitStack() as cleanup:
        record_sets = [{"name": record["name"], "type": record["type"]} for record in records]
        cleanup.callback(session.run_module, "linode_dns_record", zone=zone, records=record_sets, state="absent")
        session.assert_change("linode_dns_record", zone=zone, records=records, ttl=300)
        stored = {item["type"]: item for item in client.list_all(*path) if name in item["name"]}
        yield "ipv6_targets_are_compressed", stored["AAAA"]["target"] == "2001:db8::1"
        yield "srv_fields_are_returned_as_sent", stored["SRV"]["protocol"] == f"tcp.{name}"
        yield "name_filter_ignores_case", bool(client.list_all(*path, filters={"name": name.upper()}))
        yield "ttl_rounds_up", create_record(ttl_sec=600)["ttl_sec"] == 3600
        yield "ttl_below_300_is_accepted", create_record(target="192.0.2.3", ttl_sec=30)["ttl_sec"] == 30
        ids = [item["id"] for item in client.list_all(*path, filters={"name": name})]
        yield "records_are_listed_oldest_first", ids == sorted(ids)
        yield "records_keep_case", "Mail" in create_record(type="MX", target="Mail.example.net")["target"]
        yield "single_label_target_gets_zone", zone in create_record(type="MX", target="mail")["target"]
        duplicate = {"type": "A", "name": name, "target": "192.0.2.1"}
        yield "every_type_accepts_duplicates", not is_rejected(client, "POST", path, duplicate)
        yield "empty_txt_is_accepted", not is_rejected(client, "POST", path, duplicate | {"type": "TXT", "target": ""})
        yield "partial_srv_update_keeps_name", not is_rejected(client, "PUT", (*path, stored["SRV"]["id"]), {"port": 1})
