"""The records of one name: what changes, what is kept, and what is rejected."""

import pytest

from tests.support.module_runner import run_module
from tests.unit.cloudflare.tasks import ZONE, apply_task, get_batch_body, get_task_error, read_records

WWW = "www.example.com"


@pytest.mark.parametrize(
    ("given", "full_name"),
    [
        ("@", "example.com"),
        ("*", "*.example.com"),
        (" WWW ", WWW),
        ("www.example.com.", WWW),
        ("Bücher", "xn--bcher-kva.example.com"),
        (10, "10.example.com"),
    ],
)
def test_name_in_any_notation_matches_record(cloudflare, given, full_name):
    cloudflare.add_record(full_name, "A", "192.0.2.1")
    assert not apply_task(cloudflare, name=given, value="192.0.2.1")["changed"]


@pytest.mark.parametrize("name", ["a", "notexample.com"])
def test_similar_name_creates_new_record(cloudflare_variant, name):
    cloudflare_variant.add_record("a.b.example.com", "A", "192.0.2.1")
    apply_task(cloudflare_variant, name=name, value="192.0.2.1", exclusive=True)
    assert {record["name"] for record in cloudflare_variant.records()} == {"a.b.example.com", f"{name}.example.com"}


@pytest.mark.parametrize("name", ["", "a/b", "a?b", "a#b", "..", "a\nb", "x" * 64, "www.example.org.", 1.5, False])
def test_invalid_name_fails_before_any_request(cloudflare, name):
    assert "name" in get_task_error(cloudflare, name=name, value="192.0.2.1")
    assert not cloudflare.log


def test_classless_reverse_delegation_is_created(start_simulator):
    cloudflare, zone = start_simulator("2.0.192.in-addr.arpa"), "2.0.192.in-addr.arpa"
    records = [{"name": "0/25", "type": "NS", "value": "ns.example.net"}, {"name": 1, "value": f"1.0/25.{zone}."}]
    apply_task(cloudflare, zone=zone, type="CNAME", records=records)
    assert {record[:3] for record in cloudflare.get_snapshot()} == {
        (f"0/25.{zone}", "NS", "ns.example.net"),
        (f"1.{zone}", "CNAME", f"1.0/25.{zone}"),
    }


def test_exclusive_patches_in_place_and_keeps_attributes(cloudflare_variant):
    old = cloudflare_variant.add_record(WWW, "A", "192.0.2.1", ttl=120, comment="note", tags=["team:web"])
    result = apply_task(cloudflare_variant, name="www", value="192.0.2.2", exclusive=True)
    assert get_batch_body(cloudflare_variant) == {
        "patches": [{"id": old["id"], "name": WWW, "type": "A", "content": "192.0.2.2"}]
    }
    assert result["diff"]["prepared"] == "~ www.example.com A value=192.0.2.1 -> 192.0.2.2\n"
    assert [(item["ttl"], item["comment"], item["tags"]) for item in read_records(cloudflare_variant)] == [
        (120, "note", ["team:web"])
    ]


def test_added_value_inherits_ttl_and_proxy_status(cloudflare):
    cloudflare.add_record(WWW, "A", "192.0.2.1", proxied=True)
    cloudflare.add_record(WWW, "TXT", "one", ttl=120, comment="note")
    apply_task(cloudflare, name="www", records=[{"value": "2001:db8::1"}, {"type": "TXT", "value": "two"}])
    assert [(item["value"], item["proxied"], item["ttl"], item["comment"]) for item in read_records(cloudflare)] == [
        ("192.0.2.1", True, 1, ""),
        ("2001:db8::1", True, 1, ""),
        ("one", False, 120, "note"),
        ("two", False, 120, ""),
    ]


def test_cname_is_patched_without_exclusive(cloudflare):
    cloudflare.add_record(WWW, "CNAME", "old.example.net")
    cloudflare.add_record(WWW, "TXT", "retained")
    apply_task(cloudflare, name="www", type="CNAME", value="new.example.net")
    assert list(get_batch_body(cloudflare)) == ["patches"]


def test_type_change_takes_one_batch_in_each_direction(cloudflare_variant):
    cloudflare_variant.add_record(WWW, "A", "192.0.2.1", proxied=True)
    before, alias = cloudflare_variant.get_snapshot(), {"name": "www", "type": "CNAME", "value": "lb.example.net"}
    assert "set exclusive to replace" in get_task_error(cloudflare_variant, **alias)

    apply_task(cloudflare_variant, **alias, exclusive=True)
    assert [(record["type"], record["proxied"]) for record in cloudflare_variant.records()] == [("CNAME", True)]
    apply_task(cloudflare_variant, name="www", value="192.0.2.1", exclusive=True)
    assert cloudflare_variant.get_snapshot() == before
    assert len(cloudflare_variant.writes) == 2


def test_rejected_batch_keeps_existing_record(cloudflare_variant):
    cloudflare_variant.add_record(WWW, "A", "192.0.2.1")
    zone = next(iter(cloudflare_variant.zones.values()))
    zone.plan = zone.plan._replace(records=0)
    result = run_module(
        cloudflare_variant,
        "cf_record",
        ZONE | {"name": "www", "type": "CNAME", "value": "lb.example.net", "solo": True},
    )
    assert "rejected the change to www.example.com" in result["msg"]
    assert (result["changed"], len(result["remaining"])) == (False, 2)
    assert cloudflare_variant.resolve(WWW) == {"192.0.2.1"}


def test_setting_one_family_and_removing_other_takes_one_batch(cloudflare):
    for record_type, address in (("A", "192.0.2.1"), ("AAAA", "2001:db8::1")):
        cloudflare.add_record(WWW, record_type, address)
    apply_task(
        cloudflare, name="www", exclusive=True, records=[{"value": "192.0.2.2"}, {"type": "AAAA", "state": "absent"}]
    )
    assert sorted(get_batch_body(cloudflare)) == ["deletes", "patches"]
    assert cloudflare.resolve(WWW) == {"192.0.2.2"}


def test_ttl_is_ignored_while_record_is_proxied(cloudflare_variant):
    record = {"name": "www", "value": "192.0.2.1"}
    assert apply_task(cloudflare_variant, **record, proxied=True, ttl=300)["records"][0]["ttl"] == 1
    assert not apply_task(cloudflare_variant, **record, ttl=600)["changed"]
    assert apply_task(cloudflare_variant, **record, proxied=False)["records"] == read_records(cloudflare_variant)
    assert (
        apply_task(cloudflare_variant, **record, ttl="5m")["diff"]["prepared"]
        == "~ www.example.com A 192.0.2.1 ttl=1 -> 300\n"
    )


def test_attributes_are_set_and_cleared(cloudflare_variant):
    record = {"name": "www", "type": "CNAME", "value": "lb.example.net"}
    apply_task(
        cloudflare_variant, **record, comment="Hi", tags=["Team:Web", "plain"], settings={"flatten_cname": "yes"}
    )
    assert not apply_task(cloudflare_variant, **record, tags="plain:, team:Web")["changed"]
    assert read_records(cloudflare_variant)[0]["settings"] == {"flatten_cname": True}
    apply_task(cloudflare_variant, **record, proxied=True, settings={"ipv4_only": True})
    assert read_records(cloudflare_variant)[0]["settings"] == {"ipv4_only": True}
    apply_task(cloudflare_variant, **record, comment="", tags=[], settings={"ipv4_only": False})
    assert [(item["comment"], item["tags"], item["settings"]) for item in read_records(cloudflare_variant)] == [
        ("", [], {})
    ]


def test_mixed_proxy_status_warns(cloudflare):
    cloudflare.add_record(WWW, "A", "192.0.2.1", proxied=True)
    assert "proxies them all" in apply_task(cloudflare, name="www", value="192.0.2.2", proxied=False)["warnings"][0]


def test_absent_removes_value_or_record_set_or_nothing(cloudflare):
    for record_type, value in (("A", "192.0.2.1"), ("A", "192.0.2.2"), ("A", "192.0.2.3"), ("AAAA", "2001:db8::1")):
        cloudflare.add_record(WWW, record_type, value)
    assert not apply_task(cloudflare, name="www", type="A", value=[], state="absent")["changed"]
    assert not apply_task(cloudflare, name="www", value=[], state="absent")["changed"]
    assert len(apply_task(cloudflare, name="www", value="192.0.2.1", state="absent")["records"]) == 2
    apply_task(cloudflare, name="www", type="A", state="absent")
    assert cloudflare.resolve(WWW) == {"2001:db8::1"}


def test_mx_without_priority_matches_by_exchange(cloudflare_variant):
    def get_priorities():
        return {record["content"]: record["priority"] for record in cloudflare_variant.records()}

    apply_task(cloudflare_variant, type="MX", value="a.example.net")
    apply_task(cloudflare_variant, type="MX", value="b.example.net", priority=5)
    assert get_priorities() == {"a.example.net": 1, "b.example.net": 5}
    apply_task(cloudflare_variant, type="MX", value="b.example.net", priority=20)
    assert not apply_task(cloudflare_variant, type="MX", value="b.example.net")["changed"]
    apply_task(cloudflare_variant, name="@", type="MX", value="a.example.net", state="absent")
    apply_task(cloudflare_variant, type="MX", value="c.example.net", exclusive=True)
    assert get_priorities() == {"c.example.net": 20}


def test_community_general_task_is_accepted(cloudflare):
    task = {"domain": "Example.com", "record": "www", "type": "TXT", "content": "hello", "solo": True, "timeout": 5}
    defaults = {"ttl": 1, "proxied": False, "priority": 1, "tags": [], "comment": ""}
    assert run_module(cloudflare, "cf_record", task | defaults)["changed"]
    assert cloudflare.contents(WWW) == {'"hello"'}


@pytest.mark.parametrize(
    ("record_type", "value", "ignored"),
    [
        ("A", "192.0.2.1", ["priority"]),
        ("AAAA", "2001:db8::1", ["priority"]),
        ("CNAME", "a.example.net", ["priority"]),
        ("MX", "a.example.net", ["proxied"]),
        ("NS", "a.example.net", ["priority", "proxied"]),
        ("PTR", "a.example.net", ["priority", "proxied"]),
        ("TXT", "hello", ["priority", "proxied"]),
    ],
)
def test_community_general_options_of_other_types_are_ignored_with_warning(cloudflare, record_type, value, ignored):
    task = {"record": "www", "type": record_type, "value": value, "priority": 10, "proxied": True}
    assert [warning.split()[0] for warning in apply_task(cloudflare, **task)["warnings"]] == ignored
    (post,) = get_batch_body(cloudflare)["posts"]
    assert post.keys() & {"priority", "proxied"} == {"priority", "proxied"} - {*ignored}
    apply_task(cloudflare, **task, state="absent")
    assert not cloudflare.records()


def test_signed_delegation_is_written_in_dependency_order(cloudflare_variant):
    signed = {"name": "sub", "type": "DS", "value": f"1 13 2 {'ab' * 32}"}
    servers = {"name": "sub", "type": "NS", "value": ["a.example.net", "b.example.net"]}
    assert "has no NS records" in run_module(cloudflare_variant, "cf_record", ZONE | signed, check=True)["warnings"][0]
    assert "has no NS records" in run_module(cloudflare_variant, "cf_record", ZONE | signed)["msg"]
    apply_task(cloudflare_variant, records=[signed, servers])
    assert "remove the DS record too" in get_task_error(cloudflare_variant, **servers, state="absent")
    apply_task(cloudflare_variant, records=[servers, signed], state="absent")
    assert not cloudflare_variant.records()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"type": "A", "state": "absent"}, "name is missing"),
        ({"name": "www", "state": "absent"}, "type is missing"),
        ({"type": "A", "value": [], "exclusive": True}, "name is missing"),
        ({"name": "www", "type": "A", "value": "", "state": "absent"}, "value is empty"),
        ({"name": "www", "type": "A", "value": None, "state": "absent"}, "value is null"),
        ({"name": "www", "type": "A", "records": None, "state": "absent"}, "records is null"),
        ({"name": "www", "type": "MX", "data": None, "state": "absent"}, "data is null"),
        ({"name": "www", "type": "MX", "priority": 10, "state": "absent"}, "priority alone selects no record"),
        ({"name": "x", "type": "CNAME", "value": "192.0.2.1"}, "not a host name"),
        ({"name": "x", "type": "NS", "value": "192.0.2.1"}, "not a host name"),
        ({"name": "x", "type": "MX", "value": 10}, "not a host name"),
        ({"name": "www", "value": "172.31.0.1"}, "would be proxied"),
        ({"record": None, "value": "192.0.2.1", "exclusive": True}, "record is null"),
        ({"name": "worker", "value": "192.0.2.1"}, "record of Workers or R2"),
        ({"name": "www", "type": "A", "state": "absent", "exclusive": True}, "exclusive cannot be combined"),
        ({"name": "www", "value": "10.0.0.1", "exclusive": True}, "would be proxied"),
        ({"name": "x", "type": "CNAME", "value": "a.acm-validations.aws", "proxied": True}, "would be proxied"),
        ({"name": "x", "type": "CNAME", "value": "x.example.com"}, "point at itself"),
        ({"name": "x", "type": "CNAME", "value": ["a.example.net", "b.example.net"]}, "only one CNAME"),
        ({"name": "www", "type": "NS", "value": "ns.example.net"}, "cannot share the name with A"),
        ({"name": "x", "type": "NS", "value": [f"ns{n}.example.net" for n in range(11)]}, "at most 10"),
        ({"type": "TXT", "value": [letter * 3000 for letter in "abc"]}, "8,192 characters"),
        ({"value": "192.0.2.1", "ttl": 30}, "below the 60"),
        ({"value": "192.0.2.1", "tags": ["a:b"]}, "more tags than the 0"),
        ({"value": "192.0.2.1", "comment": "x" * 101}, "above the 100 characters"),
        ({"name": "www", "value": "192.0.2.1", "settings": {"ipv4_only": True}}, "Free plan lacks"),
        ({"type": "MX", "value": "1 mail.example.com", "exclusive": True}, "managed by another Cloudflare product"),
    ],
)
def test_invalid_plan_fails_before_any_write(start_simulator, options, expected):
    cloudflare = start_simulator("example.com", plan="free")
    cloudflare.add_record(WWW, "A", "192.0.2.1", proxied=True)
    cloudflare.add_record("example.com", "MX", "route1.mx.cloudflare.net", priority=5, managed_by="email")
    cloudflare.add_record("worker.example.com", "AAAA", "100::", proxied=True, managed_by="workers")
    assert expected in get_task_error(cloudflare, **options)
