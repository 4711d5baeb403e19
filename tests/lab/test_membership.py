"""Removing members from a Linode group in one run. The tests share the group, which shrinks."""

import pytest

from tests.lab.linode import IPV4, IPV6, LinodeLab


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with LinodeLab(tmp_path_factory.mktemp("membership"), host_count=5) as lab:
        lab.variables |= {"failover_ip_address": [IPV4, IPV6], "failover_ip_name": "www.example.com"}
        lab.run_role("failover_ip")
        yield lab


def drop_host(lab, name):
    lab.variables["failover_ip_hosts"] = [member for member in lab.host_variables if member != name]
    lab.variables["failover_host_retired"] = [*lab.variables.get("failover_host_retired", ()), name]


def test_running_master_is_retired_without_loss(lab):
    lab.switch_address([IPV4, IPV6], "web-5")
    drop_host(lab, "web-5")
    with lab.probe_address(IPV4) as probe:
        lab.run_role("failover_ip")
        assert not lab.run_role("failover_ip").changed
    assert not lab.hosts["web-5"].has_file("/usr/local/bin/cloudnet-failover")
    assert not lab.linode.get_shares("web-5")
    assert (probe.lost_count, probe.servers) == (0, ["web-5", "web-1"])
    del lab.host_variables["web-5"]


def test_deleted_standby_is_retired(lab):
    lab.kill_host("web-4")
    lab.linode.delete_linode("web-4")
    drop_host(lab, "web-4")
    del lab.host_variables["web-4"]
    with lab.probe_address(IPV4) as probe:
        lab.run_role("failover_ip")
    assert probe.lost_count == 0
    assert lab.get_group_status("web-1", IPV4)["members"] == ["web-1", "web-2", "web-3"]


def test_dead_owner_is_replaced_by_current_master(lab):
    lab.switch_address([IPV4, IPV6], "web-3")
    lab.kill_host("web-1")
    drop_host(lab, "web-1")
    records, rdns = lab.cloudflare.get_snapshot(), dict(lab.linode.rdns)
    preview = lab.run_role("failover_ip", "--check")
    with lab.probe_address(IPV4) as probe:
        run = lab.run_role("failover_ip")
    assert (preview.changed, preview.stats) == (run.changed, run.stats)
    assert [lab.linode.get_owner(address).label for address in (IPV4, IPV6)] == ["web-3", "web-3"]
    assert not lab.linode.get_shares("web-1")
    assert lab.linode.get_shares("web-2") == {IPV4, "2001:db8:50::/64"}
    assert (lab.cloudflare.get_snapshot(), lab.linode.rdns) == (records, rdns)
    assert probe.servers == ["web-3"]
    assert probe.outage < 10
    assert not lab.run_role("failover_ip").changed
    lab.kill_host("web-3")
    assert lab.wait_for_single_master(IPV4) == lab.wait_for_single_master(IPV6) == "web-2"
