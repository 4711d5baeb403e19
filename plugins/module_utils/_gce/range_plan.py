"""Plans a subnetwork's secondary ranges."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._core.errors import TaskError, add_error_context
from .._core.plan import Change, Json, Plan
from .fingerprinted_list import ListEdit, ListUpdate, schedule_updates
from .instances import AddressAssignment
from .list_options import parse_mappings
from .networks import parse_ipv4_network, parse_network_or_mask
from .range_allocator import AUTO_MODE_RANGE, MAX_RANGES, PREFIX_LENGTHS, AddressAllocator
from .resource_paths import parse_resource_name
from .subnetworks import Subnetwork

with suppress(ImportError):
    import netaddr


class DesiredRange(NamedTuple):
    name: str
    # Either a CIDR, or a prefix length and a pool. A range to remove needs neither.
    cidr: netaddr.IPNetwork | None = None
    prefix_length: int = 0
    pool: netaddr.IPNetwork | None = None

    def matches(self, cidr: netaddr.IPNetwork) -> bool:
        is_in_pool = self.pool is None or cidr in self.pool
        return self.cidr in (None, cidr) and self.prefix_length in (0, cidr.prefixlen) and is_in_pool

    def __str__(self) -> str:
        if self.cidr is not None:
            return str(self.cidr)
        return f"a /{self.prefix_length}" + ("" if self.pool is None else f" in {self.pool}")


@dataclass(frozen=True)
class RangeSpec:
    ranges: Sequence[DesiredRange]
    present: bool
    exclusive: bool
    replace: bool


@dataclass(frozen=True)
class RangeState:
    subnetwork: Subnetwork
    # Read only if there is a range to remove: the aliases in those ranges.
    users: Sequence[AddressAssignment] = ()
    # Read only if there is a range to add. The subnetworks are those of the network and of its peers.
    is_auto_mode: bool = False
    other_subnetworks: Sequence[Subnetwork] = ()


def parse_ranges(items: Sequence[Any], pool: str | None, present: bool) -> list[DesiredRange]:
    ranges: dict[str, DesiredRange] = {}
    for item in parse_mappings("ranges", items, ("name", "cidr", "pool"), MAX_RANGES):
        name = parse_resource_name("range name", item["name"])
        with add_error_context(f"Range {name}"):
            desired = _parse_range(name, item.get("cidr"), item.get("pool") or pool, present)
        if ranges.setdefault(name, desired) != desired:
            raise TaskError(f"Range {name} is listed twice, with different blocks; keep one.")
    return list(ranges.values())


def _parse_range(name: str, text: object, pool: object, present: bool) -> DesiredRange:
    if text is None:
        if present:
            raise TaskError("cidr is missing; give a block such as 10.4.0.0/20, or a mask such as /20 with a pool.")
        return DesiredRange(name)
    cidr, length = parse_network_or_mask(text)
    if length not in PREFIX_LENGTHS:
        raise TaskError(f"a secondary range cannot be a /{length}; use /{PREFIX_LENGTHS[0]} to /{PREFIX_LENGTHS[-1]}.")
    if cidr is not None or not (pool or present):
        return DesiredRange(name, cidr, length)
    if not pool:
        raise TaskError(f"the mask /{length} needs a pool to allocate from; set pool, for example to 10.0.0.0/9.")
    return DesiredRange(name, None, length, parse_ipv4_network(pool))


def format_range_resource(name: str) -> str:
    return f"range {name}"


def compute_difference(spec: RangeSpec, subnetwork: Subnetwork) -> tuple[list[str], list[DesiredRange]]:
    """Return the names of the ranges to remove, and the ranges to add."""
    current = subnetwork.secondary_ranges
    differing = [
        desired for desired in spec.ranges if desired.name in current and not desired.matches(current[desired.name])
    ]
    if differing and not (spec.present and spec.replace):
        name = differing[0].name
        remedy = "set replace to remove it and add it again" if spec.present else "correct cidr or omit it"
        raise TaskError(
            f"Range {name} of {subnetwork.path.name} is {current[name]}, not {differing[0]}; {remedy}.",
            resource=format_range_resource(name),
        )
    desired_names = {desired.name for desired in spec.ranges}
    if not spec.present:
        return [name for name in current if name in desired_names], []
    replaced_names = {desired.name for desired in differing}
    return (
        [name for name in current if name in replaced_names or (spec.exclusive and name not in desired_names)],
        [desired for desired in spec.ranges if desired.name in replaced_names or desired.name not in current],
    )


def plan_ranges(spec: RangeSpec, state: RangeState) -> Plan:
    subnetwork = state.subnetwork
    removed_names, added = compute_difference(spec, subnetwork)
    retained = {name: cidr for name, cidr in subnetwork.secondary_ranges.items() if name not in removed_names}
    if (total := len(retained) + len(added)) > MAX_RANGES:
        raise TaskError(
            f"{subnetwork.path.name} would have {total} ranges, but the limit is {MAX_RANGES}; remove some."
        )
    new = _allocate_ranges(added, AddressAllocator(_iter_allocated_ranges(state, removed_names))) if added else {}
    removals = [
        build_range_edit(subnetwork, subnetwork.range_entries[name], is_addition=False) for name in removed_names
    ]
    additions = [
        build_range_edit(subnetwork, {"rangeName": name, "ipCidrRange": str(cidr)}, is_addition=True)
        for name, cidr in new.items()
    ]
    steps, deferred_changes = schedule_updates([ListUpdate(subnetwork.range_list, removals, additions)])
    users = {user.nic.get_range_name(user.cidr): user for user in state.users}
    missing_prerequisites = [
        f"Range {name} is in use by {users[name]}; remove its aliases first." for name in removed_names if name in users
    ]
    ranges = {name: {"name": name, "cidr": str(cidr)} for name, cidr in sorted((retained | new).items())}
    return Plan({"ranges": ranges}, steps, deferred_changes, missing_prerequisites)


def build_range_edit(subnetwork: Subnetwork, entry: Json, *, is_addition: bool) -> ListEdit:
    path = subnetwork.path
    fields = {"cidr": str(netaddr.IPNetwork(entry["ipCidrRange"])), "subnetwork": path.name, "region": path.location}
    before, after = (None, fields) if is_addition else (fields, None)
    return ListEdit(entry, Change(format_range_resource(entry["rangeName"]), before, after, scope=path.project))


def _iter_allocated_ranges(state: RangeState, removed_names: Sequence[str]) -> Iterator[tuple[netaddr.IPNetwork, str]]:
    for subnetwork in (state.subnetwork, *state.other_subnetworks):
        for name, cidr in subnetwork.ranges.items():
            if subnetwork is not state.subnetwork or name not in removed_names:
                yield cidr, subnetwork.describe_range(name)
    if state.is_auto_mode:
        yield netaddr.IPNetwork(AUTO_MODE_RANGE), f"{AUTO_MODE_RANGE}, which an auto-mode network reserves"


def _allocate_ranges(ranges: Sequence[DesiredRange], allocator: AddressAllocator) -> dict[str, netaddr.IPNetwork]:
    cidrs = {desired.name: desired.cidr for desired in ranges if desired.cidr is not None}
    # Explicit CIDRs are allocated first, so that no mask takes one of them.
    for desired in sorted(ranges, key=lambda desired: desired.cidr is None):
        with add_error_context(f"Range {desired.name}"):
            if desired.pool is not None:
                cidrs[desired.name] = allocator.find_free_network(desired.pool, desired.prefix_length)
            allocator.allocate(cidrs[desired.name], desired.name)
    return cidrs
