"""Plans moves and swaps of addresses and ranges, with one assign request for each region."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from .._core.errors import TaskError
from .._core.plan import Change, Plan, Step
from .addresses import is_ipv6, is_private
from .api_requests import build_assign_request, build_rdns_request
from .model import Address, Linode, LinodeAddresses, PublicInterface, Range
from .rdns_names import get_custom_name
from .share_steps import build_share_change, build_share_step
from .validation import (
    check_can_receive,
    check_not_in_nat,
    check_not_shared,
    check_owner_stays_reachable,
    check_same_region,
)


@dataclass(frozen=True)
class AssignmentSpec:
    # Pairs of an address or range, and the id or label of its target Linode.
    targets: Sequence[tuple[str, str]]
    # The Linodes that share the addresses afterwards. If None, a shared address cannot move.
    shared_with: Sequence[str] | None = None
    missing_prerequisites: Sequence[str] = ()


@dataclass(frozen=True)
class Move:
    item: Address | Range
    target: Linode
    is_needed: bool
    # The address's reverse DNS before an interrupted move.
    journaled_rdns: str | None = None

    @property
    def rdns(self) -> str | None:
        return get_custom_name(self.item.address, self.item.rdns) if isinstance(self.item, Address) else None

    @property
    def rdns_to_restore(self) -> str | None:
        return (self.rdns or self.journaled_rdns) if self.is_needed or not self.rdns else None


@dataclass(frozen=True)
class AssignmentState:
    # By address, including those that are already assigned to their target.
    moves: Mapping[str, Move]
    # For the Linodes that gain or lose an address, and with `shared_with`, for every target.
    linode_addresses: Mapping[int, LinodeAddresses]
    public_interfaces: Mapping[int, PublicInterface]
    # The known sharers of each address of `moves`.
    sharers: Mapping[str, Collection[Linode]]
    shared_with: Sequence[Linode] | None


def is_move_needed(item: Address | Range, target: Linode, shared_with: Sequence[Linode] | None) -> bool:
    if isinstance(item, Address):
        return item.linode_id != target.id
    if item.linode_id is None and item.shared_with and shared_with is not None:
        # Linode may not name the owner of a shared range. Moving it on every run would interrupt its traffic each time.
        return not item.shared_with <= {target.id, *(linode.id for linode in shared_with)}
    return item.linode_id != target.id or item.is_unrouted


def plan_assignment(spec: AssignmentSpec, state: AssignmentState, initial_state: AssignmentState) -> Plan:
    """A move is complete once the address has the reverse DNS that it had in `initial_state`."""
    needed = {address: move for address, move in state.moves.items() if move.is_needed}
    _validate_moves(needed, state)
    moves_by_region = defaultdict(list)
    for move in needed.values():
        moves_by_region[move.target.region].append(move)
    steps = _plan_share_removals(needed.values(), state)
    for region, moves in moves_by_region.items():
        request = build_assign_request(region, {move.item.address: move.target.id for move in moves})
        steps.append(Step(request, [_build_change(move, state) for move in moves], sequence_key=region))
    steps += _plan_share_additions(state)
    steps += [
        Step(build_rdns_request(address, move.rdns_to_restore), [_build_change(move, initial_state)], address)
        for address, move in initial_state.moves.items()
        if move.rdns_to_restore and address not in needed and not state.moves[address].rdns
    ]
    results = [
        {"address": address, "linode_id": move.target.id, "label": move.target.label, "region": move.target.region}
        for address, move in state.moves.items()
    ]
    return Plan({"assignments": results}, steps, missing_prerequisites=spec.missing_prerequisites)


def _build_change(move: Move, state: AssignmentState) -> Change:
    if not move.is_needed:
        return Change(move.item.address, {"rdns": None}, {"rdns": move.rdns_to_restore})
    source = state.linode_addresses.get(move.item.linode_id or 0) if move.item.linode_id != move.target.id else None
    return Change(move.item.address, {"linode": source and source.linode.label}, {"linode": move.target.label})


def _plan_share_removals(moves: Collection[Move], state: AssignmentState) -> list[Step]:
    """A target may be serving its address, so it loses its share after the others, except for a range's owner."""
    shares = [(linode, move) for move in moves for linode in state.sharers[move.item.address]]
    target_ids = {move.target.id for move in moves}
    retained_ids = target_ids | {linode.id for linode in state.shared_with or ()}
    range_owners = {
        linode
        for linode, move in shares
        if isinstance(move.item, Range)
        if (linode.id == move.item.linode_id if move.item.linode_id else linode.id not in retained_ids)
    }
    shares.sort(key=lambda share: (share[0] in range_owners, share[0].id in target_ids, share[0].id))
    return _build_share_steps(shares, is_added=False)


def _plan_share_additions(state: AssignmentState) -> list[Step]:
    """A range is shared to its owner first. An IPv4 address needs no share on its owner."""
    owner_shares, other_shares = [], []
    for address, move in state.moves.items() if state.shared_with else ():
        current = () if move.is_needed else state.sharers[address]
        if isinstance(move.item, Range) and move.target not in current:
            owner_shares.append((move.target, move))
        other_shares += [(linode, move) for linode in state.shared_with or () if linode not in (move.target, *current)]
    for linode, move in other_shares:
        check_same_region(move.item, linode)
        check_not_in_nat(move.item)
    shared = {move.item.address for _linode, move in other_shares}
    for target in {move.target for _linode, move in other_shares}:
        public = list(filter(_is_public_ipv4, _list_final_addresses(state.linode_addresses[target.id], state.moves)))
        check_owner_stays_reachable(target.label, public, shared, "give it an additional address first")
    return _build_share_steps(owner_shares, is_added=True) + _build_share_steps(other_shares, is_added=True)


def _build_share_steps(shares: Iterable[tuple[Linode, Move]], *, is_added: bool) -> list[Step]:
    """Return one step for each Linode, in the sequence of its region's assign request."""
    changes = defaultdict(list)
    for linode, move in shares:
        changes[linode].append(build_share_change(move.item.address, linode, is_added=is_added))
    return [build_share_step(linode_changes, linode.region) for linode, linode_changes in changes.items()]


def _validate_moves(moves: Mapping[str, Move], state: AssignmentState) -> None:
    for address, move in moves.items():
        check_not_in_nat(move.item)
        if state.shared_with is None:
            check_not_shared(address, [linode.id for linode in state.sharers[address]])
        check_can_receive(move.item, move.target, state.public_interfaces)
    involved_ids = {linode_id for move in moves.values() for linode_id in (move.item.linode_id, move.target.id)}
    for linode_id, addresses in state.linode_addresses.items():
        if linode_id in involved_ids:
            _check_final_addresses(addresses.linode, _list_final_addresses(addresses, moves))


def _list_final_addresses(addresses: LinodeAddresses, moves: Mapping[str, Move]) -> list[str]:
    current = (*addresses.public, *addresses.private, *sorted(addresses.routed_ranges))
    received = [address for address, move in moves.items() if move.target.id == addresses.linode.id]
    return [address for address in current if address not in moves] + received


def _check_final_addresses(linode: Linode, addresses: Sequence[str]) -> None:
    if not any(map(_is_public_ipv4, addresses)):
        raise TaskError(
            f"{linode.label} would be left with no public IPv4 address; assign it another in the same task.",
            resource=linode.label,
        )
    for description, predicate in (("private address", is_private), ("IPv6 range", is_ipv6)):
        if len(matches := list(filter(predicate, addresses))) > 1:
            raise TaskError(
                f"{linode.label} would own {' and '.join(matches)}, but may have one {description}; "
                "move the other to another Linode in the same task.",
                resource=linode.label,
            )


def _is_public_ipv4(address: str) -> bool:
    return not is_ipv6(address) and not is_private(address)
