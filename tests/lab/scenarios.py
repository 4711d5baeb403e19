"""Fault scenarios that are the same on both clouds."""

import time

from tests.lab.machine import wait_until

KEEPALIVED_UNIT = "cloudnet-failover-keepalived"
VRRP_PID_FILE = "/run/keepalived-cloudnet-failover-vrrp.pid"


def assert_failover(lab, address, master, successor):
    """Kill the master silently, and check that the traffic moves to `successor` only. Return the outage."""
    with lab.probe_address(address) as probe:
        lab.kill_host(master)
        assert lab.wait_for_single_master(address, timeout=60) == successor
    assert probe.servers == [master, successor]
    return probe.outage


def assert_fail_open(lab, address, delay):
    """The check of `address` must use HEALTH_URL. The standbys fail it `delay` seconds after the master."""

    def wait_for_check_result(name, *, fails):
        wait_until(lambda: bool(lab.get_group_status(name, address)["health_check_error"]) == fails)

    master, standby = lab.wait_for_steady_state(address)
    write_count = len(lab.cloud.writes)
    with lab.probe_address(address) as probe:
        lab.set_health_mode(master, "fail")
        time.sleep(delay)
        for name in lab.names:
            lab.set_health_mode(name, "fail")
        for name in lab.names:
            wait_for_check_result(name, fails=True)
        time.sleep(4)
        assert lab.wait_for_single_master(address) == master
        lab.set_health_mode(master, "pass")
        wait_for_check_result(master, fails=False)
        assert lab.restore_all_hosts(address) == (master, standby)
    assert (probe.lost_count, probe.servers, len(lab.cloud.writes)) == (0, [master], write_count)


def assert_failover_after_late_address(lab, address, get_own_prefix):
    """Boot a standby whose VRRP source address, `get_own_prefix(name)`, arrives 3 s after keepalived starts."""
    master, standby = lab.wait_for_steady_state(address)
    host = lab.hosts[standby]
    lab.power_off_host(standby, gracefully=True)
    host.run_ip(f"address delete {get_own_prefix(standby)} dev eth0")
    try:
        host.boot()
        wait_until(lambda: host.has_file(VRRP_PID_FILE))
        time.sleep(3)
        assert lab.get_status(standby, address) != "standby"
    finally:
        lab.configure_interface(host)
    assert lab.wait_for_steady_state(address) == (master, standby)
    return assert_failover(lab, address, master, standby)
