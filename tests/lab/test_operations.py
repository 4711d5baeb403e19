"""The roles' output, status, maintenance, sync groups and connection handling, on Linode. The tests share one group."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from tests.lab.lab import HEALTH_URL
from tests.lab.linode import IPV4, IPV6, OTHER_IPV4, LinodeLab
from tests.lab.machine import wait_until
from tests.lab.probe import PORT
from tests.support.docs import get_yaml_blocks

SUMMARY = "Show the summary"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with LinodeLab(tmp_path_factory.mktemp("operations"), host_count=3) as lab:
        lab.variables |= {"failover_ip_address": [IPV4, IPV6]}
        lab.variables |= {"failover_status_hosts": "web", "failover_maintenance_hosts": "web"}
        yield lab


def count_modules(run, lab, name):
    """Needs -vvv. With pipelining, each module is one command that starts Python."""
    commands = [line for line in run.output.splitlines() if line.startswith(f"<{lab.get_ipv4(name)}> SSH: EXEC")]
    return sum("/usr/bin/python3" in command for command in commands)


def get_states(run):
    return {row["host"]: row["state"] for row in run.stats["failover_status_result"]["members"]}


def list_ssh_processes(lab, name):
    """Return the command lines of this lab's clients and shared connections for the host."""
    commands = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            commands.append(path.read_text(errors="replace"))
        except OSError:
            continue
    directory = lab.ansible.environment["ANSIBLE_SSH_CONTROL_PATH_DIR"]
    return [command for command in commands if directory in command and lab.get_ipv4(name) in command]


def test_status_without_failover_fails(lab):
    assert lab.run_role("failover_status", fails=True).errors == [
        "No failover address was found on web-1, web-2 and web-3."
    ]


def test_first_setup_equals_check_mode_and_uses_two_modules_per_member(lab):
    preview = lab.run_role("failover_ip", "--check", "--diff")
    assert len(preview.output.splitlines()) < 200
    run = lab.run_role("failover_ip", "-vvv")
    changes, roster = run[SUMMARY]["msg"]
    assert preview[SUMMARY]["msg"] == [changes.replace("Changed", "Would change"), roster]
    assert roster == f"{IPV4}, {IPV6}: master web-1; standby web-2, web-3"
    assert (preview.changed, preview.stats) == (run.changed, run.stats)
    assert [count_modules(run, lab, name) for name in lab.names] == [2, 2, 2]
    assert run.output.count("TASK [") <= 22


def test_rerun_uses_no_module_and_lists_no_rollback_or_teardown(lab):
    lab.restore_all_hosts(IPV4)
    run = lab.run_role("failover_ip", "-vvv")
    assert run[SUMMARY]["msg"] == ["No changes.", f"{IPV4}, {IPV6}: master web-1; standby web-2, web-3"]
    assert [count_modules(run, lab, name) for name in lab.names] == [0, 0, 0]
    titles = "".join(line for line in run.output.splitlines() if line.startswith("TASK ["))
    assert not [word for word in ("Remove", "Report the failure", "out of the election") if word in titles]


def test_settings_with_secrets_stay_out_of_diff_and_reach_member(lab):
    variables = {
        "failover_host_check_url": f"{HEALTH_URL}?token=hunter2",
        "failover_host_webhook_url": "http://127.0.0.1:9/hunter2",
        "failover_host_notify_command": "true hunter2",
        "failover_host_promote_command": ["true", "hunter2"],
    }
    runs = [lab.run_role("failover_ip", "--diff", "-vvv", **variables)]
    stored = lab.hosts["web-2"].read_file("/etc/cloudnet-failover/192-0-2-50.json")
    runs.append(lab.run_role("failover_ip", "--diff", "-vvv"))
    assert stored.count("hunter2") == len(variables)
    assert all(run.changed and "hunter2" not in run.output for run in runs)


def test_missing_sudo_password_is_not_reported_as_unreachable(lab):
    host = lab.hosts["web-2"]
    host.write_file("/etc/sudoers.d/zz-password", "admin ALL=(ALL) PASSWD: ALL\n")
    try:
        run = lab.run_role("failover_ip", fails=True)
        assert get_states(lab.run_role("failover_status"))["web-2"] == "standby"
    finally:
        host.run("rm", "/etc/sudoers.d/zz-password")
    assert run.errors == ["web-2: Missing sudo password."]


def test_status_with_silent_member_shows_row_and_leaves_no_ssh_process(lab):
    lab.run_role("failover_status")
    assert list_ssh_processes(lab, "web-3")
    lab.block_ssh("web-3", silently=True)
    start_time = time.monotonic()
    run = lab.run_role("failover_status", failover_status_reach_timeout=120)
    assert time.monotonic() - start_time < 60
    wait_until(lambda: not list_ssh_processes(lab, "web-3"), 5)
    assert get_states(run) == {"web-1": "master", "web-2": "standby", "web-3": "unreachable"}
    assert run.stats["failover_status_result"]["masters"] == {IPV4: "web-1", IPV6: "web-1"}
    header, first_row, *_rows = run["Read every member"]["msg"]
    assert header.split() == ["ADDRESS", "MASTER", "MEMBER", "STATE", "SINCE", "VERSION", "REASON"]
    assert first_row.split()[:4] == [IPV4, "web-1", "web-1", "master"]
    lab.restore_all_hosts(IPV4)


def test_status_with_several_masters_fails(lab):
    lab.block_vrrp()
    wait_until(lambda: all("master" in lab.get_status(name, IPV4) for name in lab.names))
    assert f"{IPV4} has 3 masters" in lab.run_role("failover_status", fails=True).errors[0]
    lab.restore_all_hosts(IPV4)


def test_maintenance_persists_across_role_run_and_fails_for_last_member(lab):
    lab.restore_all_hosts(IPV6)
    lab.switch_address([IPV4, IPV6], "web-1")
    with lab.probe_address(IPV4) as probe:
        run = lab.run_role("failover_maintenance", "--limit", "web-1,web-3")
        assert not lab.run_role("failover_ip").changed
        refused = lab.run_role("failover_maintenance", "--limit", "web-2", fails=True)
        status = lab.run_role("failover_status", fails=True, failover_status_require_standby=True)
        lab.run_role("failover_maintenance", failover_maintenance_state="absent")
    assert run.stats["failover_maintenance_result"]["masters"] == {IPV4: "web-2", IPV6: "web-2"}
    assert refused.errors[0].startswith(f"No other member can serve {IPV4}")
    assert get_states(status) == {"web-1": "maintenance", "web-2": "master", "web-3": "maintenance"}
    assert status.errors[0].startswith(f"{IPV4} has no standby.")
    assert (probe.lost_count, probe.servers) == (0, ["web-1", "web-2"])


def test_existing_addresses_join_sync_group_under_traffic_and_share_one_switch(lab):
    lab.restore_all_hosts(IPV4)
    lab.switch_address(IPV4, "web-2")
    lab.switch_address(IPV6, "web-3")
    lab.variables["failover_host_sync_group"] = "site"
    assert "without --limit or serial" in lab.run_role("failover_ip", "--limit", "web-1", fails=True).errors[0]
    with lab.probe_address(IPV4) as ipv4, lab.probe_address(IPV6) as ipv6:
        run = lab.run_role("failover_ip")
        lab.run_role("failover_ip", failover_ip_address=OTHER_IPV4)
        assert not lab.run_role("failover_ip").changed
        switch = lab.switch_address(IPV6, "web-1")
    assert run.stats["failover_ip_result"]["masters"] == {IPV4: "web-2", IPV6: "web-2"}
    assert [move["address"] for move in switch.stats["failover_switch_result"]["moves"]] == [IPV4, IPV6, OTHER_IPV4]
    assert (ipv4.lost_count, ipv4.servers) == (0, ["web-2", "web-1"])
    assert (ipv6.lost_count, ipv6.servers) == (0, ["web-3", "web-2", "web-1"])
    assert lab.wait_for_single_master(OTHER_IPV4) == "web-1"


def run_rolling_reboot(lab, **options):
    """Run the guide's playbook."""
    (play,) = next(block for block in get_yaml_blocks("guides/operations.md") if "serial" in str(block))
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(lab.run_playbook, [play], **options)
        while not wait([run], 0.2).done:
            for host in lab.hosts.values():
                host.complete_reboot()
    return run.result()


def test_rolling_reboot_loses_no_probe(lab):
    lab.restore_all_hosts(IPV4)
    process_ids = [host.pid for host in lab.hosts.values()]
    with lab.probe_address(IPV4) as probe:
        run_rolling_reboot(lab)
    assert not {host.pid for host in lab.hosts.values()} & {*process_ids}
    assert probe.lost_count == 0
    assert sorted(get_states(lab.run_role("failover_status")).values()) == ["master", "standby", "standby"]


def test_rolling_reboot_stops_at_first_host_whose_service_stays_down(lab):
    lab.restore_all_hosts(IPV4)
    lab.hosts["web-1"].run("systemctl", "disable", "lab-service")
    process_ids = [host.pid for host in lab.hosts.values()]
    with lab.probe_address(IPV4) as probe:
        run = run_rolling_reboot(lab, fails=True, failover_maintenance_timeout=8)
    assert run.errors[0].startswith("web-1: ")
    assert f"port {PORT} fails" in run.errors[0]
    assert [host.pid for host in lab.hosts.values()][1:] == process_ids[1:]
    assert probe.lost_count == 0
    assert get_states(lab.run_role("failover_status"))["web-1"] == "maintenance"
