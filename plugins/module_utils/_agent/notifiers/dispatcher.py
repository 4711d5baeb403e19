"""Runs the notifiers in their own threads, so that one that hangs, fails or floods cannot delay an election."""

from __future__ import annotations

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ..config import GroupConfig
from ..status import AgentStatus, GroupStatus, Transition
from .command import run_notify_command
from .metrics import render_metrics, write_metrics

MAX_QUEUE_LENGTH = 64
# An unchanged status is written this often, to update the heartbeat.
METRICS_INTERVAL = 5.0
# A repeated error is counted each time, but logged only this often.
LOG_INTERVAL = 60.0

log = logging.getLogger(__name__)

# Returns why it failed, or None.
Job = Callable[[], "str | None"]


class _Worker:
    """Runs jobs in order. A full queue drops its oldest job, so the latest state is always delivered."""

    def __init__(self, max_length: int, record_error: Callable[[str], None]) -> None:
        self._jobs: deque[Job] = deque(maxlen=max_length)
        self._record_error = record_error
        self._condition = threading.Condition()
        self._is_busy = False
        threading.Thread(target=self._run, daemon=True).start()

    def submit(self, job: Job) -> bool:
        """Return whether an older job was dropped."""
        with self._condition:
            was_full = len(self._jobs) == self._jobs.maxlen
            self._jobs.append(job)
            self._condition.notify_all()
        return was_full

    def wait_until_idle(self, timeout: float) -> None:
        with self._condition:
            self._condition.wait_for(lambda: not (self._jobs or self._is_busy), timeout)

    def _run(self) -> None:
        while True:
            with self._condition:
                self._is_busy = False
                self._condition.notify_all()
                self._condition.wait_for(lambda: self._jobs)
                job, self._is_busy = self._jobs.popleft(), True
            try:
                error = job()
            except Exception as exception:
                # Its message can contain a secret, and an uncaught exception would stop the agent.
                error = f"fails ({type(exception).__name__})"
            if error:
                self._record_error(error)


class Dispatcher:
    """Each group has one queue for each notifier. Only `close` blocks."""

    def __init__(self, configs: Sequence[GroupConfig]) -> None:
        self._metrics_files = {config.name: Path(config.metrics_file) for config in configs if config.metrics_file}
        self._workers: dict[tuple[str, str], _Worker] = {}
        self._error_counts = dict.fromkeys(("command", "webhook", "metrics"), 0)
        self._muted_until: dict[tuple[str, str], float] = {}
        self._lock = threading.Lock()
        self._published_groups: tuple[GroupStatus, ...] = ()
        self._published_at = 0.0

    def notify(self, config: GroupConfig, transition: Transition) -> None:
        jobs = {"command": (config.notify_command, run_notify_command), "webhook": (config.webhook_url, _post)}
        for notifier, (setting, send) in jobs.items():
            if setting and self._get_worker(notifier, config.name).submit(partial(send, config, transition)):
                self._record_error(notifier, "has a full queue; the oldest notification was dropped")

    def publish(self, status: AgentStatus) -> None:
        now = time.monotonic()
        is_due = status.groups != self._published_groups or now >= self._published_at + METRICS_INTERVAL
        if self._metrics_files and is_due:
            self._published_groups, self._published_at = status.groups, now
            self._get_worker("metrics", max_length=1).submit(partial(self._write_metrics, status))

    def close(self, timeout: float) -> None:
        """Wait up to `timeout` seconds for the queued notifications."""
        deadline = time.monotonic() + timeout
        for worker in self._workers.values():
            worker.wait_until_idle(max(deadline - time.monotonic(), 0))

    def _get_worker(self, notifier: str, group_name: str = "", max_length: int = MAX_QUEUE_LENGTH) -> _Worker:
        if (notifier, group_name) not in self._workers:
            self._workers[notifier, group_name] = _Worker(max_length, partial(self._record_error, notifier))
        return self._workers[notifier, group_name]

    def _record_error(self, notifier: str, error: str) -> None:
        with self._lock:
            self._error_counts[notifier] += 1
            now = time.monotonic()
            if now < self._muted_until.get((notifier, error), 0):
                return
            self._muted_until[notifier, error] = now + LOG_INTERVAL
        log.warning("The %s notifier %s.", notifier, error)

    def _write_metrics(self, status: AgentStatus) -> str | None:
        errors = []
        for path in set(self._metrics_files.values()):
            groups = [group for group in status.groups if self._metrics_files.get(group.name) == path]
            errors.append(write_metrics(path, render_metrics(groups, status.version, self._error_counts)))
        return next(filter(None, errors), None)


def _post(config: GroupConfig, transition: Transition) -> str | None:
    # Imported here because http.client and ssl add 5 MB to an agent that has no webhook.
    from .webhook import post_transition

    return post_transition(config, transition)
