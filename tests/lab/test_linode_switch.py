"""`failover_switch` on a Linode group of three members."""

import pytest

from tests.lab.linode import IPV4, LinodeLab
from tests.lab.machine import wait_until


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with LinodeLab(tmp_path_factory.mktemp("linode"), host_count=3) as lab:
        lab.run_role("failover_ip", failover_ip_address=IPV4)
        yield lab


def test_switch_and_immediate_return_lose_nothing(lab):
    master, _standby = lab.restore_all_hosts(IPV4)
    with lab.probe_address(IPV4) as probe:
        assert lab.switch_address(IPV4, "web-3").stats["failover_switch_result"]["moves"] == [
            {"address": IPV4, "from": master}
        ]
        assert not lab.switch_address(IPV4, "web-3").changed
        lab.switch_address(IPV4, master)
        assert lab.wait_for_single_master(IPV4) == master
    assert probe.servers == [master, "web-3", master]
    assert probe.lost_count <= 2


def test_switch_from_master_with_hanging_ssh_moves_address(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    lab.block_ssh(master, silently=True)
    with lab.probe_address(IPV4) as probe:
        lab.switch_address(IPV4, "", failover_switch_reach_timeout=8)
        assert lab.wait_for_single_master(IPV4) == standby
    assert probe.servers == [master, standby]


def test_switch_from_master_that_cannot_run_modules_moves_address(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    lab.hosts[master].run("mv", "/etc/os-release", "/etc/os-release.away")
    lab.switch_address(IPV4, standby)
    lab.hosts[master].run("mv", "/etc/os-release.away", "/etc/os-release")
    assert lab.restore_all_hosts(IPV4)[0] == standby


def test_switch_to_unhealthy_member_is_refused(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    lab.hosts[standby].run("systemctl", "stop", "lab-service")
    wait_until(lambda: "out" in lab.hosts[standby].run("cloudnet-failover", "status", IPV4))
    assert f"{standby}: port 8080 fails" in lab.switch_address(IPV4, standby, fails=True).errors[0]
    assert lab.wait_for_single_master(IPV4) == master


@pytest.mark.parametrize("reaches_old_master", [True, False])
def test_switch_with_failing_verification_is_rolled_back(lab, reaches_old_master):
    lab.restore_all_hosts(IPV4)
    lab.switch_address(IPV4, "web-1")
    if not reaches_old_master:
        lab.block_ssh("web-1")
    with lab.probe_address(IPV4) as probe:
        run = lab.switch_address(
            IPV4, "web-2", fails=True, failover_switch_check_port=9, failover_switch_verify_timeout=0
        )
        assert lab.wait_for_single_master(IPV4) == "web-1"
    assert "failed and was undone" in run.errors[-1]
    assert probe.servers == ["web-1", "web-2", "web-1"]
