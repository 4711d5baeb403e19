"""`records`, batches and `purge`."""

from ipaddress import ip_address

import pytest

from tests.simulator.cloudflare import Cloudflare
from tests.simulator.server import Response
from tests.support.module_contract import assert_fault_tolerance
from tests.support.module_runner import run_module, run_module_ok
from tests.unit.cloudflare.tasks import ZONE, apply_task, get_batch_body, get_task_error, read_records

WWW = {"name": "www", "value": "192.0.2.1"}


def build_host_items(count, first="198.18.0.0"):
    return [{"name": f"h{number}", "value": str(ip_address(first) + number)} for number in range(count)]


def add_host_records(cloudflare, items):
    for item in items:
        cloudflare.add_record(f"{item['name']}.example.com", "A", item["value"])


def list_batch_sizes(cloudflare):
    return [sum(map(len, write.body.values())) for write in cloudflare.writes if write.status == 200]


def test_3000_records_with_429_take_one_lookup_one_listing_and_one_batch(cloudflare):
    add_host_records(cloudflare, build_host_items(3000))
    cloudflare.faults[2] = "429"
    desired = build_host_items(500, "198.19.0.0") + build_host_items(3000)[500:]
    result = run_module_ok(cloudflare, "cf_record", ZONE | {"records": desired, "exclusive": True})
    statuses = [(request.method, request.status) for request in cloudflare.log]
    assert statuses == [("GET", 200), ("GET", 200), ("POST", 429), ("POST", 200)]
    assert cloudflare.time.skipped >= 0.9
    assert (result["counts"], result["cut"]) == ({"update": 500}, {"changes": 500, "records": 3000})
    assert {record["content"] for record in cloudflare.records()} == {item["value"] for item in desired}


def test_listing_of_two_names_uses_name_filter(cloudflare):
    add_host_records(cloudflare, build_host_items(5))
    run_module_ok(cloudflare, "cf_record", ZONE | {"records": build_host_items(2)})
    assert cloudflare.log[-1].query["name"] == ["h0.example.com", "h1.example.com"]


def test_batches_are_full_and_never_split_name(start_simulator, behavior_flags):
    cloudflare = start_simulator("example.com", plan="free", **behavior_flags)
    triples = [{"name": f"t{number}", "value": "192.0.2.1 192.0.2.2 192.0.2.3"} for number in range(130)]
    run_module_ok(cloudflare, "cf_record", ZONE | {"records": triples + build_host_items(10)})
    assert list_batch_sizes(cloudflare) == [200, 200]
    first, second = ({post["name"] for post in write.body["posts"]} for write in cloudflare.writes)
    assert not first & second


def test_name_exceeding_batch_size_is_split_with_deletions_first(start_simulator):
    cloudflare = start_simulator("example.com", plan="free")
    add_host_records(cloudflare, build_host_items(750))
    for number in range(250):
        cloudflare.add_record("_acme-challenge.example.com", "TXT", f"t{number}")
    apply_task(
        cloudflare,
        records=[{"name": "_acme-challenge", "type": "TXT", "state": "absent"}, *build_host_items(850)[750:]],
    )
    assert list_batch_sizes(cloudflare) == [200, 150]


def test_type_change_exceeding_batch_size_is_rejected(start_simulator):
    cloudflare = start_simulator("example.com", plan="free")
    add_host_records(cloudflare, [item | {"name": "www"} for item in build_host_items(200)])
    alias = {"name": "www", "type": "CNAME", "value": "lb.example.net", "exclusive": True}
    assert "www.example.com needs 201 changes" in get_task_error(cloudflare, **alias)
    apply_task(cloudflare, name="www", value="198.18.0.0", state="absent")
    apply_task(cloudflare, **alias)
    assert list_batch_sizes(cloudflare) == [1, 200]


def test_full_zone_gets_deletions_first(start_simulator):
    cloudflare = start_simulator("example.com", plan="free")
    add_host_records(cloudflare, build_host_items(1000))
    renamed = [item | {"name": f"a{item['name']}"} for item in build_host_items(300)] + build_host_items(1000)[300:]
    run_module_ok(cloudflare, "cf_record", ZONE | {"records": renamed, "purge": True, "max_deletes": 300})
    assert list_batch_sizes(cloudflare) == [200, 200, 200]


def test_exceeded_record_quota_fails_before_first_batch(start_simulator):
    cloudflare = start_simulator("example.com", plan="free")
    add_host_records(cloudflare, build_host_items(700))
    assert "would hold 1,001 records, and its quota is 1,000" in get_task_error(
        cloudflare, records=build_host_items(1001)
    )
    apply_task(cloudflare, records=build_host_items(1000))
    assert "would hold 1,001" in run_module(cloudflare, "cf_record", ZONE | WWW, check=True)["msg"]
    assert "move it to a larger plan" in run_module(cloudflare, "cf_record", ZONE | WWW)["msg"]


@pytest.mark.parametrize(
    "response", ["503", "html", Response(403, {}), Response(200, {"success": True, "result": None})]
)
def test_unreadable_record_quota_does_not_fail_task(start_simulator, response):
    cloudflare = start_simulator("example.com", plan="free")
    cloudflare.interceptors.append(lambda request: request.path.endswith("/usage") and response)
    assert apply_task(cloudflare, records=build_host_items(201))["changed"]


def test_rerun_of_20000_records_takes_five_requests(start_simulator):
    cloudflare = start_simulator("example.com", plan="enterprise")
    add_host_records(cloudflare, build_host_items(20_000))
    assert not run_module_ok(cloudflare, "cf_record", ZONE | {"records": build_host_items(20_000), "purge": True})[
        "changed"
    ]
    assert len(cloudflare.log) == 5


def test_client_waits_instead_of_exceeding_rate_limit(start_simulator):
    cloudflare = start_simulator("example.com", plan="free", rate_limit=3)
    run_module_ok(cloudflare, "cf_record", ZONE | {"records": build_host_items(600)})
    assert {request.status for request in cloudflare.log} == {200}
    assert cloudflare.time.skipped > 290


def test_listing_that_changes_between_pages_is_fetched_again(start_simulator):
    cloudflare = start_simulator("example.com", page_cap=2)
    add_host_records(cloudflare, build_host_items(4))
    zone, first = next(iter(cloudflare.zones.values())), cloudflare.records()[0]
    cloudflare.faults[2] = lambda _request: zone.delete(first["id"]) and None
    assert [item["name"][:2] for item in read_records(cloudflare)] == ["h1", "h2", "h3"]


def test_concurrent_write_after_read_causes_new_plan(cloudflare):
    cloudflare.faults[2] = lambda _request: add_host_records(cloudflare, build_host_items(1))
    result = run_module_ok(cloudflare, "cf_record", ZONE | {"records": build_host_items(2)})
    assert [change["resource"] for change in result["changes"]] == ["h1.example.com A"]


def test_task_options_are_defaults_for_applicable_items(cloudflare):
    records = [WWW, {"record": "off", "content": "192.0.2.1", "proxied": "no"}, {"type": "MX", "value": "example.net"}]
    apply_task(cloudflare, records=records, proxied=True, ttl="120", priority=7)
    assert [(item["value"], item["proxied"], item["ttl"]) for item in read_records(cloudflare)] == [
        ("7 example.net", False, 120),
        ("192.0.2.1", False, 120),
        ("192.0.2.1", True, 1),
    ]


def test_repeated_items_are_merged(cloudflare):
    apply_task(cloudflare, records=[WWW, WWW | {"ttl": 60}, WWW | {"value": "192.0.2.2"}], exclusive=True)
    assert [(item["value"], item["ttl"]) for item in read_records(cloudflare)] == [("192.0.2.1", 60), ("192.0.2.2", 1)]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (WWW, WWW | {"name": "WWW.example.com.", "state": "absent"}, "both present and absent"),
        ({"name": "www", "type": "A", "state": "absent"}, WWW, "both present and absent"),
        (WWW | {"ttl": 60}, WWW | {"ttl": 120}, "two values for ttl"),
        (WWW, WWW | {"type": "CNAME", "value": "a.example.net"}, "both a CNAME and an address"),
        ({"type": "CNAME", "value": "a.example.net"}, {"type": "CNAME", "value": "b.example.net"}, "only one CNAME"),
        ({"type": "MX", "value": "a.example.net"}, {"type": "MX", "value": "5 a.example.net"}, "without a priority"),
    ],
)
def test_contradictory_items_are_rejected_by_index(cloudflare, first, second, expected):
    message = get_task_error(cloudflare, records=[first, *build_host_items(1), second])
    assert message.startswith("records[0] and records[2]: ")
    assert expected in message


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ("www", "is not a mapping"),
        (WWW | {"vaule": 1}, "'vaule' is not an option"),
        (WWW | {"content": "192.0.2.2"}, "value is given twice"),
        (WWW | {"name": None}, "name is null"),
        ({"name": "www", "type": "A", "value": None, "state": "absent"}, "value is null"),
        ({"name": "www", "type": "MX", "data": None, "state": "absent"}, "data is null"),
        ({"type": "TXT", "value": "x", "proxied": True}, "proxied is not a field of TXT"),
        (WWW | {"type": "A", "priority": 5}, "priority is not a field of A"),
        (WWW | {"tags": [None]}, "A tag is None"),
        (WWW | {"tags": False}, "tags is False"),
        (WWW | {"proxied": "maybe"}, "write true or false"),
        (WWW | {"state": "gone"}, "write present or absent"),
        (WWW | {"value": [["192.0.2.1"]]}, "not text"),
    ],
)
def test_invalid_item_is_named_by_index(cloudflare, item, expected):
    message = get_task_error(cloudflare, records=[*build_host_items(1), item])
    assert message.startswith("records[1]")
    assert expected in message


def test_oversized_input_is_rejected(cloudflare):
    assert "at most 100,000" in run_module(cloudflare, "cf_record", ZONE | {"records": ["x"] * 100_001})["msg"]
    assert "at most 1,000" in get_task_error(cloudflare, value=[item["value"] for item in build_host_items(1001)])


def test_purge_deletes_unlisted_records_except_protected_ones(cloudflare_variant):
    cloudflare_variant.add_record("example.com", "MX", "route1.mx.cloudflare.net", priority=5, managed_by="email")
    cloudflare_variant.add_record("worker.example.com", "AAAA", "100::", proxied=True, managed_by="workers")
    cloudflare_variant.add_record("files.example.com", "CNAME", "public.r2.dev", proxied=True, managed_by="workers")
    cloudflare_variant.add_record("vip.example.com", "A", "192.0.2.9", comment="cloudnet.failover: failover_ip")
    cloudflare_variant.add_record("example.com", "NS", "ns.example.net")
    for name in ("_acme-challenge.www", "legacy", "bücher"):
        cloudflare_variant.add_record(f"{name}.example.com", "TXT", "x")
    protected = cloudflare_variant.get_snapshot()
    add_host_records(cloudflare_variant, [{"name": "www", "value": "192.0.2.7"}, *build_host_items(1)])

    ignored = ["_acme-challenge*", "Legacy.example.com.", "bücher"]
    apply_task(cloudflare_variant, records=[WWW], purge=True, purge_ignore=ignored, max_deletes=1)
    assert {name: len(items) for name, items in get_batch_body(cloudflare_variant).items()} == {
        "deletes": 1,
        "patches": 1,
    }
    assert {record[:3] for record in cloudflare_variant.get_snapshot() ^ protected} == {
        ("www.example.com", "A", "192.0.2.1")
    }


@pytest.mark.parametrize("ignored", ["h0,h1", "h0 h1", "h0\r\nh1\r\n", ["h0, h1", ""]])
def test_purge_ignore_accepts_delimited_text(cloudflare, ignored):
    add_host_records(cloudflare, build_host_items(3))
    apply_task(cloudflare, records=[WWW], purge=True, purge_ignore=ignored)
    assert {record["name"].split(".")[0] for record in cloudflare.records()} == {"h0", "h1", "www"}


def test_purge_skips_inferred_zones(start_simulator):
    cloudflare = start_simulator("example.com", "example.org")
    for zone in ("example.com", "example.org"):
        cloudflare.add_record(f"old.{zone}", "A", "192.0.2.1")
    apply_task(cloudflare, zone=None, purge=True, records=[WWW | ZONE, WWW | {"name": "www.example.org"}])
    assert {record["name"] for record in cloudflare.records()} == {
        "www.example.com",
        "www.example.org",
        "old.example.org",
    }


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"records": [WWW]}, "would delete 11 records"),
        ({"records": []}, "would empty zone example.com"),
        ({"records": [WWW | {"value": []}]}, "would empty zone example.com"),
        ({"records": [WWW], "state": "absent"}, "would empty zone example.com"),
        ({"records": [WWW | {"zone": "example.org"}]}, "would empty zone example.com"),
        ({"records": [WWW | {"name": "www.example.com"}], "zone": None}, "give zone"),
        (WWW, "purge needs records"),
    ],
)
def test_unsafe_purge_is_rejected(cloudflare, options, expected):
    add_host_records(cloudflare, build_host_items(11))
    assert expected in get_task_error(cloudflare, purge=True, **options)


def test_several_batches_in_one_zone_tolerate_any_fault(behavior_flags):
    # More changes than the result lists, and than one batch holds.
    assert_fault_tolerance(
        lambda: Cloudflare("example.com", **behavior_flags), "cf_record", ZONE | {"records": build_host_items(201)}
    )


def test_batch_with_unknown_outcome_is_counted_when_its_name_needs_more_batches(start_simulator):
    cloudflare = start_simulator("example.com")
    for number in range(210):
        cloudflare.add_record("stale.example.com", "TXT", f"t{number}")
    cloudflare.faults[2] = "applied-500"
    result = run_module_ok(cloudflare, "cf_record", ZONE | {"name": "stale", "type": "TXT", "state": "absent"})
    assert cloudflare.writes[0].status == 500
    assert result["counts"] == {"delete": 210}
