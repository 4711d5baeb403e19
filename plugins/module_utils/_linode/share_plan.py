"""Plans IP sharing."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from .._core.errors import TaskError
from .._core.plan import Change, Plan, Step
from .addresses import sort_addresses
from .api_requests import build_assign_request
from .model import Address, Linode, LinodeAddresses, Range
from .share_steps import build_share_change, build_share_step
from .validation import (
    check_not_in_nat,
    check_owner_stays_reachable,
    check_same_region,
    find_named_range,
    get_routable_item,
)

# The addresses and ranges that are shared to each Linode, by Linode id.
Shares = dict[int, set[str]]


@dataclass(frozen=True)
class ShareSpec:
    linode_names: Sequence[str]
    ips: Collection[str]
    is_present: bool = True
    exclusive: bool = False
    force: bool = False
    missing_prerequisites: Sequence[str] = ()

    @property
    def can_remove(self) -> bool:
        return self.exclusive or not self.is_present


@dataclass(frozen=True)
class ShareState:
    # The Linodes that the task names.
    linodes: Sequence[Linode]
    # For those, and for the owners of the ranges that are not shared yet.
    linode_addresses: Mapping[int, LinodeAddresses]
    ranges: Mapping[str, Range]
    # The IPv4 addresses that need a new share.
    addresses: Mapping[str, Address]
    # All public addresses of those addresses' owners, by label. Empty with `force`.
    owner_public_addresses: Mapping[str, Sequence[str]]


def plan_share(spec: ShareSpec, state: ShareState) -> Plan:
    current = {linode_id: addresses.get_shares(state.ranges) for linode_id, addresses in state.linode_addresses.items()}
    desired = (_add_shares if spec.is_present else _remove_shares)(current, spec, state)
    steps: list[Step] = []
    deferred_changes: list[Change] = []
    for linode in (addresses.linode for addresses in state.linode_addresses.values()):
        ready_changes: list[Change] = []
        for address in sort_addresses(current[linode.id] ^ desired[linode.id]):
            change = build_share_change(address, linode, is_added=address in desired[linode.id])
            is_deferred = _should_defer(state.ranges.get(address), linode, desired)
            (deferred_changes if is_deferred else ready_changes).append(change)
        if ready_changes:
            steps.append(build_share_step(ready_changes, linode.label))
    results = [
        {"id": linode.id, "label": linode.label, "shared": sort_addresses(desired[linode.id])}
        for linode in state.linodes
    ]
    route_steps, route_errors = _plan_route_restore(spec, state)
    return Plan(
        {"linodes": results},
        steps + route_steps,
        deferred_changes,
        [*spec.missing_prerequisites, *route_errors],
        _list_warnings(spec, state, current),
    )


def _remove_shares(current: Shares, spec: ShareSpec, state: ShareState) -> Shares:
    removed = {item.address if (item := find_named_range(text, state.ranges)) else text for text in spec.ips}
    return {linode_id: shares - removed for linode_id, shares in current.items()}


def _add_shares(current: Shares, spec: ShareSpec, state: ShareState) -> Shares:
    desired = {linode_id: set(shares) for linode_id, shares in current.items()}
    if spec.exclusive:
        desired |= {linode.id: set() for linode in state.linodes}
    for linode in state.linodes:
        for text in spec.ips:
            if text in current[linode.id]:
                desired[linode.id].add(text)
            elif not state.linode_addresses[linode.id].is_owner_of(text):
                item = get_routable_item(text, state.addresses, state.ranges)
                check_same_region(item, linode)
                check_not_in_nat(item)
                desired[linode.id].add(item.address)
                if isinstance(item, Range) and not item.is_bgp:
                    desired[_get_owner_id(item, state)].add(item.address)
    shared = set().union(*desired.values())
    for label, public_addresses in state.owner_public_addresses.items():
        check_owner_stays_reachable(label, public_addresses, shared, "share an additional address, or set force=true")
    return desired


def _get_owner_id(item: Range, state: ShareState) -> int:
    if not item.linode_id:
        raise TaskError(_format_unrouted_error(item), resource=item.address)
    if item.linode_id not in state.linode_addresses:
        raise TaskError(
            f"The owner of {item.address} changed during the run; run the task again.", resource=item.address
        )
    return item.linode_id


def _should_defer(item: Range | None, linode: Linode, desired: Shares) -> bool:
    """A range is shared to its owner first, and removed from its owner last."""
    if item is None:
        return False
    is_owner = item.linode_id == linode.id
    if item.address in desired[linode.id]:
        return not item.is_bgp and not is_owner
    other_ids = item.shared_with & desired.keys() - {linode.id}
    return is_owner and any(item.address not in desired[other_id] for other_id in other_ids)


def _plan_route_restore(spec: ShareSpec, state: ShareState) -> tuple[list[Step], list[str]]:
    """Linode may leave a range without a route after its last share is removed. Assign such a range to its owner."""
    if not spec.can_remove:
        return [], []
    retained = {find_named_range(text, state.ranges) for text in spec.ips if spec.is_present}
    unrouted = [item for item in state.ranges.values() if item.is_unrouted and item not in retained]
    steps = [
        Step(
            build_assign_request(item.region, {item.address: owner.id}),
            [build_share_change(item.address, owner, is_added=False)],
        )
        for item in unrouted
        for owner in state.linodes
        if owner.id == item.linode_id
    ]
    return steps, [_format_unrouted_error(item) for item in unrouted if not item.linode_id]


def _format_unrouted_error(item: Range) -> str:
    return f"{item.address} is routed to no Linode, and its owner is not known; route it with linode_ip_assign."


def _list_warnings(spec: ShareSpec, state: ShareState, current: Shares) -> list[str]:
    """In linode.cloud, an empty list with state=absent removes every share."""
    labels = [linode.label for linode in state.linodes if current[linode.id]]
    if spec.is_present or spec.ips or spec.missing_prerequisites or not labels:
        return []
    return [
        f"ips is empty, so state=absent removes nothing and the shares of {', '.join(labels)} remain; "
        "to remove every share, set ips=[] and exclusive=true, and omit state."
    ]
