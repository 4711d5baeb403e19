"""The listing of a zone that the items of a loop share."""

from unittest import mock

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._core import cache
from ansible_collections.cloudnet.failover.plugins.module_utils._dns import listing
from tests.contract.provider import ZONE
from tests.support.module_runner import FakeClock, run_module_ok

ADDRESS = "192.0.2.1"


class Loop:
    """Runs tasks as the items of one loop, which share a worker process and therefore its cache."""

    def __init__(self, provider):
        self._provider = provider
        self._cache = {}
        self.clock = FakeClock()

    def run_item(self, name, value=ADDRESS, **options):
        simulator, module = self._provider.simulator, self._provider.adapter.module
        arguments = ZONE | {"name": name, "value": value} | options
        with mock.patch.object(cache, "loop_id", id(self)), mock.patch.object(listing, "time", self.clock):
            return run_module_ok(simulator, module, arguments, process_cache=self._cache)


def add_hosts(provider, count):
    for number in range(count):
        provider.add_record_set(f"h{number}.example.com", "A", ADDRESS)


@pytest.fixture
def loop(provider):
    """A loop whose first two items have run, so that it has a shared listing."""
    add_hosts(provider, 10)
    loop = Loop(provider)
    loop.run_item("h0")
    loop.run_item("h1")
    provider.simulator.log.clear()
    return loop


def test_unchanged_items_send_no_request(provider, loop):
    assert not any(loop.run_item(f"h{number}")["changed"] for number in range(10))
    assert not provider.simulator.log


def test_creations_read_again_only_if_api_accepts_duplicates(provider, loop):
    assert all(loop.run_item(name, owner="test")["changed"] for name in "abc")
    assert provider.count_record_listings() == (3 if provider.adapter.accepts_duplicates else 0)


def test_item_sees_writes_of_earlier_items(provider, loop):
    steps = [
        ({}, True),
        ({}, False),
        ({"value": "192.0.2.2", "owner": "test"}, True),
        ({"value": "192.0.2.2", "owner": "test"}, False),
        ({"value": "192.0.2.3", "exclusive": True}, True),
        ({"state": "absent"}, False),
    ]
    assert [loop.run_item("new", **options)["changed"] for options, _ in steps] == [changed for _, changed in steps]
    assert provider.list_stored_values("new.example.com") == ["192.0.2.3"]


def test_expired_listing_is_not_used(provider, loop):
    provider.run_task(name="h2", type="A", state="absent")
    loop.clock.sleep(3)
    assert loop.run_item("h2")["changed"]
    assert provider.list_stored_values("h2.example.com") == [ADDRESS]


def test_overwrite_accounts_for_concurrent_change(provider, loop):
    provider.run_task(name="h2", value=["192.0.2.7", "192.0.2.8"], exclusive=True, ttl=3600)
    result = loop.run_item("h2", "192.0.2.2", exclusive=True)
    assert provider.list_stored_values("h2.example.com") == ["192.0.2.2"]
    assert {change["before"]["value"] for change in result["changes"]} == {"192.0.2.7", "192.0.2.8"}


def test_deletion_keeps_value_that_concurrent_writer_replaced(provider, loop):
    provider.run_task(name="h2", value="192.0.2.7", exclusive=True)
    assert not loop.run_item("h2", state="absent")["changed"]
    assert provider.list_stored_values("h2.example.com") == ["192.0.2.7"]


def test_large_zone_is_listed_only_after_equally_costly_reads_by_name(provider):
    add_hosts(provider, 2200)
    loop, request_counts = Loop(provider), []
    for number in range(8):
        provider.simulator.log.clear()
        assert not loop.run_item(f"h{number}")["changed"]
        request_counts.append(provider.count_record_listings())
    assert all(request_counts[:2])
    assert request_counts[5:] == [0, 0, 0]
