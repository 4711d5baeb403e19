"""The reconciler of gce_secondary_range."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from .._core.errors import ApiError, ConflictError
from .._core.parallel import run_concurrently
from .._core.parsing import check_not_exclusive_and_absent
from .._core.plan import Change, Json, Plan, Step
from .client import ComputeClient
from .fingerprinted_list import ListUpdate, schedule_updates
from .instances import AddressAssignment, search_assignments
from .range_plan import (
    RangeSpec,
    RangeState,
    build_range_edit,
    compute_difference,
    format_range_resource,
    parse_ranges,
    plan_ranges,
)
from .reconciler import ComputeReconciler
from .resource_paths import ResourcePath, parse_subnetwork_path
from .subnetworks import WITH_UTILIZATION, Subnetwork, get_subnetwork, get_vpc_network, list_subnetworks


class RangeReconciler(ComputeReconciler[RangeState]):
    def __init__(
        self,
        client: ComputeClient,
        *,
        subnetwork: str,
        region: str | None = None,
        name: str | None = None,
        cidr: str | None = None,
        ranges: Sequence[Any] | None = None,
        pool: str | None = None,
        state: str = "present",
        exclusive: bool = False,
        replace: bool = False,
    ) -> None:
        check_not_exclusive_and_absent(state, exclusive, "to remove every range, give ranges: [] instead")
        self.client = client
        self._path = parse_subnetwork_path(subnetwork, region, client.project)
        items = [{"name": name, "cidr": cidr}] if ranges is None else ranges
        self._spec = RangeSpec(parse_ranges(items, pool, state == "present"), state == "present", exclusive, replace)

    def read_once(self) -> RangeState:
        subnetwork = get_subnetwork(self.client, self._path)
        removed_names, added = compute_difference(self._spec, subnetwork)
        users = self._find_range_users(removed_names) if removed_names else []
        if not added:
            return RangeState(subnetwork, users)
        network, listed = run_concurrently(
            lambda: get_vpc_network(self.client, subnetwork.network_link),
            # The API also checks overlaps, so a region that is down need not fail the task.
            lambda: list(list_subnetworks(self.client, self._path.project, unreachable=set())),
        )
        others = [
            other for other in listed if other.network_link in network.connected_links and other.path != subnetwork.path
        ]
        return RangeState(subnetwork, users, network.is_auto_mode, others)

    def _find_range_users(self, names: Sequence[str]) -> list[AddressAssignment]:
        subnetwork = get_subnetwork(self.client, self._path, **WITH_UTILIZATION)
        used_names = {name for name, utilization in subnetwork.utilization.items() if utilization.allocated}
        cidrs = [cidr for name, cidr in subnetwork.secondary_ranges.items() if name in names and name in used_names]
        # The counters do not identify a user, and may be stale.
        return (
            search_assignments(self.client, self._path.project, [subnetwork.path], cidrs).assignments if cidrs else []
        )

    def plan(self, state: RangeState) -> Plan:
        return plan_ranges(self._spec, state)

    def write(self, step: Step) -> None:
        try:
            super().write(step)
        except ApiError as error:
            # A write to another subnetwork may have taken the allocated block, which no fingerprint detects.
            pooled = {format_range_resource(desired.name) for desired in self._spec.ranges if desired.pool is not None}
            is_allocation = any(change.after and change.resource in pooled for change in step.changes)
            if is_allocation and error.status == HTTPStatus.BAD_REQUEST:
                raise ConflictError(str(error)).with_fields_of(error) from None
            raise

    def build_rollback(self, initial_state: RangeState, changes: Sequence[Change]) -> list[RangeRollback]:
        """Restore removed ranges only if their removal was to be followed by an addition."""
        subnetwork = initial_state.subnetwork
        removed = {change.resource for change in changes if change.before}
        entries = [entry for name, entry in subnetwork.range_entries.items() if format_range_resource(name) in removed]
        _removed_names, added = compute_difference(self._spec, subnetwork)
        return [RangeRollback(self.client, self._path, entries)] if added and entries else []


@dataclass
class RangeRollback(ComputeReconciler[Subnetwork]):
    """Adds ranges exactly as they were read."""

    client: ComputeClient
    path: ResourcePath
    entries: Sequence[Json]

    def read_once(self) -> Subnetwork:
        return get_subnetwork(self.client, self.path)

    def plan(self, state: Subnetwork) -> Plan:
        missing = [entry for entry in self.entries if entry["rangeName"] not in state.range_entries]
        additions = [build_range_edit(state, entry, is_addition=True) for entry in missing]
        return Plan({}, *schedule_updates([ListUpdate(state.range_list, additions=additions)]))
