"""Transient faults, malformed responses, rejected writes and concurrent writers."""

import pytest

from tests.contract.provider import WWW, ZONE
from tests.support.module_contract import assert_fault_tolerance, assert_malformed_response_tolerance

ALIAS = {"name": "www", "type": "CNAME", "value": "lb.example.net", "exclusive": True}


def create_builder(adapter, names, **options):
    def build_simulator():
        simulator = adapter.build_simulator("example.com", "example.org", **options)
        for name in names:
            adapter.add_record_set(simulator, name, "A", ["192.0.2.1"], 3600)
        return simulator

    return build_simulator


def test_task_on_two_zones_tolerates_any_fault(adapter, alternate_behavior):
    names = (WWW, "app.example.com", "old.example.com", "www.example.org")
    records = [
        {"name": "www", "value": ["192.0.2.2", "192.0.2.3"]},
        {"name": "app", "type": "CNAME", "value": WWW},
        {"name": "www", "zone": "example.org", "value": "192.0.2.1", "ttl": 300},
    ]
    build = create_builder(adapter, names, alternate_behavior=alternate_behavior)
    assert_fault_tolerance(build, adapter.module, ZONE | {"records": records, "purge": True})


def test_marked_update_tolerates_any_fault(adapter):
    task = {"name": "www", "value": "192.0.2.2", "exclusive": True, "owner": "failover_ip", "switched": True}
    assert_fault_tolerance(create_builder(adapter, [WWW]), adapter.module, ZONE | task)


def test_record_module_tolerates_malformed_responses(adapter):
    task = {"name": "www", "value": ["192.0.2.2", "192.0.2.3"], "exclusive": True}
    assert_malformed_response_tolerance(create_builder(adapter, [WWW]), adapter.module, ZONE | task)


def test_info_module_tolerates_malformed_responses(adapter):
    assert_malformed_response_tolerance(create_builder(adapter, [WWW]), f"{adapter.module}_info", ZONE)


def test_type_change_with_rejected_creation_keeps_addresses_and_marks(provider):
    provider.apply_task(name="www", value=["192.0.2.1", "2001:db8::1"], ttl=3600, owner="failover_ip")
    before, simulator = provider.simulator.get_snapshot(), provider.simulator
    simulator.interceptors.append(lambda call: b"lb.example.net" in call.raw and simulator.build_error(400, "Invalid"))
    assert provider.run_task(**ALIAS)["failed"]
    assert simulator.get_snapshot() == before


def test_rejected_write_of_zone_file_record_names_line(provider):
    simulator = provider.simulator
    simulator.interceptors.append(lambda call: simulator.is_write(call) and simulator.build_error(400, "Invalid"))
    result = provider.run_task(records=[{"name": "www", "value": "192.0.2.1", "line": 7}])
    assert result["msg"].startswith("line 7: ")
    assert result["error"]["status"] == 400


@pytest.mark.parametrize("options", [{"value": ["192.0.2.3", "192.0.2.4", "192.0.2.5"]}, {"value": "192.0.2.3"}])
def test_replacing_addresses_never_leaves_name_without_records(provider, options):
    provider.add_record_set(WWW, "A", "192.0.2.1", "192.0.2.2")
    value_counts = []
    provider.simulator.observers.append(lambda _call: value_counts.append(len(provider.list_stored_values(WWW))))
    provider.apply_task(name="www", exclusive=True, **options)
    assert min(value_counts) > 0


def test_changing_address_family_never_leaves_name_without_records(provider):
    provider.add_record_set(WWW, "A", "192.0.2.1")
    value_counts = []
    provider.simulator.observers.append(lambda _call: value_counts.append(len(provider.list_stored_values(WWW))))
    provider.apply_task(name="www", records=[{"type": "A", "state": "absent"}, {"value": "2001:db8::1"}])
    assert min(value_counts) > 0
