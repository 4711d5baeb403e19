"""Faults of hosts and of the Compute API, on a GCE group of three members."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.lab.gce import ALIAS, SECONDARY_RANGE, GceLab
from tests.lab.lab import HEALTH_URL
from tests.lab.machine import wait_until
from tests.lab.scenarios import (
    KEEPALIVED_UNIT,
    assert_fail_open,
    assert_failover,
    assert_failover_after_late_address,
)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with GceLab(tmp_path_factory.mktemp("gce"), host_count=3) as lab:
        lab.variables |= {"failover_ip_secondary_range": SECONDARY_RANGE, "failover_host_check_url": HEALTH_URL}
        lab.run_role("failover_ip", failover_ip_address=ALIAS)
        yield lab


def get_third_member(lab, master, standby):
    (name,) = {*lab.names} - {master, standby}
    return name


def test_vrrp_loss_for_one_second_causes_no_write(lab):
    master, _standby = lab.restore_all_hosts(ALIAS)
    write_count = len(lab.gce.writes)
    with lab.probe_address(ALIAS) as probe:
        for _ in range(3):
            lab.block_vrrp()
            time.sleep(1)
            lab.set_filter()
            time.sleep(3)
        assert lab.restore_all_hosts(ALIAS)[0] == master
    assert (probe.lost_count, lab.gce.writes[write_count:]) == (0, [])


@pytest.mark.parametrize("delay", [0, 0.3])
def test_check_failing_on_every_member_moves_nothing(lab, delay):
    assert_fail_open(lab, ALIAS, delay)


def test_service_death_hands_over(lab):
    master, standby = lab.restore_all_hosts(ALIAS)
    with lab.probe_address(ALIAS) as probe:
        lab.hosts[master].run("systemctl", "stop", "lab-service")
        assert lab.wait_for_single_master(ALIAS) == standby
    assert probe.servers == [master, standby]


def test_keepalived_crash_on_master_hands_over(lab):
    master, standby = lab.restore_all_hosts(ALIAS)
    with lab.probe_address(ALIAS) as probe:
        # An automatic restart would be faster than the standby's confirmation, and nothing would move.
        lab.hosts[master].run_shell(f"systemctl kill --signal=KILL {KEEPALIVED_UNIT}; systemctl stop {KEEPALIVED_UNIT}")
        try:
            wait_until(lambda: lab.list_route_targets(ALIAS) == [standby])
        finally:
            lab.hosts[master].run("systemctl", "start", KEEPALIVED_UNIT)
        assert lab.restore_all_hosts(ALIAS)[0] == standby
    assert probe.servers == [master, standby]


def test_standby_takes_over_after_its_own_address_arrived_late(lab):
    assert assert_failover_after_late_address(lab, ALIAS, lambda name: f"{lab.get_ipv4(name)}/24") < 10


def test_master_reattaches_removed_address(lab):
    master, _standby = lab.restore_all_hosts(ALIAS)
    lab.ansible.run_adhoc("gce_alias_ip", f"instance={master} aliases={ALIAS} state=absent")
    assert lab.wait_for_single_master(ALIAS) == master


def test_isolated_master_does_not_reclaim_address_on_return(lab):
    master, standby = lab.restore_all_hosts(ALIAS)
    with lab.probe_address(ALIAS) as probe:
        lab.set_filter(isolated=[master])
        assert lab.wait_for_single_master(ALIAS) == standby
        wait_until(lambda: "serving" not in lab.get_status(master, ALIAS))
        assert lab.restore_all_hosts(ALIAS)[0] == standby
    assert probe.servers == [master, standby]


def test_takeover_retries_attachment_without_rollback(lab):
    master, standby = lab.restore_all_hosts(ALIAS)
    rejected_calls = []

    def reject_attachments(call):
        if lab.gce.is_write(call) and f"/{standby}/" in call.path and len(rejected_calls) < 3:
            rejected_calls.append(call)
            return lab.gce.build_error(400, "The resource is not ready")
        return None

    write_count = len(lab.gce.writes)
    lab.gce.interceptors.append(reject_attachments)
    assert_failover(lab, ALIAS, master, standby)
    assert [f"/{master}/" in call.path for call in lab.gce.writes[write_count:]] == [True, False, False, False, False]


def test_demoted_member_does_not_retry_rate_limited_write(lab):
    master, standby = lab.restore_all_hosts(ALIAS)
    write_count = len(lab.gce.writes)
    lab.gce.interceptors.append(lambda call: "429" if lab.gce.is_write(call) else None)
    with lab.probe_address(ALIAS) as probe, ThreadPoolExecutor(1) as pool:
        pool.submit(lab.hosts[standby].run, "cloudnet-failover", "take", "--timeout=3", fails=None)
        wait_until(lambda: lab.gce.writes[write_count:])
        # A member that is still taking the address has the highest priority.
        wait_until(lambda: lab.hosts[master].run("cloudnet-failover", "take", "--timeout=5") is not None)
        wait_until(lambda: lab.list_masters(ALIAS) == [master])
        time.sleep(0.5)
        write_count = len(lab.gce.writes)
        lab.gce.interceptors.clear()
        time.sleep(10)
        assert lab.wait_for_single_master(ALIAS) == master
    assert (probe.lost_count, lab.gce.writes[write_count:]) == (0, [])


def test_switch_to_member_without_permission_detaches_nothing(lab):
    master, standby = lab.restore_all_hosts(ALIAS)
    write_count = len(lab.gce.writes)
    lab.gce.deny_permissions(standby)
    with lab.probe_address(ALIAS) as probe:
        run = lab.switch_address(ALIAS, standby, fails=True)
        assert lab.wait_for_single_master(ALIAS) == master
    assert "compute.instances.updateNetworkInterface" in run.output
    assert (probe.lost_count, lab.gce.writes[write_count:]) == (0, [])


def test_new_master_without_permission_hands_over_before_detaching(lab):
    master, standby = lab.restore_all_hosts(ALIAS)
    write_count = len(lab.gce.writes)
    lab.gce.deny_permissions(standby)
    assert assert_failover(lab, ALIAS, master, get_third_member(lab, master, standby)) < 15
    assert standby not in {call.host for call in lab.gce.writes[write_count:]}


def test_new_master_whose_attachment_gets_403_hands_over(lab):
    """The permission test passes here, as it does when an organization policy rejects the write."""
    master, standby = lab.restore_all_hosts(ALIAS)

    def forbid_attachments(call):
        return lab.gce.is_write(call) and f"/{standby}/" in call.path and lab.gce.build_error(403, "Denied by policy")

    lab.gce.interceptors.append(forbid_attachments)
    assert assert_failover(lab, ALIAS, master, get_third_member(lab, master, standby)) < 15
