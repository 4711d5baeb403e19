"""Posts a transition to the user's webhook. The URL is a secret, so no message contains it."""

from __future__ import annotations

import base64
import http.client
import json
import socket
import threading
import time
from contextlib import closing, suppress
from datetime import datetime, timezone
from urllib.parse import quote, unquote, urlsplit

from ..config import GroupConfig
from ..status import AGENT_VERSION, Transition

REQUEST_TIMEOUT = 5.0
RETRY_DELAYS = (1.0, 2.0, 4.0, 8.0, 16.0)
_RETRYABLE_CLIENT_STATUSES = (408, 429)


def post_transition(config: GroupConfig, transition: Transition) -> str | None:
    """Return why the last attempt failed, or None. Redirects are not followed."""
    body = json.dumps(_build_payload(config, transition)).encode()
    for delay in (0, *RETRY_DELAYS):
        time.sleep(delay)
        try:
            status = _send_request(config.webhook_url or "", body)
        except (OSError, ValueError, http.client.HTTPException) as exception:
            error = f"fails ({getattr(exception, 'strerror', None) or type(exception).__name__})"
            continue
        if 200 <= status < 300:
            return None
        error = f"answers HTTP {status}"
        if status < 500 and status not in _RETRYABLE_CLIENT_STATUSES:
            break
    return error


def _build_payload(config: GroupConfig, transition: Transition) -> dict[str, object]:
    member = next(name for name, address in config.members.items() if address == config.own_address)
    addresses = ", ".join(transition.addresses)
    return {
        "text": f"{member}: {transition.previous_state} -> {transition.state} for {addresses} ({transition.reason})",
        "member": member,
        "addresses": transition.addresses,
        "sync_group": config.sync_group,
        "state": transition.state,
        "previous_state": transition.previous_state,
        "reason": transition.reason,
        "time": datetime.fromtimestamp(transition.time, timezone.utc).isoformat(timespec="milliseconds"),
    }


def _send_request(url: str, body: bytes) -> int:
    """Return the HTTP status. The response body is never read."""
    parts = urlsplit(url)
    headers = {"Content-Type": "application/json", "User-Agent": f"cloudnet-failover/{AGENT_VERSION}"}
    if parts.username:
        credential = unquote(f"{parts.username}:{parts.password or ''}")
        headers["Authorization"] = f"Basic {base64.b64encode(credential.encode()).decode()}"
    target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), safe="%/?:@!$&'()*+,;=[]")
    connection_type = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    port = parts.port or connection_type.default_port
    with closing(connection_type(parts.hostname or "", port, timeout=REQUEST_TIMEOUT)) as connection:
        connection.connect()
        # The socket's timeout applies to each read, so it does not end a response that arrives slowly.
        timer = threading.Timer(REQUEST_TIMEOUT, _close_connection, [connection.sock])
        timer.daemon = True
        timer.start()
        try:
            connection.request("POST", target, body, headers)
            return connection.getresponse().status
        finally:
            timer.cancel()


def _close_connection(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
