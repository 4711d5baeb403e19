"""Adds an unused alias to one instance, moves it to another, and removes it."""

import uuid
from contextlib import ExitStack

from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from ansible_collections.cloudnet.failover.plugins.module_utils._core.plan import Request
from tools.live.session import is_rejected

SIMULATED_VARIABLES = {"LIVE_GCE_ALIAS": "10.128.0.50", "LIVE_GCE_INSTANCES": "app-1,app-2"}


def observe_behavior(session, variables):
    alias, (first, second) = variables["LIVE_GCE_ALIAS"], variables["LIVE_GCE_INSTANCES"].split(",")
    info = session.run_module("gce_alias_ip_info", instances=[first, second], aliases=alias)
    assert not info["holders"][alias], f"{alias} is in use, so choose another LIVE_GCE_ALIAS"
    client = session.create_client("gce_alias_ip_info")

    def get_interface(instance):
        path = ("projects", instance["project"], "zones", instance["zone"], "instances", instance["name"])
        return (*path, "updateNetworkInterface"), client.get(*path)["networkInterfaces"][0]

    def build_update(path, nic, aliases, request_id):
        body = {"fingerprint": nic["fingerprint"], "aliasIpRanges": aliases}
        return "PATCH", path, body, {"networkInterface": nic["name"], "requestId": request_id}

    with ExitStack() as cleanup:
        for name in (first, second):
            cleanup.callback(session.run_module, "gce_alias_ip", instance=name, aliases=alias, state="absent")
        session.assert_change("gce_alias_ip", instance=first, aliases=alias)
        session.assert_change("gce_alias_ip", instance=second, aliases=alias, move=True)
        path, nic = get_interface(info["instances"][1])
        (entry,) = [item for item in nic["aliasIpRanges"] if item["ipCidrRange"].removesuffix("/32") == alias]
        yield "omits_host_prefix", entry["ipCidrRange"] == alias

        unchanged = build_update(path, nic, nic["aliasIpRanges"], str(uuid.uuid4()))
        operation = client.send(Request(*unchanged))
        yield "responds_with_finished_operation", operation["status"] == "DONE"
        try:
            yield "replays_request_id", client.send(Request(*unchanged))["name"] == operation["name"]
        except TaskError:
            yield "replays_request_id", False

        path, nic = get_interface(info["instances"][0])
        conflict = build_update(path, nic, [*nic.get("aliasIpRanges", ()), entry], str(uuid.uuid4()))
        yield "reports_conflicts_in_operation", not is_rejected(client, *conflict)
