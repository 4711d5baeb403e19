"""Keeps requests within the rate limit that an API reports in its response headers."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .deadline import Deadline

# Reset times of one window differ by this much, because of rounding and latency.
SAME_WINDOW_SECONDS = 2


class Quota(NamedTuple):
    remaining: int
    seconds_to_reset: float


class RateLimiter:
    def __init__(self, api_name: str) -> None:
        self._api_name = api_name
        self._lock = threading.Lock()
        self._remaining = 0
        self._reset_at = -math.inf
        self._blocked_until = -math.inf
        self._in_flight = 0

    @contextmanager
    def acquire(self, deadline: Deadline) -> Iterator[None]:
        """Wait until one more request fits the quota."""
        while seconds := self._try_acquire():
            deadline.wait(seconds, f"{self._api_name}'s rate limit to reset in {math.ceil(seconds)} s")
        try:
            yield
        finally:
            with self._lock:
                self._in_flight -= 1

    def update_quota(self, quota: Quota) -> None:
        with self._lock:
            now = time.monotonic()
            # The server may not have counted the requests in flight.
            remaining = quota.remaining - self._in_flight
            reset_at = now + quota.seconds_to_reset
            is_same_window = now < self._reset_at and abs(reset_at - self._reset_at) <= SAME_WINDOW_SECONDS
            # Responses arrive out of order, so within one window the lowest count is the latest.
            self._remaining = min(remaining, self._remaining) if is_same_window else remaining
            self._reset_at = reset_at

    def block_for(self, seconds: float) -> None:
        """Delay every request, regardless of the quota that in-flight responses report."""
        with self._lock:
            self._blocked_until = max(self._blocked_until, time.monotonic() + seconds)

    def _try_acquire(self) -> float:
        """Reserve one request and return 0, or return the seconds to wait."""
        with self._lock:
            free_at = max(self._blocked_until, self._reset_at if self._remaining <= 0 else -math.inf)
            if (seconds := free_at - time.monotonic()) > 0:
                return seconds
            self._remaining -= 1
            self._in_flight += 1
            return 0
