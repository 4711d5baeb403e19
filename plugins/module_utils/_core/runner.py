"""Runs a reconciler: check mode, `expect_plan`, replanning after retryable errors, and rollback."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from .errors import ResourceNotReadyError, RetryableWriteError, TaskError, UnknownOutcomeError
from .parallel import map_concurrently
from .plan import Change, Json, Plan, Step, compute_plan_id
from .reconciler import Reconciler

# Attempts of one identical write. ResourceNotReadyError does not count.
MAX_TRIES = 5
# Seconds for a rollback, even after `wait_timeout` has expired.
ROLLBACK_TIMEOUT = 90


@dataclass
class RunResult:
    plan: Plan
    resources: Json = field(default_factory=dict)
    # The changes that were applied, or in check mode would be.
    changes: list[Change] = field(default_factory=list)
    changed: bool = False
    error: Exception | None = None
    remaining: list[Change] = field(default_factory=list)
    # Sent and not rejected, but not confirmed by a later read.
    unconfirmed: list[Change] = field(default_factory=list)
    # True if a failed move was rolled back, or the error that the rollback ended with.
    rolled_back: bool | Exception = False
    # The warnings of the last plan of a successful run, which can report on its writes.
    final_warnings: Sequence[str] = ()


def run(
    reconciler: Reconciler[Any],
    *,
    check_mode: bool = False,
    expect_plan: str | None = None,
    before_move: Callable[[], None] | None = None,
) -> RunResult:
    if check_mode:
        return _Run(reconciler, expect_plan).check()
    with reconciler.lock():
        return _Run(reconciler, expect_plan).apply(before_move)


class _Run:
    def __init__(self, reconciler: Reconciler[Any], expect_plan: str | None) -> None:
        self._reconciler = reconciler
        self._deadline = reconciler.client.deadline
        self._expect_plan = expect_plan
        self._initial_state = reconciler.read()
        self._initial_plan = self._plan = reconciler.plan(self._initial_state)
        self._applied: dict[str, Change] = {}
        self._unconfirmed: dict[str, Change] = {}
        self._plan_is_current = True
        self._tries: Counter[str] = Counter()
        self._errors: list[Exception] = []

    def check(self) -> RunResult:
        plan = self._initial_plan
        if validation_error := self._get_plan_mismatch_error() or self._get_validation_error():
            return RunResult(plan, error=validation_error, remaining=plan.changes)
        return RunResult(plan, plan.resources, plan.changes, changed=bool(plan.changes))

    def apply(self, before_move: Callable[[], None] | None) -> RunResult:
        plan = self._initial_plan
        validation_error = (
            TaskError(plan.missing_prerequisites[0]) if plan.missing_prerequisites else self._get_plan_mismatch_error()
        )
        if not validation_error and len(plan.steps) > 1 and self._reconciler.validate_before_apply:
            validation_error = self._get_validation_error()
        if validation_error:
            return RunResult(plan, error=validation_error, remaining=plan.changes)
        if before_move and plan.changes and self._reconciler.is_move(self._initial_state, plan):
            before_move()
        try:
            return self._build_success(self._apply_until_converged())
        except Exception as error:  # Report applied writes even after a bug.
            return self._handle_error(error)

    def _get_plan_mismatch_error(self) -> TaskError | None:
        changes = self._initial_plan.changes
        if not changes or self._expect_plan is None or self._expect_plan == compute_plan_id(changes):
            return None
        return TaskError(
            f"The plan is now {compute_plan_id(changes)}, not the expected {self._expect_plan}, "
            "so nothing was written; review it with --check --diff and pass the new id."
        )

    def _get_validation_error(self) -> TaskError | None:
        # The task does not depend on these reads, so it must not fail with them.
        with suppress(TaskError):
            if self._initial_plan.steps and (
                reason := self._reconciler.validate_plan(self._initial_state, self._initial_plan)
            ):
                return TaskError(reason)
        return None

    def _apply_until_converged(self) -> Json:
        retry_counter = count(1)
        while (plan := self._plan).changes:
            responses = self._send(plan.steps)
            if self._errors:
                self._raise_or_wait(next(retry_counter))
            elif (
                not plan.deferred_changes and (resources := self._reconciler.get_resources(plan, responses)) is not None
            ):
                return resources
            self._refresh_plan()
            self._check_new_plan()
            if still_planned := [change for change in self._plan.changes if change.key in self._applied]:
                self._deadline.wait_with_backoff(
                    next(retry_counter), f"the change to {still_planned[0].resource} to take effect"
                )
                self._refresh_plan()
                self._check_new_plan()
        return plan.resources

    def _send(self, steps: Sequence[Step]) -> list[Any]:
        sequences = defaultdict(list)
        for index, step in enumerate(steps):
            sequences[step.sequence_key].append(index)
        responses: list[Any] = [None] * len(steps)
        self._errors = []

        def send_sequence(indexes: list[int]) -> None:
            try:
                for index in indexes:
                    if self._should_stop():
                        return
                    self._deadline.wait_reason = f"write {index + 1} of {len(steps)}"
                    responses[index] = self._write(steps[index])
            except Exception as error:
                self._errors.append(error)

        map_concurrently(send_sequence, sequences.values())
        return responses

    def _should_stop(self) -> bool:
        return any(not isinstance(error, RetryableWriteError) or not self._deadline.remaining for error in self._errors)

    def _write(self, step: Step) -> Any:
        changes = {change.key: change for change in step.changes}
        identity = repr((step.request, *changes))
        self._tries[identity] += 1
        is_last_try = self._tries[identity] >= MAX_TRIES
        resource = step.changes[0].resource
        if step.at_most_once and any(key in self._applied or key in self._unconfirmed for key in changes):
            unconfirmed_error = TaskError(
                f"The request for {resource} was sent but has no visible effect yet, and is not repeated because "
                "it may be billed twice; check the account, then run the task again."
            )
            raise (
                unconfirmed_error
                if is_last_try
                else ResourceNotReadyError(str(unconfirmed_error), f"{resource} to appear", initial_delay=1)
            )
        if self._tries[identity] > MAX_TRIES:
            raise TaskError(
                f"{resource} still differs from the desired state after {MAX_TRIES} accepted writes; "
                "check whether another client is modifying it.",
                resource=resource,
            )
        try:
            response = self._reconciler.write(step)
        except Exception as error:
            if isinstance(error, TaskError) and len(changes) == 1:
                error.resource = error.resource or resource
            if isinstance(error, UnknownOutcomeError) or not isinstance(error, TaskError):
                self._unconfirmed.update(changes)
                self._plan_is_current = False
            if isinstance(error, ResourceNotReadyError):
                self._tries[identity] -= 1
            elif isinstance(error, RetryableWriteError) and is_last_try:
                raise TaskError(str(error)).with_fields_of(error) from error
            raise
        self._applied.update(changes)
        self._plan_is_current = False
        return response

    def _raise_or_wait(self, attempt: int) -> None:
        """Raise the most severe error of the last writes, or back off if all are retryable."""
        error = min(self._errors, key=lambda error: (isinstance(error, RetryableWriteError), str(error)))
        if isinstance(error, ResourceNotReadyError):
            self._deadline.wait_with_backoff(attempt, error.wait_reason, error, error.initial_delay, error.max_delay)
        elif isinstance(error, RetryableWriteError):
            self._deadline.wait_with_backoff(attempt, "a write to succeed", error)
        else:
            raise error

    def _refresh_plan(self) -> None:
        others = {change.key for change in self._plan.changes} - self._unconfirmed.keys()
        self._plan = self._reconciler.plan(self._reconciler.read())
        self._plan_is_current = True
        # A write with no response was applied if its change is no longer needed, even with another value.
        needed = {(change.resource, change.action) for change in self._plan.changes if change.key not in others}
        for key, change in list(self._unconfirmed.items()):
            if (change.resource, change.action) not in needed:
                self._applied[key] = self._unconfirmed.pop(key)

    def _check_new_plan(self) -> None:
        if self._plan.missing_prerequisites:
            raise TaskError(self._plan.missing_prerequisites[0])
        if self._expect_plan is None:
            return
        approved = {change.key for change in self._initial_plan.changes}
        for change in self._plan.changes:
            if change.key not in approved:
                raise TaskError(
                    f"{change.resource} changed during the run and now needs a change outside the expected plan; "
                    "review the new plan with --check --diff."
                )

    def _build_success(self, resources: Json) -> RunResult:
        changes = self._list_applied_changes()
        return RunResult(self._initial_plan, resources, changes, bool(changes), final_warnings=self._plan.warnings)

    def _handle_error(self, error: Exception) -> RunResult:
        if self._unconfirmed:
            # Unconfirmed writes may have taken effect since the last read, which makes a rollback unnecessary.
            self._plan_is_current = False
            if self._reconciler.build_rollback(
                self._initial_state, [*self._applied.values(), *self._unconfirmed.values()]
            ):
                self._deadline.extend(ROLLBACK_TIMEOUT)
        self._refresh_if_possible()
        if self._plan_is_current and not self._plan.changes and not self._plan.missing_prerequisites:
            return self._build_success(self._plan.resources)
        changed = bool(self._applied or (self._unconfirmed and not self._plan_is_current))
        for change in self._plan.changes if self._plan_is_current else ():
            if change.key in self._applied:
                self._unconfirmed[change.key] = self._applied.pop(change.key)
        result = RunResult(self._initial_plan, changes=self._list_applied_changes(), changed=changed, error=error)
        result.unconfirmed = [change for key, change in self._unconfirmed.items() if key not in self._applied]
        result.remaining = [change for change in self._plan.changes if change.key not in self._applied]
        if (sent := result.changes + result.unconfirmed) and result.remaining:
            self._roll_back(result, sent)
        return result

    def _roll_back(self, result: RunResult, sent: Sequence[Change]) -> None:
        for reconciler in self._reconciler.build_rollback(self._initial_state, sent):
            self._deadline.extend(ROLLBACK_TIMEOUT)
            try:
                rollback = run(reconciler)
            except Exception as error:
                rollback = RunResult(Plan({}), error=error)
            result.changes += rollback.changes
            result.unconfirmed += rollback.unconfirmed
            result.changed |= rollback.changed
            if not isinstance(result.rolled_back, Exception):
                result.rolled_back = rollback.error or result.rolled_back or rollback.changed
        if result.rolled_back:
            self._plan_is_current = False
            self._refresh_if_possible()
            result.remaining = (self._plan if self._plan_is_current else self._initial_plan).changes

    def _refresh_if_possible(self) -> None:
        if not self._plan_is_current:
            # The error that ended the run is the one to report.
            with suppress(Exception):
                self._refresh_plan()

    def _list_applied_changes(self) -> list[Change]:
        """Return them in plan order, whichever sequence finished first."""
        planned = [change for change in self._initial_plan.changes if change.key in self._applied]
        planned_keys = {change.key for change in planned}
        return planned + [change for key, change in self._applied.items() if key not in planned_keys]
