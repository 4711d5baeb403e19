"""Marks and imported remarks in record comments."""

import pytest

from tests.unit.cloudflare.tasks import apply_task, read_records

WWW = {"name": "www", "value": "192.0.2.1"}


@pytest.mark.parametrize(
    ("comment", "owner", "switched"),
    [
        ("cloudnet.failover: failover_ip", "failover_ip", False),
        ("cloudnet.failover: host_dns web-1", "host_dns web-1", False),
        ("cloudnet.failover: switched. cloudnet.failover: failover_ip", "failover_ip", True),
        ("cloudnet.failover: switched. Our shop", "", True),
        ("cloudnet.failover: switched.", "", True),
        ("Our shop", "", False),
    ],
)
def test_comment_of_release_1_1_is_read_and_kept(cloudflare, comment, owner, switched):
    cloudflare.add_record("www.example.com", "A", "192.0.2.1", comment=comment)
    (record,) = read_records(cloudflare)
    assert (record["owner"], record["switched"], record["comment"]) == (owner, switched, comment)
    assert not apply_task(cloudflare, **WWW, owner=owner, switched=switched)["changed"]


@pytest.mark.parametrize(
    ("comment", "marks", "expected"),
    [
        ("", {"owner": "failover_ip"}, "cloudnet.failover: failover_ip"),
        ("", {"owner": "a", "switched": True}, "cloudnet.failover: switched. cloudnet.failover: a"),
        ("Our shop", {"owner": "failover_ip"}, "Our shop"),
        ("Our shop", {"switched": True}, "cloudnet.failover: switched. Our shop"),
        ("x" * 100, {"switched": True}, "cloudnet.failover: switched. " + "x" * 71),
        ("cloudnet.failover: switched. Our shop", {"switched": False}, "Our shop"),
    ],
)
def test_marks_are_written_in_format_of_release_1_1(start_simulator, comment, marks, expected):
    cloudflare = start_simulator("example.com", plan="free")
    cloudflare.add_record("www.example.com", "A", "192.0.2.1", comment=comment)
    apply_task(cloudflare, **WWW, **marks)
    assert cloudflare.records()[0]["comment"] == expected


@pytest.mark.parametrize(
    ("options", "expected_length"),
    [({"plan": "free"}, 100), ({"plan": "pro"}, 500), ({"plan": "free", "zone_listing": "403"}, 100)],
)
def test_zone_file_comment_and_ttl_are_adapted_to_plan(start_simulator, options, expected_length):
    cloudflare = start_simulator("example.com", **options)
    item = WWW | {"comment": "x" * 600, "ttl": 30, "line": 1}
    apply_task(cloudflare, records=[item], zone_id=next(iter(cloudflare.zones)))
    assert [(len(record["comment"]), record["ttl"]) for record in cloudflare.records()] == [(expected_length, 60)]


def test_zone_file_keeps_stored_comment_and_ttl_when_plan_is_unknown(start_simulator):
    cloudflare = start_simulator("example.com", plan="enterprise", zone_listing="403")
    attributes = {"comment": "x" * 400, "ttl": 30}
    cloudflare.add_record("www.example.com", "A", "192.0.2.1", **attributes)
    item = WWW | attributes | {"line": 1}
    assert not apply_task(cloudflare, records=[item], zone_id=next(iter(cloudflare.zones)))["changed"]
