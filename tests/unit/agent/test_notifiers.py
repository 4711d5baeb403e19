"""The notifiers, with real commands and a loopback HTTP server, and the alert rules, with promtool."""

import json
import re
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._agent.notifiers import command, dispatcher, webhook
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.notifiers.dispatcher import Dispatcher
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.status import (
    AgentStatus,
    GroupStatus,
    Transition,
)
from tests.support.ansible import ROOT
from tests.support.member import create_group

SECRET = "s3cret-token"
TRANSITION = Transition(86400.5, "192-0-2-50", ("192.0.2.50", "2001:db8:50::1"), "standby", "master", "won")
MASTER = GroupStatus(
    "192-0-2-50",
    ("192.0.2.50",),
    "master",
    "healthy",
    state_changed_at=1800000000.25,
    serving=True,
    transition_count=3,
    last_takeover_duration=0.012,
    bgp_session_count=4,
)


class WebhookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        response = self.server.responses.pop(0) if self.server.responses else 204
        with suppress(OSError):
            self.wfile.write(b"HTTP/1.1 " if response == "slow" else f"HTTP/1.1 {response} -\r\n\r\n".encode())
            while response == "slow":
                self.wfile.write(b"2")
                time.sleep(0.05)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(webhook, "RETRY_DELAYS", (0.01, 0.01))
    with ThreadingHTTPServer(("127.0.0.1", 0), WebhookHandler) as server:
        server.requests, server.responses = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/hook?token={SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def dispatch(group, *transitions):
    notifiers = Dispatcher([group])
    for transition in transitions:
        notifiers.notify(group, transition)
    notifiers.close(30)
    return notifiers


def read_metrics(notifiers, path, *groups):
    notifiers.publish(AgentStatus("2.0.0", groups))
    notifiers.close(30)
    lines = [line.removeprefix("cloudnet_failover_") for line in path.read_text().splitlines() if line[0] != "#"]
    return {name: float(value) for name, value in map(str.split, lines)}


def test_command_receives_transitions_in_order_and_arguments_as_text(tmp_path):
    script = 'echo "$FAILOVER_PREVIOUS_STATE>$FAILOVER_STATE|$FAILOVER_ADDRESSES|$FAILOVER_REASON|$2" >> "$1"'
    group = create_group(notify_command=("sh", "-c", script, "-", str(tmp_path / "log"), "$(id); `id`"))
    dispatch(group, *(replace(TRANSITION, reason=f"$(reason {index})") for index in range(5)))
    assert (tmp_path / "log").read_text().splitlines() == [
        f"standby>master|192.0.2.50 2001:db8:50::1|$(reason {index})|$(id); `id`" for index in range(5)
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(("sh", "-c", "exit 3"), "exits with 3"), (("yes",), "times out"), (("/missing",), "exits with 127")],
)
def test_command_failure_is_logged_and_counted_without_arguments(tmp_path, monkeypatch, caplog, arguments, expected):
    monkeypatch.setattr(command, "COMMAND_TIMEOUT", 0.5 if arguments == ("yes",) else 30)
    group = create_group(notify_command=(*arguments, SECRET), metrics_file=str(tmp_path / "a.prom"))
    metrics = read_metrics(dispatch(group, TRANSITION), tmp_path / "a.prom", MASTER)
    assert metrics['notifier_errors_total{notifier="command"}'] == 1
    assert expected in caplog.text
    assert SECRET not in caplog.text


def test_blocked_command_drops_oldest_transitions_and_does_not_delay_webhook(tmp_path, monkeypatch, server):
    is_started, is_released, reasons = threading.Event(), threading.Event(), []

    def run_blocked_command(_config, transition):
        is_started.set()
        is_released.wait(30)
        reasons.append(int(transition.reason))

    monkeypatch.setattr(dispatcher, "run_notify_command", run_blocked_command)
    group = create_group(notify_command=("hook",), metrics_file=str(tmp_path / "a.prom"))
    notifiers = Dispatcher([group])
    notifiers.notify(replace(group, webhook_url=server.url), replace(TRANSITION, reason="0"))
    assert is_started.wait(30)
    for index in range(1, 1001):
        notifiers.notify(group, replace(TRANSITION, reason=str(index)))
    while not server.requests:
        assert not reasons
        time.sleep(0.01)
    is_released.set()
    notifiers.close(30)
    assert reasons == [0, *range(1001 - dispatcher.MAX_QUEUE_LENGTH, 1001)]
    metrics = read_metrics(notifiers, tmp_path / "a.prom", MASTER)
    assert metrics['notifier_errors_total{notifier="command"}'] == 1000 - dispatcher.MAX_QUEUE_LENGTH


def test_notifier_exception_does_not_stop_later_notifications(monkeypatch, caplog):
    transitions = []

    def raise_error(_config, transition):
        transitions.append(transition)
        raise RuntimeError(SECRET)

    monkeypatch.setattr(dispatcher, "run_notify_command", raise_error)
    dispatch(create_group(notify_command=("hook",)), TRANSITION, TRANSITION)
    assert len(transitions) == 2
    assert caplog.messages == ["The command notifier fails (RuntimeError)."]


def test_webhook_posts_json_with_text_and_basic_authentication(server):
    dispatch(create_group(webhook_url=server.url.replace("//", "//user:p%40ss@")), TRANSITION)
    ((path, headers, body),) = server.requests
    assert path == f"/hook?token={SECRET}"
    assert (headers["Content-Type"], headers["Authorization"]) == ("application/json", "Basic dXNlcjpwQHNz")
    assert body == {
        "text": "web-1: standby -> master for 192.0.2.50, 2001:db8:50::1 (won)",
        "member": "web-1",
        "addresses": ["192.0.2.50", "2001:db8:50::1"],
        "sync_group": None,
        "state": "master",
        "previous_state": "standby",
        "reason": "won",
        "time": "1970-01-02T00:00:00.500+00:00",
    }


@pytest.mark.parametrize(
    ("responses", "request_count", "error"),
    [
        ([503, 429], 3, None),
        (["slow"], 2, None),
        ([500, 500, 500], 3, "answers HTTP 500"),
        ([404], 1, "answers HTTP 404"),
        ([302], 1, "answers HTTP 302"),
    ],
)
def test_webhook_retries_only_transient_errors(server, monkeypatch, caplog, responses, request_count, error):
    monkeypatch.setattr(webhook, "REQUEST_TIMEOUT", 1 if "slow" in responses else 30)
    server.responses += responses
    dispatch(create_group(webhook_url=server.url), TRANSITION)
    assert len(server.requests) == request_count
    assert caplog.messages == ([f"The webhook notifier {error}."] if error else [])


@pytest.mark.parametrize("url", ["https://127.0.0.1:{port}/{secret}", "http://127.0.0.1:{secret}/"])
def test_webhook_error_does_not_log_url(server, caplog, url):
    dispatch(create_group(webhook_url=url.format(port=server.server_port, secret=SECRET)), TRANSITION)
    assert "The webhook notifier fails" in caplog.text
    assert SECRET not in caplog.text


def test_metrics_describe_status_and_pass_promtool(tmp_path):
    path = tmp_path / "textfile/failover.prom"
    other = replace(MASTER, name="192-0-2-51", addresses=("192.0.2.51",))
    metrics = read_metrics(Dispatcher([create_group(metrics_file=str(path)), create_group(51)]), path, MASTER, other)
    assert metrics.pop("heartbeat_timestamp_seconds") == pytest.approx(time.time(), abs=60)
    assert {name.replace('address="192.0.2.50"', "A"): value for name, value in metrics.items()} == {
        **{f'state{{A,state="{state}"}}': state == "master" for state in ("master", "standby", "fault", "maintenance")},
        **{f'notifier_errors_total{{notifier="{name}"}}': 0 for name in ("command", "webhook", "metrics")},
        "master{A}": 1,
        "serving{A}": 1,
        "healthy{A}": 1,
        "maintenance{A}": 0,
        "transitions_total{A}": 3,
        "last_transition_timestamp_seconds{A}": 1800000000.25,
        "last_takeover_duration_seconds{A}": 0.012,
        "driver_errors_total{A}": 0,
        "bgp_sessions{A}": 4,
        'build_info{version="2.0.0"}': 1,
    }
    assert path.stat().st_mode & 0o777 == 0o644
    subprocess.run(["promtool", "check", "metrics"], input=path.read_bytes(), check=True)
    alert_rules = (ROOT / "extensions/prometheus/alerts.yml").read_text()
    assert set(re.findall(r"(?<!:)cloudnet_failover_\w+", alert_rules)) <= set(re.findall(r"\w+", path.read_text()))


@pytest.mark.parametrize("link_name", ["a.prom", "a.prom.tmp"])
def test_metrics_write_follows_no_symbolic_link(tmp_path, link_name):
    (target := tmp_path / "private").touch(0o600)
    (tmp_path / link_name).symlink_to(target)
    path = tmp_path / "a.prom"
    assert read_metrics(Dispatcher([create_group(metrics_file=str(path))]), path, MASTER)
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("", 0o600)


def test_metrics_write_error_is_logged(tmp_path, caplog):
    (tmp_path / "file").touch()
    notifiers = Dispatcher([create_group(metrics_file=str(tmp_path / "file/a.prom"))])
    notifiers.publish(AgentStatus("2.0.0", (MASTER,)))
    notifiers.close(30)
    assert "The metrics notifier cannot write" in caplog.text


def test_alert_rules_pass_promtool_tests():
    subprocess.run(["promtool", "test", "rules", Path(__file__).with_name("alerts_test.yml")], check=True)
