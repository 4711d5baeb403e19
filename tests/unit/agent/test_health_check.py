import queue
import socket
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._agent.check_runner import create_check_runners
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.config import CheckConfig
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.health_check import run_check
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.status import get_process_state
from tests.lab.machine import wait_until
from tests.support.member import create_group

LOOPBACK = "127.0.0.1"


@contextmanager
def serve_response(response, delay=0.0):
    """Send `response` to one client, with `delay` seconds before each byte. Yield the port and the requests."""
    requests = []

    def send_response():
        with suppress(OSError), listener.accept()[0] as connection:
            requests.append(connection.recv(4096))
            for byte in response:
                time.sleep(delay)
                connection.send(bytes([byte]))

    with socket.create_server((LOOPBACK, 0)) as listener:
        threading.Thread(target=send_response, daemon=True).start()
        yield listener.getsockname()[1], requests


@pytest.mark.parametrize(
    ("command", "error"),
    [
        (("true",), None),
        (("false",), "the check command exits with 1"),
        (("/no/such",), "the check command fails (No such file or directory)"),
    ],
)
def test_command_check_reports_exit_code(command, error):
    assert run_check(CheckConfig(command=command, timeout=30), LOOPBACK) == error


def test_command_timeout_kills_children(tmp_path):
    pid_file = tmp_path / "pid"
    check = CheckConfig(command=("sh", "-c", f"sleep 60 & echo $! > {pid_file}; wait"), timeout=1)
    assert run_check(check, LOOPBACK) == "the check command times out"
    wait_until(lambda: get_process_state(int(pid_file.read_text()), "sleep") == "dead")


@pytest.mark.parametrize("is_own_host", [False, True])
def test_port_check_fails_when_port_closes(is_own_host):
    with socket.create_server((LOOPBACK, 0)) as listener:
        check = CheckConfig(port=listener.getsockname()[1])
        assert run_check(check, LOOPBACK, is_own_host=is_own_host) is None
    assert run_check(check, LOOPBACK, is_own_host=is_own_host) == f"port {check.port} fails (Connection refused)"


@pytest.mark.parametrize(
    ("response", "error"),
    [
        (b"HTTP/1.1 302 Found\r\n\r\n", None),
        (b"HTTP/1.0 200\n", None),
        (b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 503 Busy\r\n", "the check URL answers HTTP 503"),
        (b"SSH-2.0-OpenSSH\r\n", "the check URL fails (no HTTP status line)"),
        (b"", "the check URL fails (no HTTP status line)"),
    ],
)
def test_url_check_asks_address_and_reads_status(response, error):
    with serve_response(response) as (port, requests):
        check = CheckConfig(url=f"http://user:s3cret@www.example.com:{port}/a b?c=é", timeout=30)
        assert run_check(check, LOOPBACK) == error
    assert requests[0].startswith(f"GET /a%20b?c=%C3%A9 HTTP/1.1\r\nHost: www.example.com:{port}\r\n".encode())


@pytest.mark.parametrize("url", ["https://www..example.com:{}/", "https://.example.com:{}/", "http://a:99999/"])
def test_invalid_url_fails_check_without_exception(url):
    with serve_response(b"") as (port, _requests):
        assert run_check(CheckConfig(url=url.format(port)), LOOPBACK) == "the check URL is invalid"


def test_timeout_covers_whole_slow_response():
    with serve_response(b"HTTP/1.1 200 OK\r\n\r\n", delay=0.1) as (port, _requests):
        check = CheckConfig(url=f"http://localhost:{port}/", timeout=0.5)
        assert run_check(check, LOOPBACK) == "the check URL times out"


def test_stale_result_counts_as_failure():
    results = queue.SimpleQueue()
    (runner,) = create_check_runners([create_group()], lambda _name, event: results.put(event.error))
    runner.report_if_stale(time.monotonic())
    assert results.empty()
    runner.report_if_stale(time.monotonic() + 5)
    assert results.get_nowait() == "the check does not finish"


@pytest.mark.parametrize(
    ("provider", "check", "runner_count"),
    [("linode", CheckConfig(port=80), 3), ("linode", CheckConfig(command=("true",)), 1), ("gce", CheckConfig(80), 1)],
)
def test_identical_checks_share_one_runner(provider, check, runner_count):
    groups = [create_group(number, provider, check=check) for number in range(1, 4)]
    assert len(create_check_runners(groups, print)) == runner_count
