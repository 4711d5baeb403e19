"""The life cycle of a GCE group. The tests run in order: the first set the group up, and the last tears it down."""

import pytest

from tests.lab.gce import ALIAS, EXTERNAL, SECONDARY_RANGE, GceLab


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with GceLab(tmp_path_factory.mktemp("gce")) as lab:
        lab.variables |= {
            "failover_ip_address": ALIAS,
            "failover_ip_secondary_range": SECONDARY_RANGE,
        }
        yield lab


def test_check_mode_on_new_hosts_changes_nothing(lab):
    run = lab.run_role("failover_ip", "--check", "--diff")
    assert f"+ alias {ALIAS}" in run.output
    assert "configure web-1 and web-2" in run["Show the summary"]["msg"][0]
    assert not lab.gce.writes
    assert not lab.hosts["web-1"].has_file("/usr/local/bin/cloudnet-failover")


def test_vm_account_without_permission_fails_setup(lab):
    def reject_vm_calls(call):
        is_from_vm = lab.get_caller(call) is not None
        return is_from_vm and call.path.startswith("/compute/") and lab.gce.build_error(403, "Required permission")

    lab.gce.interceptors.append(reject_vm_calls)
    run = lab.run_role("failover_ip", fails=True)
    lab.gce.interceptors.clear()
    assert f"This host could not take over {ALIAS}" in run.output
    assert not lab.list_route_targets(ALIAS)


def test_blocked_vrrp_fails_setup_before_address_moves(lab):
    lab.block_vrrp()
    run = lab.run_role("failover_ip", fails=True)
    lab.set_filter()
    assert "is blocked" in run.errors[0]
    assert "--allow=112 --source-ranges=10.128.1.2/32,10.128.2.2/32" in run.errors[0]
    assert not lab.list_route_targets(ALIAS)


def test_setup_elects_first_member(lab):
    run = lab.run_role("failover_ip")
    assert lab.wait_for_single_master(ALIAS) == "web-1"
    assert run.stats["failover_ip_result"]["masters"] == {ALIAS: "web-1"}


def test_silent_host_death_moves_address_once(lab):
    master, standby = lab.restore_all_hosts(ALIAS)
    with lab.probe_address(ALIAS) as probe:
        lab.kill_host(master)
        assert lab.wait_for_single_master(ALIAS) == standby
        assert lab.restore_all_hosts(ALIAS)[0] == standby
    assert probe.servers == [master, standby]


def test_rerun_after_failover_moves_nothing(lab):
    master, _standby = lab.restore_all_hosts(ALIAS)
    write_count = len(lab.gce.writes)
    with lab.probe_address(ALIAS) as probe:
        assert not lab.run_role("failover_ip").changed
    assert (probe.lost_count, len(lab.gce.writes), lab.wait_for_single_master(ALIAS)) == (0, write_count, master)


def test_switch_moves_address(lab):
    master, standby = lab.restore_all_hosts(ALIAS)
    with lab.probe_address(ALIAS) as probe:
        lab.switch_address(ALIAS, standby)
        assert lab.wait_for_single_master(ALIAS) == standby
    assert probe.servers == [master, standby]


def test_external_address_is_added_beside_alias(lab):
    lab.restore_all_hosts(ALIAS)
    external = {"failover_ip_address": EXTERNAL, "failover_ip_secondary_range": {}}
    with lab.probe_address(ALIAS) as probe:
        lab.run_role("failover_ip", failover_ip_name="www.example.com", **external)
    assert (probe.lost_count, lab.wait_for_single_master(EXTERNAL)) == (0, "web-1")
    assert lab.cloudflare.resolve("www.example.com") == {EXTERNAL}
    with lab.probe_address(EXTERNAL):
        lab.kill_host("web-1")
        assert lab.wait_for_single_master(EXTERNAL) == "web-2"


def test_teardown_leaves_addresses_working_on_holder(lab):
    master, _standby = lab.restore_all_hosts(EXTERNAL)
    absent = {
        "failover_ip_state": "absent",
        "failover_ip_address": [ALIAS, EXTERNAL],
        "failover_ip_name": "www.example.com",
    }
    with lab.probe_address(EXTERNAL) as probe:
        lab.run_role("failover_ip", **absent)
    assert (probe.lost_count, probe.servers) == (0, [master])
    assert not lab.cloudflare.records("www.example.com")
    assert not any(host.has_file("/usr/local/bin/cloudnet-failover") for host in lab.hosts.values())
    assert not lab.run_role("failover_ip", **absent).changed
