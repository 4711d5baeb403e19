"""Creates and deletes records of one unique name in a zone."""

from contextlib import ExitStack

from ansible_collections.cloudnet.failover.plugins.module_utils._core.plan import Request
from tools.live.session import is_rejected

SIMULATED_VARIABLES = {"LIVE_CLOUDFLARE_ZONE": "example.com"}


def observe_behavior(session, variables):
    zone = variables["LIVE_CLOUDFLARE_ZONE"]
    name, client = f"{session.unique_name}.{zone}", session.create_client("cf_record_info")
    zone_id = client.get("zones", name=zone)["result"][0]["id"]
    records = ("zones", zone_id, "dns_records")
    batch = (*records, "batch")
    values = {
        "A": "192.0.2.1",
        "AAAA": "2001:DB8::1",
        "TXT": "é" * 200,
        "MX": "10 Mail.Example.com",
        "CAA": '0 issue "ca.example"',
        "HTTPS": '1 . alpn="h3,h2"',
        "SSHFP": f"1 1 {'ab' * 20}",
    }
    with ExitStack() as cleanup:
        record_sets = [{"type": record_type} for record_type in values]
        cleanup.callback(session.run_module, "cf_record", zone=zone, name=name, records=record_sets, state="absent")
        session.assert_change(
            "cf_record",
            zone=zone,
            name=name,
            comment="test",
            records=[{"type": record_type, "value": value} for record_type, value in values.items()],
        )
        stored = {item["type"]: item for item in client.get(*records, name=name)["result"] if item["name"] == name}
        yield "mx_has_data", "data" in stored["MX"]
        patched = client.send(Request("PATCH", (*records, stored["A"]["id"]), {"comment": None}))["result"]
        yield "null_clears_comment", not patched["comment"]

        posts = [{"name": name, "type": "TXT", "content": text} for text in ("one", "two", "three", "four")]
        created_contents = [
            item["content"] for item in client.send(Request("POST", batch, {"posts": posts}))["result"]["posts"]
        ]
        yield "adds_txt_quotes", created_contents[0].startswith('"')
        yield (
            "batch_results_in_order",
            [text.strip('"') for text in created_contents] == [post["content"] for post in posts],
        )
        yield (
            "txt_notations_conflict",
            is_rejected(client, "POST", batch, {"posts": [posts[0] | {"content": '"one"'}]}),
        )
