"""The life cycle of a Linode group. The tests run in order: the first set it up, and the last tears it down."""

from functools import partial

import pytest

from tests.lab.linode import IPV4, IPV6, MAX_OUTAGE, OTHER_IPV4, PRIMARY, SECONDARY, LinodeLab
from tests.lab.machine import wait_until

AGENT = "usr/local/bin/cloudnet-failover"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with LinodeLab(tmp_path_factory.mktemp("linode"), host_count=3) as lab:
        lab.uninstall_packages()
        lab.variables |= {
            "failover_ip_address": [IPV4, IPV6],
            "failover_ip_name": "www",
            "failover_ip_zone": "example.com",
        }
        yield lab


def test_check_mode_on_new_hosts_changes_nothing(lab):
    run = lab.run_role("failover_ip", "--check", "--diff")
    for line in (
        "Would change: install keepalived and frr",
        "create /etc/frr/frr.conf",
        "+ www.example.com A",
    ):
        assert line in run.output
    assert not lab.linode.writes + lab.cloudflare.writes
    assert not lab.hosts["web-1"].has_file("/etc/frr")


def test_unmanaged_frr_configuration_is_not_overwritten(lab):
    path = "/etc/frr/frr.conf"
    lab.hosts["web-2"].write_file(path, "router ospf")
    run = lab.run_role("failover_ip", fails=True)
    lab.hosts["web-2"].run("rm", "-r", path.rpartition("/")[0])
    assert run.errors[0].startswith(f"{path} on web-2 holds configuration that this role did not write")
    assert not lab.linode.writes


def test_address_of_ssh_session_is_refused(lab):
    lab.hosts["web-1"].run_ip(f"address replace {IPV4}/32 dev eth0")
    # The inventory does not show the address: only the SSH session does.
    lab.host_variables["web-1"]["ansible_ssh_extra_args"] = f"-o HostName={IPV4}"
    run = lab.run_role("failover_ip", fails=True, failover_ip_allow_interruption=True)
    del lab.host_variables["web-1"]["ansible_ssh_extra_args"]
    assert run.errors[0].startswith(f"Ansible reaches web-1 at {IPV4}")


def test_address_in_service_is_refused(lab):
    lab.hosts["web-1"].run_ip(f"address replace {IPV4}/32 dev eth0")
    assert "set failover_ip_allow_interruption" in lab.run_role("failover_ip", fails=True).errors[0]
    assert not lab.linode.writes


def test_share_is_rolled_back_if_bgp_stays_down(lab):
    lab.set_filter(rules=["iifname web-2 tcp dport 179 drop"])
    with lab.probe_address(IPV4):
        run = lab.run_role("failover_ip", fails=True, failover_ip_allow_interruption=True, failover_host_timeout="8")
        wait_until(lambda: lab.get_responding_host(IPV4) == "web-1")
    lab.set_filter()
    assert run.errors[0].startswith(f"web-2 cannot serve {IPV4}: no BGP session is up")
    assert not any(map(lab.linode.get_shares, lab.names))
    assert not lab.cloudflare.writes


def test_setup_elects_owner_and_publishes_name(lab):
    lab.hosts["web-1"].run_ip(f"address replace {IPV4}/32 dev eth0")
    with lab.probe_address(IPV4) as probe:
        run = lab.run_role("failover_ip", failover_ip_allow_interruption=True)
    lab.hosts["web-1"].run_ip(f"address delete {IPV4}/32 dev eth0")
    assert probe.servers == ["web-1"]
    assert [lab.wait_for_single_master(IPV4), lab.wait_for_single_master(IPV6)] == ["web-1", "web-1"]
    assert run.stats["failover_ip_result"]["masters"] == {IPV4: "web-1", IPV6: "web-1"}
    assert lab.cloudflare.resolve("www.example.com") == {IPV4, IPV6}
    assert lab.linode.rdns[IPV4] == lab.linode.rdns[IPV6] == "www.example.com"


def test_silent_host_death_moves_ipv4_and_ipv6(lab):
    assert lab.wait_for_steady_state(IPV4)[0] == lab.wait_for_steady_state(IPV6)[0] == "web-1"
    with lab.probe_address(IPV4) as ipv4, lab.probe_address(IPV6) as ipv6:
        lab.kill_host("web-1")
        wait_until(lambda: lab.list_announcements(IPV4) == [("web-1", SECONDARY), ("web-2", PRIMARY)])
        assert lab.wait_for_single_master(IPV4) == lab.wait_for_single_master(IPV6) == "web-2"
        assert lab.restore_all_hosts(IPV4)[0] == lab.restore_all_hosts(IPV6)[0] == "web-2"
    for probe in (ipv4, ipv6):
        assert probe.servers == ["web-1", "web-2"]
        assert probe.outage < MAX_OUTAGE


@pytest.mark.parametrize("flags", [[], ["--limit", "web-1"]])
def test_rerun_under_traffic_changes_and_loses_nothing(lab, flags):
    master, _standby = lab.restore_all_hosts(IPV4)
    with lab.probe_address(IPV4) as probe:
        run = lab.run_role("failover_ip", *flags)
    assert not run.changed
    assert run.stats["failover_ip_result"]["masters"][IPV4] == master
    assert (probe.lost_count, probe.servers, lab.wait_for_single_master(IPV4)) == (0, [master], master)


def build_include_task(when):
    return {"include_role": {"name": "cloudnet.failover.failover_ip"}, "when": when}


@pytest.mark.parametrize(
    "keywords",
    [
        {"hosts": "localhost,web", "roles": [], "tasks": [build_include_task("'web' in group_names")]},
        {"strategy": "free"},
    ],
    ids=["some hosts skip the role", "free strategy"],
)
def test_rerun_with_unsynchronized_hosts_changes_nothing(lab, keywords):
    master, _standby = lab.restore_all_hosts(IPV4)
    run = lab.run_role("failover_ip", keywords=keywords)
    assert not run.changed
    assert run.stats["failover_ip_result"]["masters"][IPV4] == master


def test_second_role_use_in_one_play_inspects_members_again(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    take = {"command": f"cloudnet-failover take {IPV4}", "become": True, "when": f"inventory_hostname == '{standby}'"}
    tasks = [build_include_task(True), take, build_include_task(f"inventory_hostname == '{standby}'")]
    run = lab.run_role("failover_ip", keywords={"roles": [], "tasks": tasks})
    assert run.stats["failover_ip_result"]["masters"][IPV4] == standby
    lab.switch_address(IPV4, master)


def test_rerun_with_dead_member_keeps_its_membership(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    with lab.probe_address(IPV4) as probe:
        lab.kill_host(standby)
        run = lab.run_role("failover_ip", fails=True)
        assert lab.restore_all_hosts(IPV4)[0] == master
    assert not run.changed
    assert run.errors[-1].startswith(f"{standby} was unreachable and is left as it was, still a member")
    assert run.stats["failover_ip_result"]["unreachable"] == [standby]
    assert (probe.lost_count, probe.servers) == (0, [master])


def test_new_settings_and_second_address_load_without_loss(lab):
    master, _standby = lab.restore_all_hosts(IPV4)
    unsafe_command = ["test", "-n", "\"'} \n$(touch /escaped) `touch /escaped` %n"]
    lab.variables |= {"failover_host_bgp_hold_time": 12, "failover_host_advert_interval": 0.25}
    with lab.probe_address(IPV4) as probe:
        lab.run_role("failover_ip", failover_host_check_command=unsafe_command)
        del lab.variables["failover_host_bgp_hold_time"], lab.variables["failover_host_advert_interval"]
        lab.run_role("failover_ip", failover_ip_address=[OTHER_IPV4, IPV4, IPV6], failover_ip_name="")
    assert (probe.lost_count, probe.servers, lab.wait_for_single_master(OTHER_IPV4)) == (0, [master], "web-1")
    assert not lab.hosts[master].has_file("/escaped")


def test_failing_new_check_is_refused_and_secrets_stay_hidden(lab):
    master, _standby = lab.restore_all_hosts(IPV4)
    token = lab.ansible.environment["LINODE_API_TOKEN"]
    with_token = {"keywords": {"environment": {"LINODE_API_TOKEN": token}}}
    run_setup = partial(lab.run_role, "failover_ip", "--diff", "-vvvv", **with_token)
    with lab.probe_address(IPV4) as probe:
        failing = run_setup(fails=True, failover_host_check_command="false --password=hunter2")
        passing = run_setup(failover_host_check_command="true --password=hunter2")
        runs = [failing, passing, lab.switch_address(IPV4, master, "-vvvv", **with_token), run_setup()]
    assert f"passes the current health check of {IPV4} but not the new one" in failing.errors[0]
    assert passing.changed
    output = "".join(run.output for run in runs) + lab.hosts[master].run("journalctl")
    assert "Invoked with" in output
    assert [secret for secret in ("hunter2", token) if secret in output] == []
    assert (probe.lost_count, lab.wait_for_single_master(IPV4)) == (0, master)


def test_serial_rerun_with_address_missing_from_standby_loses_nothing(lab):
    master, standby = lab.restore_all_hosts(IPV4)
    lab.hosts[standby].run_ip(f"address delete {IPV4}/32 dev lo")
    with lab.probe_address(IPV4) as probe:
        lab.run_role("failover_ip", keywords={"serial": 1})
        assert lab.restore_all_hosts(IPV4)[0] == master
    assert probe.lost_count == 0


def test_non_sticky_address_returns_to_first_member(lab):
    lab.restore_all_hosts(OTHER_IPV4)
    lab.run_role("failover_ip", failover_ip_address=OTHER_IPV4, failover_ip_name="", failover_host_sticky=False)
    lab.hosts["web-1"].run("systemctl", "stop", "lab-service")
    wait_until(lambda: lab.wait_for_single_master(OTHER_IPV4) == "web-2")
    wait_until(lambda: lab.restore_all_hosts(OTHER_IPV4)[0] == "web-1")


def test_edited_managed_file_is_not_overwritten(lab):
    file = lab.hosts["web-1"].root / "etc/frr/frr.conf"
    original = file.read_text()
    file.write_text(f"{original}router ospf\n")
    assert "did not write" in lab.run_role("failover_ip", fails=True).errors[0]
    file.write_text(original)


def test_removal_of_one_address_keeps_the_others(lab):
    master, _standby = lab.restore_all_hosts(IPV4)
    with lab.probe_address(IPV4) as probe:
        lab.run_role("failover_ip", failover_ip_state="absent", failover_ip_address=OTHER_IPV4)
    assert (probe.lost_count, lab.wait_for_single_master(IPV4), lab.get_responding_host(OTHER_IPV4)) == (
        0,
        master,
        "web-1",
    )
    assert lab.cloudflare.resolve("www.example.com") == {IPV4, IPV6}


def test_removed_member_can_be_added_again(lab):
    lab.restore_all_hosts(IPV4)
    lab.switch_address([IPV4, IPV6], "web-3")
    host_variables = {
        "failover_host_provider": "linode",
        "failover_host_hosts": "web",
        "failover_host_address": [IPV4, IPV6],
    }
    with lab.probe_address(IPV4) as probe:
        full_removal = lab.run_role("failover_host", fails=True, failover_host_state="absent", **host_variables)
        lab.run_role("failover_host", "--limit", "web-3", failover_host_state="absent", **host_variables)
        assert not lab.hosts["web-3"].has_file("/etc/cloudnet-failover")
        lab.run_role("failover_ip", failover_ip_hosts="web-1,web-2", failover_host_retired="web-3")
        assert lab.run_role("failover_host", **host_variables).stats["failover_host_result"]["masters"][IPV4] == "web-1"
        # Retirement removed the share, which only failover_ip restores.
        assert not lab.linode.get_shares("web-3")
        lab.run_role("failover_ip")
        assert lab.restore_all_hosts(IPV4)[0] == "web-1"
    assert "no healthy member would be left" in full_removal.errors[0]
    assert probe.servers == ["web-3", "web-1"]


def test_teardown_leaves_addresses_working_on_owner(lab):
    lab.restore_all_hosts(IPV4)
    lab.switch_address([IPV4, IPV6], "web-2")
    agent = (lab.hosts["web-2"].root / AGENT).read_bytes()
    with lab.probe_address(IPV4) as ipv4, lab.probe_address(IPV6) as ipv6:
        lab.run_role("failover_ip", failover_ip_state="absent")
    assert ipv4.servers == ipv6.servers == ["web-2", "web-1"]
    assert not any(map(lab.linode.get_shares, lab.names))
    assert not lab.cloudflare.records()
    assert IPV4 not in lab.linode.rdns
    assert IPV4 not in lab.hosts["web-2"].run_ip("address show")
    assert not lab.run_role("failover_ip", failover_ip_state="absent").changed

    # As if the teardown had been interrupted before its last file.
    (lab.hosts["web-2"].root / AGENT).write_bytes(agent)
    (lab.hosts["web-2"].root / AGENT).chmod(0o755)
    lab.run_role("failover_ip", failover_ip_state="absent")
    assert not lab.hosts["web-2"].has_file(AGENT)

    lab.power_off_host("web-1", gracefully=True)
    lab.hosts["web-1"].boot()
    wait_until(lambda: lab.get_responding_host(IPV4) == lab.get_responding_host(IPV6) == "web-1")
    assert "keepalived" not in lab.hosts["web-1"].run("systemctl", "list-units", "--state=active")
