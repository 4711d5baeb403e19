"""Creates and deletes records of one unique name in a managed zone."""

from contextlib import ExitStack

from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from ansible_collections.cloudnet.failover.plugins.module_utils._core.plan import Request

SIMULATED_VARIABLES = {"LIVE_GCE_MANAGED_ZONE": "example-com"}
VALUES = {"AAAA": "2001:db8::1", "TXT": "é; a", "MX": "10 mail.example.com", "SSHFP": f"1 1 {'ab' * 20}"}


def observe_behavior(session, variables):
    task = {"managed_zone": variables["LIVE_GCE_MANAGED_ZONE"], "name": session.unique_name}
    client = session.create_client("gce_dns_record_info")
    zone_path = ("projects", client.project, "managedZones", task["managed_zone"])
    name = f"{session.unique_name}.{client.get(*zone_path)['dnsName']}"
    yield "omits_empty_lists", "rrsets" not in client.get(*zone_path, "rrsets", name=name)
    with ExitStack() as cleanup:
        record_sets = [{"type": record_type} for record_type in VALUES]
        cleanup.callback(session.run_module, "gce_dns_record", **task, records=record_sets, state="absent")
        records = [{"type": record_type, "value": value} for record_type, value in VALUES.items()]
        session.assert_change("gce_dns_record", **task, records=records)
        session.assert_change("gce_dns_record", **task, type="TXT", value="second", ttl=60)
        stored = {item["type"]: item for item in client.get(*zone_path, "rrsets", name=name)["rrsets"]}
        yield "compresses_ipv6", stored["AAAA"]["rrdatas"] == [VALUES["AAAA"]]
        yield "escapes_non_ascii", "".join(stored["TXT"]["rrdatas"]).isascii()
        yield "uppercases_hex", "AB" in stored["SSHFP"]["rrdatas"][0]
        try:
            client.send(Request("POST", (*zone_path, "changes"), {"deletions": [stored["TXT"] | {"ttl": 61}]}))
        except TaskError as error:
            yield "uses_documented_reasons", "preconditionFailed" in error.codes
            yield "names_record_sets_by_key", "deletions[0]" not in str(error)
        else:
            raise AssertionError("Cloud DNS accepted a deletion with the wrong TTL")
