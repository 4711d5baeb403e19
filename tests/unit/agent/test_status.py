"""The published status, the history, and the commands that read them."""

import json
import os
import signal
import subprocess
import time
from dataclasses import replace

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._agent import cli, events, paths, priorities, publisher
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.config import CheckConfig
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.election import compute_decision
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.election_state import ElectionState
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.errors import AgentError
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.status import (
    AGENT_VERSION,
    parse_status,
    read_history,
    read_status,
)
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.storage import set_flag
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.summary import restore_state
from tests.support.ansible import ROOT
from tests.unit.agent.test_election import MASTER, NOW, STANDBY, create_config

CONFIG = create_config(check=CheckConfig(command=("check", "s3cret")))
ADDRESS = "192.0.2.50"
# As release 1.1.0 publishes it for a master.
FORMAT_1_ENTRY = {
    "joined": True,
    "request": None,
    "keepalived_runs": True,
    "service_problem": None,
    "cloud_problem": None,
    "cut_off": False,
    "eligible_since": 4.5,
    "master": True,
    "since": 5.5,
    "chosen": True,
    "serving": True,
}


@pytest.fixture(autouse=True)
def member_files(tmp_path, monkeypatch):
    for name in ("STATUS_FILE", "HISTORY_FILE", "CONTROL_SOCKET", "CONFIG_DIRECTORY", "STATE_DIRECTORY"):
        monkeypatch.setattr(paths, name, tmp_path / name)
    paths.STATE_DIRECTORY.mkdir()
    paths.CONFIG_DIRECTORY.mkdir()
    paths.get_config_file(CONFIG.group.name).write_text(CONFIG.group.to_json())


def publish_states(*states):
    """Act as one process of the agent."""
    writer = publisher.Publisher([CONFIG.group], None)
    for state in states:
        writer.update_group(CONFIG.group, compute_decision(CONFIG, state, events.TimerExpired(), NOW), None)
        writer.publish()
    writer.close(1)


def update_status_file(**fields):
    paths.STATUS_FILE.write_text(json.dumps(json.loads(paths.STATUS_FILE.read_text()) | fields))


@pytest.fixture
def run_cli(capsys):
    def run(*arguments):
        """Return the output, and the error if the exit code is not 0."""
        try:
            cli.main(arguments)
        except SystemExit as exit_request:
            captured = capsys.readouterr()
            return captured.out, captured.err or exit_request.code or None
        return capsys.readouterr().out, None

    return run


@pytest.mark.parametrize(
    ("state", "line", "can_serve"),
    [
        (MASTER, "master, serving", True),
        (STANDBY, "standby", True),
        (replace(MASTER, check_error="port 80 times out"), "master, serving, port 80 times out", False),
        (replace(MASTER, serving=False), "master", False),
        (replace(MASTER, driver_error="HTTP 503"), "master, HTTP 503", False),
        (replace(STANDBY, check_error="port 80 times out"), "out, port 80 times out", False),
        (replace(STANDBY, maintenance=True), "out, maintenance", False),
        (replace(STANDBY, joined=False), "out, not joined", False),
    ],
)
def test_status_prints_line_and_only_check_sets_exit_code(run_cli, state, line, can_serve):
    publish_states(state)
    assert run_cli("status") == (f"{ADDRESS}: {line}\n", None)
    assert (run_cli("status", "--check")[1] is None) == can_serve
    assert parse_status(json.loads(run_cli("status", "--json")[0])) == read_status()


def test_status_and_history_are_public_without_secret():
    previous_mask = os.umask(0o077)
    try:
        publish_states(MASTER)
    finally:
        os.umask(previous_mask)
    for path in (paths.STATUS_FILE, paths.HISTORY_FILE):
        assert path.stat().st_mode & 0o777 == 0o644
        assert "s3cret" not in path.read_text()


@pytest.mark.parametrize("fault", ["not running", "frozen", "has not updated"])
def test_dead_frozen_or_hung_agent_is_not_healthy(run_cli, fault):
    publish_states(MASTER)
    with subprocess.Popen(["sleep", "60"]) as process:
        try:
            update_status_file(pid=process.pid)
            if fault == "has not updated":
                update_status_file(heartbeat_at=time.monotonic() - 4)
            else:
                process.send_signal(signal.SIGSTOP if fault == "frozen" else signal.SIGKILL)
                os.waitid(os.P_PID, process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
            output, error = run_cli("status", "--json")
            assert run_cli("status") == run_cli("status", "--check") == ("", error)
        finally:
            process.kill()
    assert fault in error
    assert [(group["state"], group["serving"]) for group in json.loads(output)["groups"]] == [("fault", False)]


def test_status_before_first_start_lists_stored_groups_for_root(run_cli, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    set_flag(CONFIG.group, "maintenance", True)
    output, error = run_cli("status", "--json")
    assert (error, json.loads(output)["groups"][0]["state"]) == ("The agent is not running.", "maintenance")


def test_status_is_overwritten_in_place_when_disk_is_full(monkeypatch):
    def fail_write(_path, _text):
        raise OSError(28, "No space left on device")

    publish_states(MASTER)
    size = paths.STATUS_FILE.stat().st_size
    monkeypatch.setattr(publisher, "write_atomically", fail_write)
    publish_states(replace(STANDBY, check_error="port 80 times out"))
    assert (read_status().groups[0].reason, paths.STATUS_FILE.stat().st_size) == ("port 80 times out", size)


def test_history_persists_across_restart_with_time_and_reason(run_cli):
    publish_states(STANDBY, replace(MASTER, cause="no other member advertised"), MASTER)
    publish_states(ElectionState(joined=True), STANDBY)
    lines = run_cli("history", ADDRESS)[0].splitlines()
    assert [line.partition(f"{ADDRESS}: ")[2] for line in lines] == [
        "fault -> standby (healthy)",
        "standby -> master (no other member advertised)",
        "master -> fault (the agent restarted)",
        "fault -> standby (healthy)",
    ]
    assert json.loads(run_cli("history", "--json")[0])[0]["time"] == pytest.approx(time.time(), abs=60)
    assert run_cli("history", "192.0.2.99") == ("", None)


def test_history_is_bounded_and_tolerates_empty_file(monkeypatch):
    monkeypatch.setattr(publisher, "HISTORY_LENGTH", 3)
    paths.HISTORY_FILE.write_text("")
    publish_states(*[STANDBY, MASTER] * 4)
    assert [entry.state for entry in read_history()] == ["master", "standby", "master"]


def test_status_of_release_1_1_is_read_and_adopted_without_election():
    document = {"pid": os.getpid(), "started": 1.5, "addresses": {ADDRESS: FORMAT_1_ENTRY}}
    paths.STATUS_FILE.write_text(json.dumps(document))
    status = read_status()
    assert (status.version, status.groups[0].state, status.groups[0].can_serve) == ("1.1.0", "master", True)
    config = create_config(sticky=False)
    decision = compute_decision(config, restore_state(config.group, document), events.VrrpChanged(True), NOW)
    assert (decision.priority, decision.intent.mode, decision.actions) == (priorities.SERVING, "acquire", [])


def test_newer_status_format_is_refused():
    with pytest.raises(AgentError, match="has format 3"):
        parse_status({"format": 3})


def test_version_matches_collection(run_cli):
    assert run_cli("--version") == (f"cloudnet-failover {AGENT_VERSION}\n", None)
    assert f"version: {AGENT_VERSION}\n" in (ROOT / "galaxy.yml").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["status", "192.0.2.99"], f"192.0.2.99 is not a failover address of this host, which has: {ADDRESS}."),
        (["take", "192.0.2.99"], "192.0.2.99 is not a failover address"),
        (["take", "www"], "'www' is not an IP address"),
        (["take", "--timeout=nan"], "'nan' is not a positive number"),
        (["take"], f"This host cannot take {ADDRESS}: port 80 times out."),
    ],
)
def test_invalid_command_fails_with_cause(run_cli, arguments, message):
    publish_states(replace(STANDBY, check_error="port 80 times out"))
    assert message in run_cli(*arguments)[1]


def test_leave_without_agent_requires_force(run_cli):
    flag_file = paths.get_flag_file(ADDRESS, "maintenance")
    output, error = run_cli("leave", "--json")
    assert "use --force" in error
    assert (json.loads(output)["error"], flag_file.exists()) == (error, False)
    assert run_cli("leave", "--force") == ("", None)
    assert flag_file.exists()
