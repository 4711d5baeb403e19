"""The member's commands, the promote command and the lease, on a Linode group of two members."""

import json

import pytest

from tests.lab.controller import SSH_USER
from tests.lab.lab import HEALTH_URL
from tests.lab.linode import IPV4, OTHER_IPV4, LinodeLab
from tests.lab.machine import wait_until

# The group of this address has a promote command, and does not fail open.
DATABASE = OTHER_IPV4
PROMOTE_SCRIPT = """
echo "$FAILOVER_ADDRESSES" >> /run/lab-promotions
[ ! -e /run/lab-promote-script ] || . /run/lab-promote-script
"""
OTHER_INSTANCE = """
vrrp_instance other {
    interface eth0
    virtual_router_id 1
    virtual_ipaddress {
        127.112.0.1 dev lo
    }
}
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with LinodeLab(tmp_path_factory.mktemp("linode")) as lab:
        for host in lab.hosts.values():
            host.write_file("/opt/lab-promote", PROMOTE_SCRIPT)
        lab.variables["failover_host_check_url"] = f"{HEALTH_URL}?key=s3cret"
        lab.run_role("failover_ip", failover_ip_address=IPV4)
        lab.run_role(
            "failover_ip",
            failover_ip_address=DATABASE,
            failover_host_promote_command="sh /opt/lab-promote",
            failover_host_promote_timeout=6,
            failover_host_fail_open=False,
        )
        yield lab


def run_unprivileged(host, *arguments, **options):
    return host.run("runuser", "-u", SSH_USER, "--", "cloudnet-failover", *arguments, **options)


def set_failing(lab, name, address):
    lab.set_health_mode(name, "fail")
    wait_until(lambda: lab.get_group_status(name, address)["health_check_error"])


def test_reading_needs_no_root_and_shows_no_secret(lab):
    host = lab.hosts[lab.restore_all_hosts(IPV4)[0]]
    outputs = [run_unprivileged(host, *command.split()) for command in ("status --json", "status --check", "history")]
    assert [IPV4 in output and "s3cret" not in output for output in outputs] == [True] * 3
    assert "as root" in run_unprivileged(host, "leave", "--force", fails=True)


def test_old_master_serves_until_promote_command_completes(lab):
    master, standby = lab.restore_all_hosts(DATABASE)
    host = lab.hosts[standby]
    host.write_file("/run/lab-promotions", "")
    # Longer than the overlap of a handover without a promote command.
    host.write_file("/run/lab-promote-script", "sleep 3; cloudnet-failover status > /run/lab-promote-status")
    with lab.probe_address(DATABASE) as probe:
        host.run("cloudnet-failover", "take", DATABASE)
        assert lab.wait_for_single_master(DATABASE) == standby
    host.run("rm", "/run/lab-promote-script")
    assert (probe.lost_count, probe.servers) == (0, [master, standby])
    assert host.read_file("/run/lab-promotions") == f"{DATABASE}\n"
    assert f"{DATABASE}: standby\n" in host.read_file("/run/lab-promote-status")


@pytest.mark.parametrize(("script", "error"), [("exit 3", "exits with 3"), ("sleep 100", "times out")])
def test_failed_promote_command_hands_back_without_loss(lab, script, error):
    master = lab.wait_for_single_master(DATABASE)
    (host,) = (host for name, host in lab.hosts.items() if name != master)
    host.write_file("/run/lab-promote-script", script)
    with lab.probe_address(DATABASE) as probe:
        assert f"the promote command {error}" in host.run("cloudnet-failover", "take", DATABASE, fails=True)
        lab.wait_for_status(master, DATABASE, "master, serving")
    host.run("rm", "/run/lab-promote-script")
    assert (probe.lost_count, probe.servers) == (0, [master])


def test_only_group_without_fail_open_is_withdrawn_when_all_checks_fail(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    for name in (standby, master):
        set_failing(lab, name, IPV4)
    wait_until(lambda: lab.list_route_targets(DATABASE) == [])
    assert lab.wait_for_single_master(IPV4) == master
    assert "HTTP 50" in lab.hosts[master].run("cloudnet-failover", "status", "--check", IPV4, fails=True)
    lab.restore_all_hosts(DATABASE)


def test_leave_and_join_are_refused_when_unsafe(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    host = lab.hosts[master]
    set_failing(lab, standby, IPV4)
    with lab.probe_address(IPV4) as probe:
        assert "No other healthy member" in host.run("cloudnet-failover", "leave", IPV4, fails=True)
        assert lab.get_status(master, IPV4) == "master, serving"
    assert (probe.lost_count, probe.servers) == (0, [master])

    host.run("cloudnet-failover", "leave", "--force", IPV4)
    assert lab.wait_for_single_master(IPV4) == standby
    set_failing(lab, master, IPV4)
    assert "HTTP 50" in host.run("cloudnet-failover", "join", "--timeout=1", IPV4, fails=True)
    assert lab.get_group_status(master, IPV4)["state"] == "maintenance"
    lab.set_health_mode(master, "pass")
    host.run("cloudnet-failover", "join", IPV4)
    assert lab.get_status(master, IPV4) in ("standby", "master, serving")


def test_deleted_announcement_and_overwritten_priority_are_restored(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    commands = ["configure", "router bgp 65001", "address-family ipv4 unicast", f"no network {IPV4}/32"]
    lab.hosts[master].run("vtysh", *(f"--command={command}" for command in commands))
    priority_file = "/run/keepalived-192-0-2-50.priority"
    expected = lab.hosts[standby].read_file(priority_file)
    lab.hosts[standby].write_file(priority_file, "-254\n")
    wait_until(lambda: lab.hosts[standby].read_file(priority_file) == expected)
    wait_until(lambda: f"network {IPV4}/32" in lab.hosts[master].run("vtysh", "--command=show running-config"))
    assert lab.wait_for_single_master(IPV4) == master


def test_group_that_keepalived_has_not_loaded_is_repaired(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    host, path = lab.hosts[standby], "/etc/cloudnet-failover/keepalived.conf"
    content = host.read_file(path)
    host.write_file(path, content.partition("# The agent writes")[0] + OTHER_INSTANCE)
    host.run("systemctl", "reload", "cloudnet-failover-keepalived")
    wait_until(lambda: "(other) Entering" in lab.get_journal(standby))
    host.write_file(path, content)
    lab.hosts[master].run("cloudnet-failover", "leave", "--force", IPV4)
    try:
        assert lab.wait_for_single_master(IPV4) == standby
    finally:
        lab.hosts[master].run("cloudnet-failover", "join", IPV4)
    assert "has not loaded this group" in host.run("cloudnet-failover", "history")


def test_frozen_agent_is_not_healthy_and_history_outlasts_it(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    host = lab.hosts[master]
    history = json.loads(host.run("cloudnet-failover", "history", "--json"))
    command = "systemctl kill --signal=STOP --kill-whom=main cloudnet-failover && cloudnet-failover status --check"
    assert "The agent is frozen" in host.run_shell(command, fails=True)
    wait_until(lambda: lab.wait_for_single_master(IPV4) == standby)
    assert lab.restore_all_hosts(IPV4) == (standby, master)
    assert json.loads(host.run("cloudnet-failover", "history", "--json"))[: len(history)] == history
    assert f"{IPV4}: master -> fault (the agent restarted)" in host.run("cloudnet-failover", "history")


def test_crash_looping_agent_loses_its_announcement(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    host, launcher = lab.hosts[master], "/usr/local/bin/cloudnet-failover"
    source = host.read_file(launcher)
    host.write_file(launcher, "#!/bin/false\n")
    try:
        host.run("systemctl", "kill", "--signal=KILL", "--kill-whom=main", "cloudnet-failover")
        wait_until(lambda: lab.wait_for_single_master(IPV4) == standby)
    finally:
        host.write_file(launcher, source)
    wait_until(lambda: lab.restore_all_hosts(IPV4) == (standby, master))
