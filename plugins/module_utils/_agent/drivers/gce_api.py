"""Runs the GCE driver's jobs with the modules' reconcilers and the VM's own account."""

from __future__ import annotations

import logging
import os
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from ..._core.deadline import Deadline
from ..._core.errors import RequestNotSentError, TaskError, UnknownOutcomeError
from ..._core.parallel import map_concurrently
from ..._core.plan import Change, Plan, Request, Step
from ..._core.reconciler import Reconciler
from ..._core.runner import run
from ..._gce.alias_reconciler import AliasReconciler
from ..._gce.client import API_URL, ComputeClient
from ..._gce.external_ip import ExternalIpReconciler
from ..._gce.forwarding_rule_reconciler import ForwardingRuleReconciler
from ..._gce.rdns import UPDATE_ACTION
from ..._gce.reconciler import ComputeReconciler
from ..config import GroupConfig
from ..health_check import is_service_reachable
from .gce_account import get_machine_account
from .gce_planner import Job, Outcome

# All in seconds.
REQUEST_TIMEOUT = 3.0
READ_TIMEOUT = 2.5
# Without a successful write in this time, the master hands over.
ACQUIRE_TIMEOUT = 30.0
# After a successful write. Google documents up to a minute until a removed alias is free.
MOVE_TIMEOUT = 90.0
# How long an alias that is still in use may delay the other groups of its batch.
BATCH_RELEASE_TIMEOUT = 2.0
PTR_RETRY_INTERVAL = 300.0
# A rejected move is repeated this soon, and only during this period, before the master hands over.
RETRY_DELAY, RETRY_PERIOD = 0.3, 10.0

MAX_ATTEMPTS = 4

log = logging.getLogger(__name__)
# Maps an instance and the groups of a reconciler to the time of the last attempt to set their PTR.
_ptr_attempt_times: dict[Hashable, float] = {}


class _MixedHoldersError(TaskError):
    def __init__(self, batches: Sequence[Sequence[GroupConfig]]) -> None:
        super().__init__("The addresses of the batch have different holders.")
        self.batches = batches


class _Takeover(Reconciler[Any]):
    """Either the move or the PTR of a reconciler's plan. It has no rollback, because the old holder has failed."""

    def __init__(self, reconciler: ComputeReconciler[Any], configs: Sequence[GroupConfig], is_ptr: bool) -> None:
        self.client = reconciler.client
        self._reconciler, self._configs, self._is_ptr = reconciler, configs, is_ptr

    def read(self) -> Any:
        return self._reconciler.read()

    def plan(self, state: Any) -> Plan:
        plan = self._reconciler.plan(state)
        move = _remove_ptr_steps(plan)
        if self._is_ptr:
            return Plan({}) if move.changes else plan
        # Otherwise one failed removal would leave the aliases of the other holders unassigned.
        batches = defaultdict(list)
        for config in self._configs:
            if changes := _list_changes(config, move):
                batches[frozenset(repr(change.before) for change in changes if not change.after)].append(config)
        if len(batches) > 1:
            unchanged = [config for config in self._configs if not _list_changes(config, move)]
            raise _MixedHoldersError([*batches.values(), *([unchanged] if unchanged else [])])
        return move

    def write(self, step: Step) -> None:
        self._reconciler.write(step)
        self.client.deadline.extend(MOVE_TIMEOUT)
        for change in step.changes:
            verb, location = ("set on", change.after) if change.after else ("removed from", change.before)
            log.info("%s: %s %s", change.resource, verb, (location or {}).get("instance", "this instance"))


def _remove_ptr_steps(plan: Plan) -> Plan:
    return replace(plan, steps=[step for step in plan.steps if step.request.path[-1] != UPDATE_ACTION])


def _is_about(config: GroupConfig, resource: str | None) -> bool:
    return (resource or "").rpartition(" ")[2].removesuffix("/32") in config.address_list


def _list_changes(config: GroupConfig, plan: Plan) -> list[Change]:
    return [change for change in plan.changes if _is_about(config, change.resource)]


class JobRunner:
    def __init__(self, job: Job, can_write: Callable[[str], bool], report: Callable[[str, Outcome], None]) -> None:
        """Both callbacks take a group's name. `report` is called once for each group."""
        self._job, self._can_write, self._report = job, can_write, report
        self._started_at = time.monotonic()

    def run(self, configs: Sequence[GroupConfig]) -> None:
        # Groups of internal aliases or of forwarding rules share API calls. An interface has one external address.
        batches: dict[Hashable, list[GroupConfig]] = defaultdict(list)
        for config in configs:
            is_forwarded = config.gce and config.gce.method == "forwarding_rule"
            is_separate = not is_forwarded and any(entry.kind == "external" for entry in config.addresses)
            batches[config.name if is_separate else config.gce].append(config)
        handlers = {
            "probe": self._probe_groups,
            "verify": self._verify_groups,
            "acquire": self._acquire_groups,
            "reclaim": self._check_and_acquire_groups,
        }
        map_concurrently(handlers[self._job.kind], batches.values())

    def _build_reconcilers(self, configs: Sequence[GroupConfig], timeout: float) -> list[ComputeReconciler[Any]]:
        if not (gce := configs[0].gce):
            raise TaskError(f"{configs[0].name} has no GCE settings.")
        instance_path = ("projects", gce.project, "zones", gce.zone, "instances", gce.instance)

        def check_can_write(request: Request) -> None:
            is_own_instance = request.path[: len(instance_path)] == instance_path
            if not is_own_instance and self._job.needs_connectivity_check(time.monotonic()):
                client.get(*instance_path)
                time.sleep(2 * configs[0].advert_interval)
            if not all(self._can_write(config.name) for config in configs):
                raise TaskError("This member is no longer master.")

        client = ComputeClient(
            Deadline(timeout),
            project=gce.project,
            account=get_machine_account(),
            api_url=os.environ.get("GCE_API_URL", API_URL),
            request_timeout=REQUEST_TIMEOUT,
            before_write=check_can_write,
        )
        if len(configs) > 1:
            client.release_timeout = BATCH_RELEASE_TIMEOUT
        target: dict[str, Any] = {"instance": gce.instance, "zone": gce.zone, "interface": gce.interface, "move": True}
        entries = [entry for config in configs for entry in config.addresses]
        if gce.method == "forwarding_rule":
            return [ForwardingRuleReconciler(client, addresses=[entry.address for entry in entries], **target)]
        reconcilers: list[ComputeReconciler[Any]] = [
            ExternalIpReconciler(client, address=entry.address, rdns=entry.ptr_name, **target)
            for entry in entries
            if entry.kind == "external"
        ]
        aliases = [entry.address for entry in entries if entry.kind != "external"]
        return [*reconcilers, AliasReconciler(client, aliases=aliases, **target)] if aliases else reconcilers

    def _report_all(self, configs: Sequence[GroupConfig], outcome: Outcome) -> None:
        for config in configs:
            self._report(config.name, outcome)

    def _handle_read_error(
        self, configs: Sequence[GroupConfig], error: TaskError, retry: Callable[[Sequence[GroupConfig]], None]
    ) -> None:
        """An error of the API concerns the whole batch. An error of the plan may concern only one group."""
        if len(configs) == 1 or error.status or isinstance(error, (RequestNotSentError, UnknownOutcomeError)):
            self._report_all(configs, Outcome("failed", str(error)))
        else:
            map_concurrently(retry, [configs[: len(configs) // 2], configs[len(configs) // 2 :]])

    def _check_takeover(self, configs: Sequence[GroupConfig]) -> None:
        """Raise TaskError if the reads show that attaching would fail. Writes nothing."""
        for reconciler in self._build_reconcilers(configs, READ_TIMEOUT):
            state = reconciler.read()
            if missing := reconciler.plan(state).missing_prerequisites:
                raise TaskError(missing[0])
            reconciler.check_permissions(state)

    def _probe_groups(self, configs: Sequence[GroupConfig]) -> None:
        try:
            self._check_takeover(configs)
        except TaskError as error:
            self._handle_read_error(configs, error, self._probe_groups)
        else:
            self._report_all(configs, Outcome("ok"))

    def _verify_groups(self, configs: Sequence[GroupConfig]) -> None:
        try:
            plans = [each.plan(each.read()) for each in self._build_reconcilers(configs, READ_TIMEOUT)]
        except TaskError as error:
            self._handle_read_error(configs, error, self._verify_groups)
            return
        moves = [_remove_ptr_steps(plan) for plan in plans]
        outcomes = map_concurrently(lambda config: _classify_holders(config, moves), configs)
        for config, outcome in zip(configs, outcomes, strict=True):
            self._report(config.name, outcome)
        # A host error or a live migration can reset the PTR.
        if any(plan.changes for plan in plans) and not any(move.changes for move in moves):
            last_attempt_at = _ptr_attempt_times.get((configs[0].gce, configs[0].name))
            if last_attempt_at is None or time.monotonic() > last_attempt_at + PTR_RETRY_INTERVAL:
                self._set_ptr(configs, self._build_reconcilers(configs, ACQUIRE_TIMEOUT))

    def _check_and_acquire_groups(self, configs: Sequence[GroupConfig]) -> None:
        """Unlike "acquire", this does not directly follow a probe."""
        try:
            self._check_takeover(configs)
        except TaskError as error:
            self._handle_read_error(configs, error, self._check_and_acquire_groups)
        else:
            self._acquire_groups(configs)

    def _acquire_groups(self, configs: Sequence[GroupConfig], attempt: int = 1) -> None:
        reconcilers = self._build_reconcilers(configs, ACQUIRE_TIMEOUT)
        try:
            errors = (run(_Takeover(reconciler, configs, is_ptr=False)).error for reconciler in reconcilers)
            error = next(filter(None, errors), None)
        except TaskError as exception:
            error = exception
        if error:
            self._handle_acquire_error(configs, error, attempt)
        else:
            self._report_all(configs, Outcome("ok"))
            self._set_ptr(configs, reconcilers)

    def _handle_acquire_error(self, configs: Sequence[GroupConfig], error: Exception, attempt: int) -> None:
        """Continue with the groups that the error does not concern, in as few batches as possible."""
        remaining = [config for config in configs if self._can_write(config.name)]
        self._report_all([config for config in configs if config not in remaining], Outcome("cancelled"))
        status, resource = (error.status, error.resource) if isinstance(error, TaskError) else (None, None)
        named = [config for config in remaining if _is_about(config, resource)]
        is_recent = time.monotonic() < self._started_at + RETRY_PERIOD
        batches: Sequence[Sequence[GroupConfig]]
        if len(remaining) < len(configs):
            batches = [remaining] if remaining else []
        elif isinstance(error, _MixedHoldersError):
            batches = error.batches
        elif named and len(configs) > 1:
            batches = [[config for config in configs if config not in named], named]
        elif status == HTTPStatus.BAD_REQUEST and attempt < MAX_ATTEMPTS and is_recent:
            # The API also answers 400 for some transient conditions.
            time.sleep(RETRY_DELAY)
            self._acquire_groups(configs, attempt + 1)
            return
        elif len(configs) > 1 and status in (None, HTTPStatus.BAD_REQUEST) and is_recent:
            batches = [[config] for config in configs]
        else:
            self._report_all(configs, Outcome("failed", str(error)))
            return
        map_concurrently(self._acquire_groups, batches)

    def _set_ptr(self, configs: Sequence[GroupConfig], reconcilers: Sequence[ComputeReconciler[Any]]) -> None:
        """Runs after the outcome has been reported, so it can neither delay nor fail a takeover."""
        _ptr_attempt_times[configs[0].gce, configs[0].name] = time.monotonic()
        for reconciler in reconcilers:
            if isinstance(reconciler, ExternalIpReconciler):
                with suppress(TaskError):
                    result = run(_Takeover(reconciler, configs, is_ptr=True))
                    for warning in [result.error] if result.error else result.final_warnings:
                        log.warning("%s", warning)


def _classify_holders(config: GroupConfig, moves: Sequence[Plan]) -> Outcome:
    changes = [change for move in moves for change in _list_changes(config, move)]
    if not changes:
        return Outcome("ok")
    held_elsewhere = {change.resource for change in changes if change.before}
    if any(change.resource not in held_elsewhere for change in changes):
        return Outcome("no_holder")
    address = min(held_elsewhere).rpartition(" ")[2].removesuffix("/32")
    return Outcome("live_holder" if is_service_reachable(config.check, address) else "silent_holder")
