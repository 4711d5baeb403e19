"""Wakes up a thread that waits in `select`."""

from __future__ import annotations

import socket
from contextlib import suppress


class Wakeup:
    def __init__(self) -> None:
        self.reader, self.writer = socket.socketpair()
        self.reader.setblocking(False)
        self.writer.setblocking(False)

    def notify(self) -> None:
        with suppress(BlockingIOError):
            self.writer.send(b"\0")


def drain_socket(source: socket.socket) -> None:
    """Discard what a non-blocking socket has received."""
    with suppress(OSError):
        while source.recv(65536):
            pass
