"""The interface between the daemon and a cloud."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from ..events import Event, Intent

# Queues an event for the group with the given name.
Post = Callable[[str, Event], None]


class Driver(Protocol):
    """Makes the cloud follow each group's intent, in threads of its own, and posts DriverReported on each change."""

    def start(self) -> None: ...

    def set_intent(self, name: str, intent: Intent) -> None:
        """Never blocks. Once it returns, no write starts that the new intent forbids."""

    def retry_now(self) -> None:
        """An operator is waiting, so skip any back-off."""

    def is_responsive(self, now: float) -> bool: ...
