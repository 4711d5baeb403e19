"""A task's deadline, and sleeps and backoff within it."""

from __future__ import annotations

import random
import time

from .errors import TaskError

INITIAL_RETRY_DELAY = 0.2
MAX_RETRY_DELAY = 5.0


class Deadline:
    def __init__(self, wait_timeout: float) -> None:
        self._wait_timeout = wait_timeout
        self._start = time.monotonic()
        self._expires_at = self._start + wait_timeout
        # Shown in the progress message of a long-running task.
        self.wait_reason = "the API to answer"

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def remaining(self) -> float:
        return max(self._expires_at - time.monotonic(), 0.0)

    def extend(self, seconds: float) -> None:
        self._expires_at = max(self._expires_at, time.monotonic() + seconds)

    def shorten(self, seconds: float) -> None:
        self._expires_at = min(self._expires_at, time.monotonic() + seconds)

    def wait(self, seconds: float, wait_reason: str, cause: TaskError | None = None) -> None:
        """Sleep, or fail at once if the deadline would pass first."""
        if seconds > self.remaining:
            message = f"Gave up waiting for {wait_reason} (wait_timeout is {self._wait_timeout:g} s)"
            message += f": {cause}" if cause else "; raise it, or run the task again later."
            raise TaskError(message).with_fields_of(cause)
        self.wait_reason = wait_reason
        time.sleep(seconds)

    def wait_with_backoff(
        self,
        attempt: int,
        wait_reason: str,
        cause: TaskError | None = None,
        initial_delay: float | None = None,
        max_delay: float | None = None,
    ) -> None:
        """Sleep with exponential backoff. Jitter desynchronizes concurrent writers."""
        ceiling = min((initial_delay or INITIAL_RETRY_DELAY) * 2 ** min(attempt - 1, 10), max_delay or MAX_RETRY_DELAY)
        delay = random.uniform(ceiling / 2, ceiling)
        # Shorten the last delay so that one more attempt fits before the deadline.
        self.wait(
            min(delay, max(self.remaining - INITIAL_RETRY_DELAY / 2, INITIAL_RETRY_DELAY / 2)), wait_reason, cause
        )
