"""The reconciler of linode_ip_assign."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from typing import Any

from .._core.errors import ApiError, TaskError, UnknownOutcomeError
from .._core.parallel import run_concurrently
from .._core.parsing import check_size, list_entries, list_unallocated_warnings
from .._core.plan import Change, Json, Plan, Step
from .addresses import is_ipv6
from .assignment_plan import AssignmentSpec, AssignmentState, Move, is_move_needed, plan_assignment
from .client import LinodeClient
from .model import Address, Linode, LinodeAddresses, Range, group_sharers_by_address
from .options import MAX_ADDRESSES, parse_addresses_and_ranges, parse_linode, parse_linodes
from .paths import ASSIGN
from .queries import (
    find_addresses,
    find_ranges,
    find_shared_error,
    get_linode_addresses,
    get_linodes,
    get_linodes_by_id,
    get_other_linode_addresses,
    get_public_interfaces,
    list_region_linodes,
)
from .rdns_journal import RdnsJournal
from .reconciler import LinodeReconciler
from .share_plan import ShareSpec
from .share_reconciler import ShareRollback
from .share_steps import add_share_request_body, get_sharer_id
from .validation import get_routable_item


def create_assignment_reconciler(client: LinodeClient, params: Json) -> AssignmentReconciler:
    targets: list[tuple[str, str]] = []
    for entry in list_entries(params, "assignments", "address", MAX_ADDRESSES):
        texts = parse_addresses_and_ranges("address", entry["address"])
        targets += [(text, parse_linode(entry["linode"])) for text in texts]
        check_size("assignments", len(targets), MAX_ADDRESSES)
    shared_with = None if params["shared_with"] is None else parse_linodes(params["shared_with"], "shared_with")
    return AssignmentReconciler(client, AssignmentSpec(targets, shared_with, list_unallocated_warnings(params)))


class AssignmentReconciler(LinodeReconciler[AssignmentState]):
    def __init__(self, client: LinodeClient, spec: AssignmentSpec) -> None:
        self.client = client
        self._spec = spec
        self._journal = RdnsJournal(client)
        # The result of each read.
        self._states: list[AssignmentState] = []
        self._linodes_by_id: dict[int, Linode] = {}

    @cached_property
    def _named_linodes(self) -> dict[str, Linode]:
        names = [*(name for _text, name in self._spec.targets), *(self._spec.shared_with or ())]
        return dict(zip(names, get_linodes(self.client, names), strict=True))

    @cached_property
    def _shared_with(self) -> list[Linode] | None:
        names = self._spec.shared_with
        return None if names is None else list(dict.fromkeys(self._named_linodes[name] for name in names))

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Lock the share lists that will be written. Afterwards, delete the journal entries of restored names."""
        is_sharing = self._spec.shared_with is not None
        with self.lock_linodes(linode.id for linode in self._named_linodes.values()) if is_sharing else nullcontext():
            yield
        for address, move in self._states[-1].moves.items():
            if move.rdns:
                self._journal.get_entry(address).delete()

    def read(self) -> AssignmentState:
        moves = self._read_moves()
        needed = [move for move in moves.values() if move.is_needed]
        targets = {move.target for move in (needed if self._shared_with is None else moves.values())}
        owner_ids = {move.item.linode_id for move in needed} - {target.id for target in targets}
        regions = [move.item.region for move in needed if isinstance(move.item, Address)]
        owners, region_linodes, interfaces = run_concurrently(
            lambda: get_linodes_by_id(self.client, owner_ids),
            # Unless shares must be removed, a large region is searched only by `validate_plan`.
            lambda: list_region_linodes(self.client, regions, skip_large_regions=self._shared_with is None),
            lambda: get_public_interfaces(self.client, [move.target for move in needed]),
        )
        involved = {linode.id: linode for linode in (*sorted(targets, key=lambda linode: linode.id), *owners)}
        others = {linode.id: linode for linode in (*region_linodes, *(self._shared_with or ()))}
        linode_addresses, other_addresses = run_concurrently(
            lambda: get_linode_addresses(self.client, involved.values()),
            lambda: get_other_linode_addresses(self.client, [others[key] for key in others.keys() - involved.keys()]),
        )
        self._linodes_by_id |= others | involved
        sharers = self._get_sharers(moves, [*linode_addresses.values(), *other_addresses])
        self._states.append(AssignmentState(moves, linode_addresses, interfaces, sharers, self._shared_with))
        return self._states[-1]

    def plan(self, state: AssignmentState) -> Plan:
        return plan_assignment(self._spec, state, self._states[0])

    def validate_plan(self, state: AssignmentState, plan: Plan) -> str | None:
        if state.shared_with is not None:
            return None
        items = [move.item for move in state.moves.values() if move.is_needed]
        return find_shared_error(self.client, [item for item in items if isinstance(item, Address)])

    def is_move(self, state: AssignmentState, plan: Plan) -> bool:
        return len(plan.changes) > 1 or any(move.rdns_to_restore for move in state.moves.values())

    def write(self, step: Step) -> Any:
        if sharer_id := get_sharer_id(step):
            return super().write(add_share_request_body(self.client, step, self._linodes_by_id[sharer_id]))
        for change in step.changes:
            if rdns := self._states[0].moves[change.resource].rdns_to_restore:
                self._journal.get_entry(change.resource).write(rdns)
        return super().write(step)

    def classify_error(self, step: Step, error: ApiError) -> TaskError:
        if step.request.method == "PUT":
            move = self._states[0].moves[step.changes[0].resource]
            self._journal.get_entry(move.item.address).delete()
            return TaskError(f"{move.item.address} moved but lost its reverse DNS {move.rdns_to_restore}: {error}")
        if step.request.path == ASSIGN and len(step.changes) > 1 and self._is_possibly_partly_applied(step):
            return UnknownOutcomeError(str(error))
        return super().classify_error(step, error)

    def build_rollback(self, initial_state: AssignmentState, changes: Sequence[Change]) -> list[LinodeReconciler[Any]]:
        """In each region with an incomplete assignment, revert the applied moves and restore the removed shares."""
        current_moves = self._states[-1].moves
        incomplete_regions = {move.target.region for move in current_moves.values() if move.is_needed}
        moves = {
            address: move
            for address, move in initial_state.moves.items()
            if move.is_needed and move.target.region in incomplete_regions
        }
        previous_owners = [
            (change.resource, str(move.item.linode_id))
            for change in changes
            if (move := moves.get(change.resource)) and move.item.linode_id
            if not current_moves[change.resource].is_needed
        ]
        removed_shares = defaultdict(list)
        # In reverse order of removal: a range's owner first, then the Linode that was serving.
        for change in reversed(changes):
            if change.before and change.before.get("address") in moves:
                removed_shares[str(change.before["linode_id"])].append(change.before["address"])
        return [
            *([AssignmentReconciler(self.client, AssignmentSpec(previous_owners))] if previous_owners else []),
            *(ShareRollback(self.client, ShareSpec([name], ips, force=True)) for name, ips in removed_shares.items()),
        ]

    def _read_moves(self) -> dict[str, Move]:
        texts = [text for text, _name in self._spec.targets]
        linodes, ranges, addresses = run_concurrently(
            lambda: self._named_linodes,
            lambda: find_ranges(self.client, texts),
            lambda: find_addresses(self.client, [text for text in texts if not is_ipv6(text)]),
        )
        moves: dict[str, Move] = {}
        for text, name in self._spec.targets:
            item, target = get_routable_item(text, addresses, ranges), linodes[name]
            is_needed = is_move_needed(item, target, self._shared_with)
            move = Move(item, target, is_needed, self._journal.get_entry(item.address).read())
            if (other := moves.setdefault(item.address, move).target) != target:
                raise TaskError(
                    f"{item.address} is assigned to both {other.label} and {target.label}; choose one.",
                    resource=item.address,
                )
        return moves

    def _get_sharers(self, moves: Mapping[str, Move], linodes: Collection[LinodeAddresses]) -> dict[str, list[Linode]]:
        sharer_ids = group_sharers_by_address(linodes)
        for address, move in moves.items():
            if isinstance(move.item, Range) and (move.is_needed or self._shared_with):
                sharer_ids[address] = set(move.item.shared_with)
        unknown_ids = {linode_id for ids in sharer_ids.values() for linode_id in ids} - self._linodes_by_id.keys()
        self._linodes_by_id |= {linode.id: linode for linode in get_linodes_by_id(self.client, unknown_ids)}
        return {address: [self._linodes_by_id[key] for key in sharer_ids.get(address, ())] for address in moves}

    def _is_possibly_partly_applied(self, step: Step) -> bool:
        """Linode does not document the assign request as atomic."""
        with suppress(TaskError):
            moves = self._read_moves()
            return not all(moves[change.resource].is_needed for change in step.changes)
        return True
