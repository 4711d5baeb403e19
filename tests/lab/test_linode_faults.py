"""Faults of the network and of FRR, on a Linode group with default settings."""

import time

import pytest

from tests.lab.linode import IPV4, IPV6, MAX_OUTAGE, SECONDARY, LinodeLab
from tests.lab.machine import wait_until
from tests.lab.scenarios import KEEPALIVED_UNIT, VRRP_PID_FILE, assert_failover, assert_failover_after_late_address

BGPD_PID_FILE = "/run/frr/bgpd.pid"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with LinodeLab(tmp_path_factory.mktemp("linode"), host_count=3) as lab:
        lab.variables["failover_ip_address"] = [IPV4, IPV6]
        lab.run_role("failover_ip")
        yield lab


def test_bgpd_does_not_listen(lab):
    for host in lab.hosts.values():
        listeners = host.run("ss", "--listening", "--tcp", "--numeric")
        assert ":8080 " in listeners
        assert ":179 " not in listeners


def test_isolated_standbys_receive_no_traffic(lab):
    master, _standby = lab.wait_for_steady_state(IPV4)
    # With equal priorities, the higher VRRP address wins. web-1 has the lowest.
    assert master == "web-1"
    with lab.probe_address(IPV4) as ipv4, lab.probe_address(IPV6) as ipv6:
        for isolated in (["web-2"], ["web-2", "web-3"]):
            lab.set_filter(isolated=isolated)
            time.sleep(3)
            lab.set_filter()
            # An announcement that was queued during the isolation arrives with TCP's next retransmission.
            time.sleep(5)
            assert lab.restore_all_hosts(IPV4)[0] == master
    assert (ipv4.lost_count, ipv4.servers, ipv6.lost_count, ipv6.servers) == (0, [master], 0, [master])


def test_frr_reload_loses_no_probe(lab):
    master, _standby = lab.wait_for_steady_state(IPV4)
    with lab.probe_address(IPV4) as probe:
        lab.hosts[master].run("systemctl", "reload", "frr")
        time.sleep(3)
    assert (probe.lost_count, probe.servers) == (0, [master])


def test_address_deleted_from_loopback_is_restored_within_a_second(lab):
    master, _standby = lab.wait_for_steady_state(IPV4)
    host = lab.hosts[master]
    with lab.probe_address(IPV4) as probe:
        host.run_ip(f"address flush dev lo to {IPV4}")
        wait_until(lambda: f" {IPV4}/" in host.run_ip("address show dev lo"))
        assert lab.restore_all_hosts(IPV4)[0] == master
    assert probe.servers == [master]
    assert probe.outage < 1


def test_flush_of_all_loopback_addresses_is_repaired(lab):
    master, _standby = lab.wait_for_steady_state(IPV4)
    with lab.probe_address(IPV4) as ipv4, lab.probe_address(IPV6) as ipv6:
        lab.hosts[master].run_ip("address flush dev lo", "address add 127.0.0.1/8 dev lo", "address add ::1 dev lo")
        time.sleep(2)
        lab.restore_all_hosts(IPV4)
        lab.restore_all_hosts(IPV6)
    assert max(ipv4.outage, ipv6.outage) < MAX_OUTAGE


def test_standby_serves_after_its_link_restarted(lab):
    master, standby = lab.wait_for_steady_state(IPV4)
    lab.restart_link(standby, 2)
    assert lab.wait_for_steady_state(IPV4) == (master, standby)
    assert assert_failover(lab, IPV4, master, standby) < MAX_OUTAGE
    lab.wait_for_single_master(IPV6)


def test_standby_takes_over_after_its_own_address_arrived_late(lab):
    assert assert_failover_after_late_address(lab, IPV4, lambda name: f"{lab.get_ipv6(name)}/64") < MAX_OUTAGE


def test_frr_restarts_after_repeated_crashes(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    host = lab.hosts[standby]

    def get_watchfrr_pid():
        return host.run("pgrep", "--exact", "watchfrr")

    for _ in range(6):
        pid = wait_until(get_watchfrr_pid)
        host.run("systemctl", "kill", "--signal=KILL", "frr")
        wait_until(lambda pid=pid: get_watchfrr_pid() != pid)
    assert lab.wait_for_steady_state(IPV4) == (master, standby)
    assert_failover(lab, IPV4, master, standby)


@pytest.mark.parametrize(
    "command",
    [
        "systemctl stop lab-service",
        f"systemctl kill --signal=KILL {KEEPALIVED_UNIT}",
        f"kill -KILL $(cat {BGPD_PID_FILE})",
        "systemctl stop cloudnet-failover",
        "systemctl kill --signal=STOP --kill-whom=main cloudnet-failover",
    ],
)
def test_process_failure_on_master_hands_over(lab, command):
    master, standby = lab.restore_all_hosts(IPV4)
    with lab.probe_address(IPV4) as probe:
        lab.hosts[master].run_shell(command)
        try:
            wait_until(lambda: lab.wait_for_single_master(IPV4) == standby)
        finally:
            lab.hosts[master].run("systemctl", "start", "cloudnet-failover")
        assert lab.restore_all_hosts(IPV4)[0] == standby
    assert probe.servers == [master, standby]


def test_frozen_keepalived_loses_its_announcement(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    with lab.probe_address(IPV4) as probe:
        lab.hosts[master].send_signal(VRRP_PID_FILE, "STOP")
        try:
            wait_until(lambda: lab.list_route_targets(IPV4) == [standby])
        finally:
            lab.hosts[master].send_signal(VRRP_PID_FILE, "CONT")
        assert lab.restore_all_hosts(IPV4)[0] == standby
    assert probe.servers == [master, standby]


def test_loss_of_every_bgp_session_hands_over(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    with lab.probe_address(IPV4):
        lab.set_filter(rules=[f"iifname {master} tcp dport 179 reject with tcp reset"])
        wait_until(lambda: lab.wait_for_single_master(IPV4) == standby)
    assert lab.restore_all_hosts(IPV4)[0] == standby


def test_graceful_reboot_of_master_hands_over(lab):
    master, standby = lab.wait_for_steady_state(IPV4)
    with lab.probe_address(IPV4) as probe:
        lab.power_off_host(master, gracefully=True)
        assert lab.restore_all_hosts(IPV4)[0] == standby
    assert probe.servers == [master, standby]
    assert probe.outage < MAX_OUTAGE


def test_second_failure_within_hold_time_moves_to_third_member(lab):
    first, second = lab.wait_for_steady_state(IPV4)
    (third,) = {*lab.names} - {first, second}
    with lab.probe_address(IPV4) as probe:
        lab.kill_host(first)
        wait_until(lambda: lab.get_responding_host(IPV4) == second)
        lab.kill_host(second)
        assert lab.wait_for_single_master(IPV4) == third
    assert probe.servers == [first, second, third]


def test_vrrp_partition_heals_to_one_master(lab):
    lab.restore_all_hosts(IPV4)
    with lab.probe_address(IPV4) as probe:
        lab.block_vrrp()
        wait_until(lambda: lab.list_route_targets(IPV4) == lab.names)
        time.sleep(2)
        lab.set_filter()
        lab.wait_for_single_master(IPV4)
    assert probe.outage < MAX_OUTAGE


def test_standby_keeps_serving_when_run_directory_of_old_master_is_full(lab):
    master, standby = lab.wait_for_steady_state(IPV4)
    host = lab.hosts[master]
    host.run("mount", "-o", "remount,size=32M", "/run")
    assert "No space left" in host.run("dd", "if=/dev/zero", "of=/run/filler", "bs=4k", fails=True)
    try:
        with lab.probe_address(IPV4) as probe:
            host.run("systemctl", "stop", "lab-service")
            # A route that the old master still announced would win from here on.
            wait_until(lambda: lab.list_announcements(IPV4) == [(standby, SECONDARY)], 60)
            time.sleep(5)
            assert lab.wait_for_single_master(IPV4) == standby
    finally:
        host.run("rm", "/run/filler")
    assert probe.servers == [master, standby]
    assert probe.outage < MAX_OUTAGE
    assert lab.restore_all_hosts(IPV4)[0] == standby


def test_log_lines_are_text(lab):
    lab.restore_all_hosts(IPV4)
    logs = "".join(host.run("journalctl", "--unit=cloudnet-failover", "--output=cat") for host in lab.hosts.values())
    assert any(IPV4 in line and "master" in line for line in logs.splitlines())
    assert [line for line in logs.splitlines() if "{'" in line or '{"' in line or "Traceback" in line] == []
