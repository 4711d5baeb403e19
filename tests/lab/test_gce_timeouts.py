"""Lost API responses and a long partition, on a GCE group of two members with ephemeral external addresses."""

import time

import pytest

from tests.lab.gce import ALIAS, EXTERNAL, SECONDARY_RANGE, GceLab
from tests.lab.machine import wait_until
from tests.lab.scenarios import assert_failover

MAX_EXTRA_OUTAGE = 8


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with GceLab(tmp_path_factory.mktemp("gce"), has_ephemeral_addresses=True) as lab:
        lab.run_role("failover_ip", failover_ip_address=[ALIAS, EXTERNAL], failover_ip_secondary_range=SECONDARY_RANGE)
        yield lab


def test_takeover_retries_after_own_external_address_changed(lab):
    master, standby = lab.restore_all_hosts(EXTERNAL)
    write_count = len(lab.gce.writes)
    dropped_calls = []

    def drop_connections_during_operation(call):
        """The removal of the standby's ephemeral address silences the connection that waits for the operation."""
        is_removing = any(f"/{standby}/deleteAccessConfig" in write.path for write in lab.gce.writes[write_count:])
        if is_removing and "/operations/" in call.path and not dropped_calls:
            dropped_calls.append(call)
            lab.drop_api_connections(standby)

    lab.gce.interceptors.append(drop_connections_during_operation)
    outage = assert_failover(lab, EXTERNAL, master, standby)
    assert dropped_calls
    assert outage < assert_failover(lab, EXTERNAL, *lab.restore_all_hosts(EXTERNAL)) + MAX_EXTRA_OUTAGE


def test_takeover_retries_write_without_response(lab):
    normal_outage = assert_failover(lab, ALIAS, *lab.restore_all_hosts(ALIAS))
    for fault in ("timeout", "applied-timeout"):
        master, standby = lab.restore_all_hosts(ALIAS)
        faults = [fault]
        lab.gce.interceptors.append(
            lambda call, faults=faults: faults and call.path.endswith("/updateNetworkInterface") and faults.pop()
        )
        assert assert_failover(lab, ALIAS, master, standby) < normal_outage + MAX_EXTRA_OUTAGE
        assert not faults


def test_vrrp_partition_heals_to_one_master(lab):
    lab.restore_all_hosts(ALIAS)
    with lab.probe_address(ALIAS):
        lab.block_vrrp()
        wait_until(lambda: len(lab.list_masters(ALIAS)) == 2)
        time.sleep(8)
        lab.set_filter()
        lab.wait_for_single_master(ALIAS, timeout=90)


def test_holder_death_after_long_partition_is_taken_over_within_ten_seconds(lab):
    lab.restore_all_hosts(ALIAS)
    lab.block_vrrp()
    time.sleep(75)
    holder = wait_until(lambda: lab.get_responding_host(ALIAS))
    (survivor,) = {*lab.names} - {holder}
    with lab.probe_address(ALIAS) as probe:
        lab.kill_host(holder)
        assert lab.wait_for_single_master(ALIAS, timeout=90) == survivor
    assert probe.outage < 10
