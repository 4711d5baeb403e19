"""The options `owner` and `switched`."""

import pytest

from tests.contract.adapter import load_adapters
from tests.contract.provider import WWW

ADAPTERS = load_adapters()
OTHER = {"name": "other", "value": "192.0.2.9"}
COMPANION_NAME = f"_cloudnet.{WWW}"
COMPANION = "cloudnet.failover format=1 type=A value=192.0.2.1 switched=true owner=host_dns%20web-1"


def list_marks(provider):
    return [(record["value"], record["owner"], record["switched"]) for record in provider.read_records()]


@pytest.mark.parametrize("name", ["www", "@", "*", "*.eu"])
def test_marks_are_stored_per_value_and_removed_with_it(provider_variant, name):
    provider = provider_variant
    records = [{"value": "192.0.2.1", "owner": "host_dns wéb 1"}, {"value": "192.0.2.2", "switched": True}]
    provider.apply_task(name=name, records=[*records, {"value": "2001:db8::1"}])
    assert list_marks(provider) == [
        ("192.0.2.1", "host_dns wéb 1", False),
        ("192.0.2.2", "", True),
        ("2001:db8::1", "", False),
    ]
    assert provider.read_records(name=name) == provider.read_records()
    provider.apply_task(name=name, value="192.0.2.1, 192.0.2.2, 2001:db8::1", state="absent")
    assert not provider.adapter.list_records(provider.simulator)


def test_replacement_value_keeps_marks_unless_task_sets_them(provider):
    provider.apply_task(name="www", value="192.0.2.1", owner="failover_ip")
    provider.apply_task(name="www", value="192.0.2.2", exclusive=True, switched=True)
    assert list_marks(provider) == [("192.0.2.2", "failover_ip", True)]
    assert not provider.apply_task(name="www", value="192.0.2.2")["changed"]
    provider.apply_task(name="www", value="192.0.2.2", switched=False)
    assert list_marks(provider) == [("192.0.2.2", "failover_ip", False)]
    provider.apply_task(name="www", value="192.0.2.2", owner="")
    assert [record[:3] for record in provider.adapter.list_records(provider.simulator)] == [(WWW, "A", "192.0.2.2")]


@pytest.mark.parametrize(("owner", "switched"), [("host_dns web-1", False), ("", True)])
def test_zone_file_remark_does_not_remove_marks(provider, owner, switched):
    provider.apply_task(name="www", value="192.0.2.1", owner=owner, switched=switched)
    provider.apply_task(records=[{"name": "www", "value": "192.0.2.1", "comment": "Web server", "line": 1}])
    assert list_marks(provider) == [("192.0.2.1", owner, switched)]


def test_long_owner_and_long_value_are_stored_idempotently(provider):
    provider.apply_task(name="www", type="TXT", value="a b " * 100 + "c", owner="x" * 200)
    assert provider.read_records()[0]["owner"] == "x" * 81


def test_purge_keeps_marked_records_and_their_marks(provider):
    records = [{"value": "192.0.2.1", "owner": "failover_ip"}, {"value": "192.0.2.2", "switched": True}]
    provider.apply_task(name="www", records=[*records, {"value": "192.0.2.3"}])
    provider.apply_task(records=[OTHER], purge=True, max_deletes=1)
    assert list_marks(provider) == [
        ("192.0.2.9", "", False),
        ("192.0.2.1", "failover_ip", False),
        ("192.0.2.2", "", True),
    ]


def test_switched_value_is_never_visible_without_its_mark(provider):
    provider.apply_task(name="www", value="192.0.2.1", owner="failover_ip")
    snapshots = []
    provider.simulator.observers.append(lambda _call: snapshots.append(repr(provider.simulator.get_snapshot())))
    provider.apply_task(name="www", value="192.0.2.2", exclusive=True, switched=True)
    assert all("switched=true" in text or "switched." in text for text in snapshots if "192.0.2.2" in text)


@pytest.fixture(params=[name for name, adapter in ADAPTERS.items() if not adapter.has_comments])
def companion_provider(request, start_provider):
    return start_provider(ADAPTERS[request.param])


def test_companion_format_1_is_read_and_written(companion_provider):
    provider = companion_provider
    provider.add_record_set(WWW, "A", "192.0.2.1")
    provider.add_record_set(COMPANION_NAME, "TXT", COMPANION)
    assert list_marks(provider) == [("192.0.2.1", "host_dns web-1", True)]
    provider.apply_task(name="www", value="192.0.2.2", exclusive=True)
    companions = [record[:3] for record in provider.adapter.list_records(provider.simulator) if record[1] == "TXT"]
    assert companions == [(COMPANION_NAME, "TXT", COMPANION.replace("192.0.2.1", "192.0.2.2"))]


def test_orphaned_companion_is_deleted_and_does_not_mark_new_record(companion_provider):
    provider = companion_provider
    provider.add_record_set(COMPANION_NAME, "TXT", COMPANION, "unrelated")
    provider.apply_task(name="www", value="192.0.2.1")
    assert {record[2] for record in provider.adapter.list_records(provider.simulator)} == {"192.0.2.1", "unrelated"}


def test_newer_companion_format_is_rejected(companion_provider):
    companion_provider.add_record_set(COMPANION_NAME, "TXT", "cloudnet.failover format=2 other")
    assert "upgrade cloudnet.failover" in companion_provider.get_error_message(name="www", value="192.0.2.1")


def test_companion_in_task_is_rejected_unless_imported(companion_provider):
    item = {"name": COMPANION_NAME, "type": "TXT", "value": COMPANION}
    assert "reserved for marks" in companion_provider.get_error_message(records=[item])
    result = companion_provider.apply_task(records=[OTHER, item | {"line": 2}])
    assert COMPANION_NAME in result["warnings"][0]
