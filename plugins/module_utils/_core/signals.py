"""Defers termination signals during a move, so that an address is never left without a holder."""

from __future__ import annotations

import os
import signal
from contextlib import suppress
from typing import Any

from .deadline import Deadline

# A remote module receives SIGHUP when its SSH connection closes.
TERMINATION_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Seconds that an interrupted move has to complete before it is rolled back.
INTERRUPTED_MOVE_TIMEOUT = 60

# An interrupted Ansible displays no results, and its workers have no stderr, so the action plugin replaces this.
stderr_descriptor = 2


class DeferredSignals:
    """Records termination signals from `defer` on, and raises the first again when the context exits."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._previous_handlers: dict[int, Any] = {}
        self.received: int | None = None

    def __enter__(self) -> DeferredSignals:
        return self

    def __exit__(self, *exception_info: object) -> None:
        for number, handler in self._previous_handlers.items():
            signal.signal(number, handler)
        if self.received:
            signal.raise_signal(self.received)

    def defer(self) -> None:
        # Only the main thread can set handlers.
        with suppress(ValueError):
            self._previous_handlers = {number: signal.signal(number, self._record) for number in TERMINATION_SIGNALS}

    def _record(self, number: int, _frame: object) -> None:
        if not self.received:
            self.received = number
            self._deadline.shorten(INTERRUPTED_MOVE_TIMEOUT)
            print_notice(f"Received {signal.Signals(number).name} during a move; completing it or rolling it back.")


def print_notice(text: str) -> None:
    with suppress(OSError):
        os.write(stderr_descriptor, f"cloudnet.failover: {text}\n".encode())
