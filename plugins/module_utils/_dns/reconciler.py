"""The reconciler of every provider's record module."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from .._core.errors import TaskError
from .._core.parallel import map_concurrently
from .._core.plan import Change, Json, Plan, Step
from .._core.reconciler import Reconciler
from .backend import Backend
from .batches import count_added_records
from .desired import DesiredState, merge_specs
from .listing import invalidate_names, read_records, read_shared_records
from .messages import format_list, prefix_line, raise_errors
from .model import DesiredValue, NamePlan, Record, RecordSetSpec, Zone
from .options import parse_specs
from .planner import plan_zone
from .purge import Purge, parse_purge
from .record_types import HOST_TYPES, get_replaced_types
from .validation import find_line, iter_plan_errors, iter_unsupported_records, list_ttl_warnings
from .zones import map_zones


@dataclass
class ZoneState:
    backend: Backend[Any]
    zone: Zone
    records: list[Record]
    desired: DesiredState
    purge: Purge
    # The result of the task's first read, if this is a later one.
    initial_records: Sequence[Record] = ()

    @cached_property
    def name_plans(self) -> list[NamePlan]:
        return plan_zone(self.backend, self.zone, self.records, self.desired, self.purge, self.initial_records)

    @cached_property
    def changing_plans(self) -> list[NamePlan]:
        return [plan for plan in self.name_plans if plan.edits or plan.companion]

    def list_type_change_names(self) -> set[str]:
        """Return the names that change between addresses and a CNAME, even if the deletion is already applied."""
        types = {plan.name: {record.type for record in plan.records} for plan in self.changing_plans}
        return {
            record.name
            for record in self.initial_records or self.records
            if record.name in types and get_replaced_types(record.type) & types[record.name]
        }


def create_reconciler(backend: Backend[Any], params: Json) -> RecordReconciler:
    specs, warnings = parse_specs(backend, params)
    raise_errors(iter_unsupported_records(backend, specs))
    return RecordReconciler(backend, specs, parse_purge(params, specs, backend.default_zone_name), warnings)


class RecordReconciler(Reconciler[list[ZoneState]]):
    validate_before_apply = True

    def __init__(
        self, backend: Backend[Any], specs: Sequence[RecordSetSpec], purge: Purge, warnings: Sequence[str] = ()
    ) -> None:
        self.client = backend.client
        self._backend = backend
        self._specs = specs
        self._purge = purge
        self._warnings = warnings
        # Only the first read may: every later one follows a write or a conflict.
        self._may_share_listing = True
        self._initial_records: dict[str, list[Record]] = {}

    def lock(self) -> AbstractContextManager[object]:
        return self._backend.lock({spec.name for spec in self._specs})

    def read(self) -> list[ZoneState]:
        state = map_zones(self._backend, self._specs, self._read_zone)
        self._may_share_listing = False
        for zone_state in state:
            self._initial_records.setdefault(zone_state.zone.name, zone_state.records)
        return state

    def plan(self, state: list[ZoneState]) -> Plan:
        backend = self._backend
        changing = [(zone_state.zone, plan) for zone_state in state for plan in zone_state.changing_plans]
        raise_errors(error for zone, plan in changing for error in iter_plan_errors(backend, zone, plan))
        steps, deferred_changes = self._build_steps(state)
        warnings = [*self._warnings, *list_ttl_warnings(backend, (plan for _zone, plan in changing))]
        for zone_state in state:
            warnings += backend.list_warnings(zone_state.zone, zone_state.changing_plans)
        self._purge.check_count([record for _zone, plan in changing for record in plan.purged])
        missing_prerequisites = [
            prefix_line(find_line(plan), message)
            for zone, plan in changing
            for message in backend.list_missing_prerequisites(zone, plan)
        ]
        records = [
            backend.format_record(zone_state.zone, record)
            for zone_state in state
            for plan in zone_state.name_plans
            for record in plan.records
            if record.value.type in zone_state.desired.get(plan.name, ()) and not record.is_opaque
        ]
        return Plan({"records": records}, steps, deferred_changes, missing_prerequisites, warnings)

    def validate_plan(self, state: list[ZoneState], plan: Plan) -> str | None:
        def check_record_quota(zone_state: ZoneState) -> str | None:
            added_count = count_added_records(edit for plan in zone_state.changing_plans for edit in plan.all_edits)
            return self._backend.check_record_quota(zone_state.zone, added_count) if added_count > 0 else None

        return next(filter(None, map_concurrently(check_record_quota, state)), None)

    def write(self, step: Step) -> Any:
        invalidate_names(_get_name(change.resource) for change in step.changes)
        try:
            return self._backend.write(step)
        except TaskError as error:
            if error.status and (lines := self._find_lines(step, error)):
                # Modified in place, because the runner decides by the error's class.
                error.args = (f"line{'s' * (len(lines) > 1)} {format_list(map(str, lines))}: {error}",)
            raise

    def get_resources(self, plan: Plan, responses: Sequence[Any]) -> Json | None:
        return plan.resources if self._backend.confirm_responses(plan, responses) else None

    def build_rollback(self, initial_state: list[ZoneState], changes: Sequence[Change]) -> list[Reconciler[Any]]:
        """Without transactions, replacing addresses with a CNAME or the reverse can fail after the deletion."""
        if self._backend.capabilities.has_transactions:
            return []
        names = {_get_name(change.resource) for change in changes if change.action == "delete"}
        specs = [
            _build_restore_spec(zone_state.zone, edit.record)
            for zone_state in initial_state
            for plan in zone_state.changing_plans
            if plan.name in names
            for edit in plan.edits
            if not edit.after and any(record.type in get_replaced_types(edit.record.type) for record in plan.records)
        ]
        return [_TypeChangeRollback(self._backend, specs, Purge())] if specs else []

    def _read_zone(self, zone: Zone, specs: Sequence[RecordSetSpec]) -> ZoneState:
        backend = self._backend
        desired = merge_specs(specs, backend.capabilities)
        names = None if zone.name in self._purge.zones else desired.keys()
        shared_records = read_shared_records(backend, zone, names) if self._may_share_listing else None
        state = None if shared_records is None else ZoneState(backend, zone, shared_records, desired, self._purge)
        if state is None or _needs_fresh_read(state):
            initial_records = self._initial_records.get(zone.name, ())
            state = ZoneState(backend, zone, read_records(backend, zone, names), desired, self._purge, initial_records)
        # Records inside the zone prove that its id is right, so a run without changes needs no confirmation.
        needs_confirmation = zone == backend.pinned_zone and (not state.records or state.changing_plans)
        if needs_confirmation and (confirmed_zone := backend.confirm_zone(zone)) != zone:
            return replace(state, zone=confirmed_zone)
        return state

    def _build_steps(self, state: list[ZoneState]) -> tuple[list[Step], list[Change]]:
        """Return the steps, and the changes that are deferred until all type changes are complete.

        Without transactions, a name has no record during its type change, and a retry would wait for all other steps.
        """
        backend = self._backend
        has_gaps = not backend.capabilities.has_transactions
        first_names = {name for zone_state in state if has_gaps for name in zone_state.list_type_change_names()}
        steps, deferred_changes = [], []
        for zone_state in state:
            plans = zone_state.changing_plans
            if first_names:
                others = backend.build_steps(zone_state.zone, [plan for plan in plans if plan.name not in first_names])
                deferred_changes += [change for step in others for change in step.changes]
                plans = [plan for plan in plans if plan.name in first_names]
            steps += backend.build_steps(zone_state.zone, plans)
        return steps, deferred_changes

    def _find_lines(self, step: Step, error: TaskError) -> list[int]:
        """Return the zone file lines of the rejected record, or of all records in `step` if the API names none."""
        resources = [error.resource] if error.resource else [change.resource for change in step.changes]
        selected = {tuple(resource.split()[:2]) for resource in resources}
        return [
            spec.line
            for spec in self._specs
            if spec.line and ((spec.name, spec.type) in selected or (spec.name,) in selected)
        ]


class _TypeChangeRollback(RecordReconciler):
    """Restores deleted records, except for names that already have a record of the new type."""

    def lock(self) -> AbstractContextManager[object]:
        """The task that is rolled back still holds its lock."""
        return nullcontext()

    def _read_zone(self, zone: Zone, specs: Sequence[RecordSetSpec]) -> ZoneState:
        records = read_records(self._backend, zone, {spec.name for spec in specs})
        deleted_types = {(spec.name, spec.type) for spec in specs}
        replaced_names = {
            record.name
            for record in records
            if record.type in HOST_TYPES and (record.name, record.type) not in deleted_types
        }
        remaining = [spec for spec in specs if spec.name not in replaced_names]
        return ZoneState(self._backend, zone, records, merge_specs(remaining, self._backend.capabilities), self._purge)


def _needs_fresh_read(state: ZoneState) -> bool:
    """Return whether the API would accept one of the edits even if the shared listing is stale."""
    capabilities = state.backend.capabilities
    edits = (edit for plan in state.changing_plans for edit in plan.all_edits)
    return any(
        not capabilities.has_compare_and_swap if edit.before else capabilities.accepts_duplicates for edit in edits
    )


def _build_restore_spec(zone: Zone, record: Record) -> RecordSetSpec:
    desired = DesiredValue(record.value, {"ttl": record.ttl, "owner": record.owner, "switched": record.is_switched})
    return RecordSetSpec("rollback", zone.name, record.name, record.type, True, False, [desired])


def _get_name(resource: str) -> str:
    return resource.partition(" ")[0]
