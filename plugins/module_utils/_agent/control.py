"""The socket through which commands reach the daemon. Unlike a file, it works while /run is full."""

from __future__ import annotations

import json
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from . import paths
from .errors import AgentError

_REPLY_TIMEOUT = 5.0
# refresh: reread the flags, and have the driver retry now. cancel: end the current request.
Operation = Literal["trial", "take", "step-aside", "cancel", "refresh"]


class Message(NamedTuple):
    operation: Operation
    group_names: Sequence[str]
    timeout: float = 0.0


def send_message(message: Message) -> None:
    """Return when the published status reflects the message."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as client:
        client.bind("")
        client.settimeout(_REPLY_TIMEOUT)
        try:
            client.connect(str(paths.CONTROL_SOCKET))
            client.send(json.dumps(message).encode())
            client.recv(16)
        except (FileNotFoundError, ConnectionError, TimeoutError):
            raise AgentError(f"The agent does not respond. See: journalctl -u {paths.AGENT_UNIT}") from None


class ControlServer:
    def __init__(self) -> None:
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        paths.CONTROL_SOCKET.unlink(missing_ok=True)
        # Linux gives the socket's file this mode at creation, so only root can ever connect.
        os.fchmod(self.socket.fileno(), 0o600)
        self.socket.bind(str(paths.CONTROL_SOCKET))
        self.socket.setblocking(False)
        self._clients: list[bytes] = []

    def receive_messages(self) -> Iterator[Message]:
        with suppress(BlockingIOError):
            while True:
                data, client = self.socket.recvfrom(65536)
                self._clients.append(client)
                yield Message(*json.loads(data))

    def send_acknowledgements(self) -> None:
        while self._clients:
            with suppress(OSError):
                self.socket.sendto(b"ok", self._clients.pop())
