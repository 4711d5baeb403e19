"""Health checks, local routing and changed settings, on a Linode group of two members."""

import time

import pytest

from tests.lab.lab import HEALTH_URL
from tests.lab.linode import IPV4, IPV6, LinodeLab
from tests.lab.machine import wait_until
from tests.lab.probe import PORT
from tests.lab.scenarios import assert_fail_open, assert_failover

COMMAND_ADDRESS = "192.0.2.60"
URL_ADDRESS = "192.0.2.61"
# It passes only if this host itself answers at the failover address.
CHECK_SCRIPT = f"""
if [ -e /run/lab-hang ]; then sleep 1000 & sleep 1000; fi
[ "$(cat </dev/tcp/{COMMAND_ADDRESS}/{PORT})" = "$HOSTNAME" ]
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with LinodeLab(tmp_path_factory.mktemp("linode"), spare_ipv4=(IPV4, COMMAND_ADDRESS, URL_ADDRESS)) as lab:
        for host in lab.hosts.values():
            host.write_file("/opt/lab-check", CHECK_SCRIPT)
        del lab.variables["failover_host_check_port"]
        lab.run_role("failover_ip", failover_ip_address=[IPV4, IPV6], failover_host_check_port=PORT)
        lab.run_role("failover_ip", failover_ip_address=URL_ADDRESS, failover_host_check_url=HEALTH_URL)
        lab.run_role(
            "failover_ip", failover_ip_address=COMMAND_ADDRESS, failover_host_check_command="bash /opt/lab-check"
        )
        yield lab


def wait_for_check_error(lab, name, address):
    return wait_until(lambda: lab.get_group_status(name, address)["health_check_error"])


@pytest.mark.parametrize("address", [IPV4, IPV6])
def test_standby_connection_to_failover_address_reaches_master(lab, address):
    master, _standby = lab.restore_all_hosts(address)
    assert [host.read_tcp(address, PORT) for host in lab.hosts.values()] == [master, master]


@pytest.mark.parametrize(("address", "family"), [(IPV4, "AF_INET"), (IPV6, "AF_INET6")])
def test_service_on_standby_can_bind_failover_address(lab, address, family):
    _master, standby = lab.restore_all_hosts(address)
    script = f"import socket; print(socket.create_server(({address!r}, 9000), family=socket.{family}).getsockname()[0])"
    assert lab.hosts[standby].run("python3", "-c", script).strip() == address


def test_checks_on_standby_test_its_own_service(lab):
    addresses = (IPV4, IPV6, URL_ADDRESS, COMMAND_ADDRESS)
    assert {lab.restore_all_hosts(address) for address in addresses} == {("web-1", "web-2")}
    lab.hosts["web-2"].run("systemctl", "stop", "lab-service")
    for address in addresses:
        wait_for_check_error(lab, "web-2", address)
        assert lab.get_status("web-1", address) == "master, serving"


@pytest.mark.parametrize("delay", [0, 0.3])
def test_check_failing_on_every_member_moves_nothing(lab, delay):
    assert_fail_open(lab, URL_ADDRESS, delay)


def test_failing_master_hands_over_when_a_standby_recovers(lab):
    master, standby = lab.restore_all_hosts(URL_ADDRESS)
    with lab.probe_address(URL_ADDRESS) as probe:
        for name in (standby, master):
            lab.set_health_mode(name, "fail")
            wait_for_check_error(lab, name, URL_ADDRESS)
        lab.set_health_mode(standby, "pass")
        wait_until(lambda: lab.wait_for_single_master(URL_ADDRESS) == standby)
    assert (probe.lost_count, probe.servers) == (0, [master, standby])


def test_check_url_sending_one_byte_a_second_times_out(lab):
    master, standby = lab.restore_all_hosts(URL_ADDRESS)
    with lab.probe_address(URL_ADDRESS) as probe:
        lab.set_health_mode(master, "slow")
        wait_for_check_error(lab, master, URL_ADDRESS)
        wait_until(lambda: lab.wait_for_single_master(URL_ADDRESS) == standby)
    assert probe.servers == [master, standby]


def test_slow_check_url_does_not_stall_port_check(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    host = lab.hosts[master]
    lab.set_health_mode(master, "slow")
    time.sleep(1.5)
    # Only the checked port closes. The slow response goes on.
    rule = f"table inet lab {{ chain input {{ type filter hook input priority 0; tcp dport {PORT} reject; }}; }}"
    host.run("nft", rule)
    try:
        wait_until(lambda: lab.wait_for_single_master(IPV4) == standby)
    finally:
        host.run("nft", "delete table inet lab")


def test_timed_out_check_command_leaves_no_children(lab):
    _master, standby = lab.restore_all_hosts(COMMAND_ADDRESS)
    host = lab.hosts[standby]
    host.write_file("/run/lab-hang", "")
    try:
        wait_until(lambda: host.run("pgrep", "--exact", "sleep"))
        wait_for_check_error(lab, standby, COMMAND_ADDRESS)
    finally:
        host.run("rm", "/run/lab-hang")
    lab.restore_all_hosts(COMMAND_ADDRESS)
    assert host.run("pgrep", "--exact", "sleep", fails=None) == ""


def test_rerun_with_empty_state_files_loses_nothing(lab):
    master, _standby = lab.restore_all_hosts(IPV4)
    for host in lab.hosts.values():
        directory = host.get_path("/var/lib/cloudnet-failover")
        for path in {directory / "loaded.json", *directory.glob("*.json")}:
            path.write_text("")
    with lab.probe_address(IPV4) as probe:
        lab.run_role("failover_ip", failover_ip_address=[IPV4, IPV6], failover_host_check_port=PORT)
        assert lab.restore_all_hosts(IPV4)[0] == master
    assert (probe.lost_count, probe.servers) == (0, [master])


def test_failover_after_lowered_hold_time_uses_negotiated_value(lab):
    settings = {"failover_ip_address": [IPV4, IPV6], "failover_host_check_port": PORT}
    lab.restore_all_hosts(IPV4)
    lab.run_role("failover_ip", failover_host_bgp_hold_time=40, **settings)
    lab.router.run("vtysh", "-c", "clear bgp *")
    wait_until(lambda: [lab.get_hold_time(name) for name in lab.names] == [40, 40], 60)
    lab.restore_all_hosts(IPV4)
    lab.run_role("failover_ip", failover_host_bgp_hold_time=9, **settings)
    master, standby = lab.wait_for_steady_state(IPV4)
    assert assert_failover(lab, IPV4, master, standby) < 1
