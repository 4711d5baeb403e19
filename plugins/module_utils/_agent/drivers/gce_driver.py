"""The GCE driver: runs the planner's jobs in threads. It starts, and reports the fault, without its libraries too."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Collection, Sequence

from ..config import GroupConfig
from ..events import Intent
from .base import Post
from .gce_planner import GcePlanner, Job, Outcome

MAX_WAIT = 5.0

log = logging.getLogger(__name__)


class GceDriver:
    def __init__(self, configs: Sequence[GroupConfig], post: Post, serving_names: Collection[str]) -> None:
        self._configs = {config.name: config for config in configs}
        self._post = post
        self._planner = GcePlanner(list(self._configs), serving_names)
        # Guards the planner, and is never held during I/O.
        self._condition = threading.Condition()
        self._iterated_at = time.monotonic()

    def start(self) -> None:
        threading.Thread(target=self._schedule_jobs, daemon=True).start()

    def set_intent(self, name: str, intent: Intent) -> None:
        with self._condition:
            for event in self._planner.set_intent(name, intent, time.monotonic()):
                self._post(name, event)
            self._condition.notify()

    def retry_now(self) -> None:
        with self._condition:
            self._planner.retry_now(time.monotonic())
            self._condition.notify()

    def is_responsive(self, now: float) -> bool:
        return now - self._iterated_at < 3 * MAX_WAIT

    def _schedule_jobs(self) -> None:
        with self._condition:
            while True:
                self._iterated_at = now = time.monotonic()
                for job in self._planner.start_due_jobs(now):
                    threading.Thread(target=self._run_job, args=(job,), daemon=True).start()
                self._condition.wait(min(self._planner.get_next_deadline() - now, MAX_WAIT))

    def _run_job(self, job: Job) -> None:
        def can_write(name: str) -> bool:
            with self._condition:
                return self._planner.can_write(name, job.terms[name])

        def report(name: str, outcome: Outcome) -> None:
            with self._condition:
                for event in self._planner.finish_job(job, name, outcome, time.monotonic()):
                    self._post(name, event)
                self._condition.notify()

        try:
            from .gce_api import JobRunner

            JobRunner(job, can_write, report).run([self._configs[name] for name in job.terms])
        except Exception as error:  # A missing library or a bug must make this member hand over, not crash.
            log.debug("The %s job failed.", job.kind, exc_info=True)
            message = f"the GCE driver does not work ({type(error).__name__}: {error}); run the role again"
            for name in job.terms:
                report(name, Outcome("failed", message))
