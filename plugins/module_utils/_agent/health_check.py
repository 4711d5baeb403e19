"""Tests whether a service responds. The agent tests its own host; `failover_switch` tests from the controller."""

from __future__ import annotations

import re
import socket
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from urllib.parse import quote, urlsplit

from .config import CheckConfig, GroupConfig
from .process import run_command

# Sockets with this mark reach the local service at a failover address, also on a standby (see drivers/routing.py).
LOCAL_SOCKET_MARK = 112
_LOOPBACK_HOSTS = {"localhost": "127.0.0.1", "127.0.0.1": "127.0.0.1", "::1": "::1"}
_STATUS_LINE = re.compile(rb"HTTP/\d(?:\.\d)? +([2-9]\d\d)\b")
_INTERIM_RESPONSE = re.compile(rb"HTTP/\S+ +1\d\d\b.*?\r?\n\r?\n", re.DOTALL)
_MAX_RESPONSE_BYTES = 65536
_REACHABILITY_TIMEOUT = 1.0
_SSH_PORT = 22


def check_member(config: GroupConfig) -> str | None:
    """Run the group's check against this host. Return why it fails, or None."""
    return run_check(config.check, *config.check_addresses, is_own_host=True)


def run_check(check: CheckConfig, *addresses: str, is_own_host: bool = False) -> str | None:
    """Return why the service at one of `addresses` is unhealthy, or None. `check.timeout` covers the whole check."""
    deadline = time.monotonic() + check.timeout
    subject = ""
    try:
        for address in addresses:
            if check.port:
                subject = f"port {check.port}"
                _connect(address, check.port, deadline, is_own_host).close()
            if check.url:
                subject = "the check URL"
                if (status := _fetch_status(check.url, address, deadline, is_own_host)) >= 400:
                    return f"{subject} answers HTTP {status}"
        subject = "the check command"
        if check.command and (error := run_command(check.command, _get_remaining_time(deadline))):
            return f"{subject} {error}"
    except TimeoutError:
        return f"{subject} times out"
    except OSError as error:
        return f"{subject} fails ({error.strerror or error})"
    except ValueError:
        # The exception's text can quote the URL, which may contain a secret.
        return f"{subject} is invalid"
    return None


def is_service_reachable(check: CheckConfig, address: str) -> bool:
    """Return whether another host serves `address`. Without a port or URL to test, any TCP reply counts."""
    if check.port or check.url:
        return run_check(replace(check, command=(), timeout=_REACHABILITY_TIMEOUT), address) is None
    try:
        socket.create_connection((address, _SSH_PORT), _REACHABILITY_TIMEOUT).close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return True


def _get_remaining_time(deadline: float) -> float:
    if (remaining := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return remaining


def _connect(address: str, port: int, deadline: float, is_own_host: bool) -> socket.socket:
    if not is_own_host:
        return socket.create_connection((address, port), _get_remaining_time(deadline))
    connection = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        with suppress(PermissionError):
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, LOCAL_SOCKET_MARK)
        connection.settimeout(_get_remaining_time(deadline))
        connection.connect((address, port))
    except OSError:
        connection.close()
        raise
    return connection


def _fetch_status(url: str, address: str, deadline: float, is_own_host: bool) -> int:
    """Request `url` from `address`, whatever its host name resolves to.

    http.client applies its timeout to each read, so a server that sends one byte a second would never time out.
    """
    parts = urlsplit(url)
    host, is_tls = parts.hostname or "", parts.scheme == "https"
    target = _LOOPBACK_HOSTS.get(host, address) if is_own_host else address
    port = parts.port or (443 if is_tls else 80)
    with ExitStack() as stack:
        try:
            connection = stack.enter_context(_connect(target, port, deadline, is_own_host))
        except ConnectionRefusedError:
            if not (is_own_host and host == "localhost"):
                raise
            connection = stack.enter_context(_connect("::1", port, deadline, is_own_host))
        if is_tls:
            connection.settimeout(_get_remaining_time(deadline))
            connection = stack.enter_context(_start_tls(connection, host))
        path = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), safe="%/?:@!$&'()*+,;=[]")
        authority = parts.netloc.rpartition("@")[2]
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: {authority}\r\nConnection: close\r\n\r\n".encode())
        return _read_status(connection, deadline)


def _start_tls(connection: socket.socket, host: str) -> socket.socket:
    # Imported here because it adds 4 MB to an agent that has no HTTPS check.
    import ssl

    # An expired certificate must not fail every member at once, so it is not verified.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context.wrap_socket(connection, server_hostname=host)


def _read_status(connection: socket.socket, deadline: float) -> int:
    response = b""
    while len(response) < _MAX_RESPONSE_BYTES:
        connection.settimeout(_get_remaining_time(deadline))
        if not (chunk := connection.recv(_MAX_RESPONSE_BYTES)):
            break
        response += chunk
        while interim := _INTERIM_RESPONSE.match(response):
            response = response[interim.end() :]
        if b"\n" in response and (match := _STATUS_LINE.match(response)):
            return int(match[1])
    raise OSError("no HTTP status line")
