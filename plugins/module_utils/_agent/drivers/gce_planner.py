"""Decides when the GCE driver probes, acquires and verifies each group, and what it reports. No I/O."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..events import AcquireFailed, DriverReported, Event, Intent, ProbeSucceeded

# All in seconds.
# An interface accepts one operation at a time, so groups that are won within this window are moved together.
BATCH_WINDOW = 0.3
STANDBY_PROBE_INTERVAL = 60.0
PROBE_RETRY_INTERVAL = 2.0
VERIFY_INTERVAL = 5.0
# For a while after a move, a write that the previous master had already sent can still take effect.
FAST_VERIFY_INTERVAL = 2.0
FAST_VERIFY_DURATION = 30.0
# A verification, and the timeouts with which it fails.
STALE_MASTER_TIMEOUT = 15.0
# In a partition, two masters take the address from each other, and each move is an outage. The delay is long and
# doubles while the other holder serves, and is short if it does not respond, because it may be dead.
LIVE_HOLDER_RECLAIM_DELAY = 10.0
MAX_RECLAIM_DELAY = 60.0
SILENT_HOLDER_RECLAIM_DELAY = 4.0
# After an isolation this long, another member can have taken over.
MAX_CONTACT_AGE = 2.0

JobKind = Literal["probe", "acquire", "reclaim", "verify"]


class Job(NamedTuple):
    kind: JobKind
    # Maps each group in the batch to its term.
    terms: dict[str, int]
    number: int
    # When a probe last showed that this member is connected.
    contact_at: float = -math.inf

    def needs_connectivity_check(self, now: float) -> bool:
        """If so, taking an address from another instance requires a successful read and then a pause for adverts.

        Otherwise a write that is retried just as a partition heals would precede the advert that demotes this member.
        """
        return now > self.contact_at + MAX_CONTACT_AGE


class Outcome(NamedTuple):
    # The last three are results of "verify": no instance has an address, or another instance has.
    status: Literal["ok", "failed", "cancelled", "no_holder", "live_holder", "silent_holder"]
    error: str | None = None


@dataclass
class _Group:
    serving: bool
    intent: Intent
    kind: JobKind = "probe"
    due_at: float = 0.0
    # The running job whose outcome counts, or 0.
    job_number: int = 0
    error: str | None = None
    tolerates_failure: bool = False
    acquired_at: float = -math.inf
    probed_at: float = -math.inf
    lost_at: float | None = None
    reclaim_count: int = 0


class GcePlanner:
    def __init__(self, names: Sequence[str], serving_names: Collection[str]) -> None:
        self._groups = {name: _Group(name in serving_names, Intent()) for name in names}
        self._job_count = 0

    def can_write(self, name: str, term: int) -> bool:
        """Asked before every attempt of every write."""
        intent = self._groups[name].intent
        return intent.mode == "acquire" and intent.term == term

    def set_intent(self, name: str, intent: Intent, now: float) -> list[Event]:
        group = self._groups[name]
        previous, group.intent = group.intent, intent
        is_master, was_master = intent.mode in ("acquire", "hold"), previous.mode in ("acquire", "hold")
        if is_master:
            if not (was_master and intent.term == previous.term):
                # Only a group that was adopted in a reload serves already.
                self._schedule(group, "verify" if group.serving else "acquire", now)
                group.lost_at, group.reclaim_count = None, 0
            return []
        if intent.mode == "probe" and (previous.mode, previous.term) != ("probe", intent.term):
            self._schedule(group, "probe", now)
        elif was_master:
            self._schedule(group, "probe", now + PROBE_RETRY_INTERVAL)
        if not (was_master or group.serving):
            return []
        group.serving, group.error = False, None
        return [_build_report(group)]

    def retry_now(self, now: float) -> None:
        for group in self._groups.values():
            if group.error:
                group.due_at = min(group.due_at, now)

    def start_due_jobs(self, now: float) -> list[Job]:
        jobs = []
        for kind, groups in self._list_waiting_groups().items():
            if now >= self._get_start_time(groups):
                self._job_count += 1
                batch = {name: group for name, group in groups.items() if group.due_at <= now + BATCH_WINDOW}
                for group in batch.values():
                    group.job_number = self._job_count
                terms = {name: group.intent.term for name, group in batch.items()}
                jobs.append(Job(kind, terms, self._job_count, min(group.probed_at for group in batch.values())))
        return jobs

    def get_next_deadline(self) -> float:
        return min(map(self._get_start_time, self._list_waiting_groups().values()), default=math.inf)

    def finish_job(self, job: Job, name: str, outcome: Outcome, now: float) -> list[Event]:
        group = self._groups[name]
        if group.job_number != job.number:
            return []
        if job.kind == "probe":
            return self._finish_probe(group, outcome, now)
        if job.kind == "verify":
            return self._finish_verification(group, outcome, now)
        if outcome.status == "ok":
            group.serving, group.error, group.acquired_at, group.lost_at = True, None, now, None
            self._schedule(group, "verify", now + FAST_VERIFY_INTERVAL)
            return [_build_report(group)]
        if outcome.status == "cancelled":
            self._schedule(group, job.kind, now)
            return []
        self._schedule(group, job.kind, now + PROBE_RETRY_INTERVAL)
        return [AcquireFailed(job.terms[name], outcome.error or "")]

    def _finish_probe(self, group: _Group, outcome: Outcome, now: float) -> list[Event]:
        is_awaited = group.intent.mode == "probe"
        self._schedule(group, "probe", now + (PROBE_RETRY_INTERVAL if outcome.error else STANDBY_PROBE_INTERVAL))
        # One failed background probe is no reason to alert anyone.
        is_tolerated = outcome.error and group.tolerates_failure and not is_awaited
        group.tolerates_failure = not outcome.error
        group.probed_at = -math.inf if outcome.error else now
        if is_tolerated:
            return []
        group.error = outcome.error
        return [_build_report(group), *([ProbeSucceeded(group.intent.term)] if is_awaited and not group.error else [])]

    def _finish_verification(self, group: _Group, outcome: Outcome, now: float) -> list[Event]:
        group.error = outcome.error
        if outcome.status == "ok":
            group.serving, group.lost_at = True, None
        elif outcome.status != "failed":
            group.serving = False
            group.lost_at = now if group.lost_at is None else group.lost_at
            if now >= group.lost_at + _get_reclaim_delay(outcome, group.reclaim_count):
                group.reclaim_count += 1
                self._schedule(group, "reclaim", now)
                return [_build_report(group)]
        is_stable = group.serving and not group.error and now > group.acquired_at + FAST_VERIFY_DURATION
        self._schedule(group, "verify", now + (VERIFY_INTERVAL if is_stable else FAST_VERIFY_INTERVAL))
        return [_build_report(group)]

    def _schedule(self, group: _Group, kind: JobKind, due_at: float) -> None:
        """Any running job is abandoned: its outcome is ignored, and it can write only while its term lasts."""
        group.kind, group.due_at, group.job_number = kind, due_at, 0

    def _list_waiting_groups(self) -> dict[JobKind, dict[str, _Group]]:
        waiting: dict[JobKind, dict[str, _Group]] = {}
        for name, group in self._groups.items():
            if not group.job_number and (group.intent.mode != "hold" or group.kind == "verify"):
                waiting.setdefault(group.kind, {})[name] = group
        return waiting

    def _get_start_time(self, groups: dict[str, _Group]) -> float:
        due_times = [group.due_at for group in groups.values()]
        window_end = min(due_times) + BATCH_WINDOW
        return min(max(due_times), window_end) if len(groups) == len(self._groups) else window_end


def _get_reclaim_delay(outcome: Outcome, reclaim_count: int) -> float:
    if outcome.status == "live_holder":
        return float(min(LIVE_HOLDER_RECLAIM_DELAY * 2 ** min(reclaim_count, 10), MAX_RECLAIM_DELAY))
    # With no holder, another master may be between the two writes of its move.
    return SILENT_HOLDER_RECLAIM_DELAY if outcome.status == "silent_holder" or reclaim_count else 0.0


def _build_report(group: _Group) -> DriverReported:
    # An API outage does not stop the traffic to the holder, so it is no reason to hand over.
    return DriverReported(group.serving, group.error, bool(group.error) and not group.serving, STALE_MASTER_TIMEOUT)
