"""Runs health checks in threads. Groups whose checks are identical share one thread."""

from __future__ import annotations

import threading
import time
from collections import defaultdict
from collections.abc import Hashable, Sequence

from .config import GroupConfig
from .drivers.base import Post
from .events import CheckFinished
from .health_check import check_member

# Seconds beyond a check's interval and timeout after which a missing result counts as a failure.
_STALE_MARGIN = 1.0


class CheckRunner:
    def __init__(self, configs: Sequence[GroupConfig], post: Post) -> None:
        self.names = [config.name for config in configs]
        self._config = configs[0]
        self._post = post
        self._wakeup = threading.Event()
        check = self._config.check
        self._max_age = check.effective_interval + check.timeout + _STALE_MARGIN
        self._reported_at = time.monotonic()
        self._pass_count = 0

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def request_check(self) -> None:
        self._wakeup.set()

    def report_if_stale(self, now: float) -> None:
        """A command in uninterruptible sleep outlasts its timeout, and its last result must not stay in force."""
        if now - self._reported_at > self._max_age:
            self._reported_at += self._config.check.effective_interval
            self._pass_count = 0
            for name in self.names:
                self._post(name, CheckFinished("the check does not finish", now))

    def _run(self) -> None:
        check, is_requested = self._config.check, False
        interval = check.effective_interval
        while True:
            started_at = time.monotonic()
            event = CheckFinished(check_member(self._config), started_at)
            self._reported_at = time.monotonic()
            self._pass_count = 0 if event.error else self._pass_count + 1
            # Further passes would change nothing.
            if is_requested or self._pass_count <= check.rise:
                for name in self.names:
                    self._post(name, event)
            # Counting from the end of a check leaves a slow service time to recover before the next.
            if is_requested := self._wakeup.wait(interval):
                self._wakeup.clear()


def create_check_runners(configs: Sequence[GroupConfig], post: Post) -> list[CheckRunner]:
    groups: dict[Hashable, list[GroupConfig]] = defaultdict(list)
    for config in configs:
        check = config.check
        groups[check, config.check_addresses if check.port or check.url else ()].append(config)
    return [CheckRunner(members, post) for members in groups.values()]
