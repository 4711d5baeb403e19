"""Plans an instance's aliases."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from .._core.errors import TaskError
from .._core.plan import UNKNOWN, Json, Plan
from .fingerprinted_list import ListEdit, ListUpdate, schedule_updates
from .instances import AddressAssignment, AssignmentSearch, Nic
from .list_options import parse_mappings
from .networks import is_overlapping, parse_network_or_mask
from .resource_paths import ResourcePath, parse_resource_name
from .subnetworks import Subnetwork

if TYPE_CHECKING:
    from netaddr import IPNetwork

MAX_ALIASES_PER_INTERFACE = 150
MAX_INTERFACES = 16
RESOURCE_PREFIX = "alias "


class DesiredAlias(NamedTuple):
    # None for a mask.
    cidr: IPNetwork | None
    prefix_length: int
    range_name: str | None
    # Distinguishes equal masks.
    mask_number: int = 0

    @property
    def text(self) -> str:
        return f"/{self.prefix_length}" if self.cidr is None else str(self.cidr)

    @property
    def resource(self) -> str:
        range_suffix = f" of {self.range_name}" if self.range_name else ""
        return RESOURCE_PREFIX + self.text + (f"{range_suffix} #{self.mask_number}" if self.cidr is None else "")

    def build_error(self, message: str) -> TaskError:
        return TaskError(message, resource=self.resource)


@dataclass(frozen=True)
class AliasSpec:
    aliases: Sequence[DesiredAlias]
    present: bool
    exclusive: bool
    move: bool


@dataclass(frozen=True)
class AliasState:
    # The interface that the task names, or else all interfaces of the instance.
    nics: Sequence[Nic]
    # These two are read only if there is an alias to add.
    subnetworks: Mapping[ResourcePath | None, Subnetwork] = field(default_factory=dict)
    search: AssignmentSearch = field(default_factory=AssignmentSearch)


class AliasPlacement(NamedTuple):
    nic: Nic
    # None for a mask that the API will allocate.
    cidr: IPNetwork | None
    range_name: str | None


class _SubnetworkRange(NamedTuple):
    nic: Nic
    name: str | None
    cidr: IPNetwork


Placements = Mapping[DesiredAlias, AliasPlacement]


def parse_aliases(items: Sequence[Any]) -> list[DesiredAlias]:
    aliases: list[DesiredAlias] = []
    mask_counts: Counter[DesiredAlias] = Counter()
    for item in parse_mappings("aliases", items, ("cidr", "range_name"), MAX_INTERFACES * MAX_ALIASES_PER_INTERFACE):
        range_name = parse_resource_name("range name", item["range_name"]) if item.get("range_name") else None
        alias = DesiredAlias(*parse_network_or_mask(item["cidr"]), range_name)
        mask_counts[alias] += 1
        aliases.append(alias if alias.cidr is not None else alias._replace(mask_number=mask_counts[alias]))
    aliases = list(dict.fromkeys(aliases))
    for first, second in pairwise(sorted(alias.cidr for alias in aliases if alias.cidr is not None)):
        if is_overlapping(first, second):
            raise TaskError(f"aliases lists both {first} and {second}, which overlap; keep one.")
    return aliases


def match_existing_aliases(aliases: Sequence[DesiredAlias], nics: Sequence[Nic]) -> dict[DesiredAlias, AliasPlacement]:
    """A mask matches an existing alias of its size and range that no other item matches."""
    unmatched = {
        (cidr, nic): AliasPlacement(nic, cidr, nic.get_range_name(cidr)) for nic in nics for cidr in nic.aliases
    }
    placements = {}
    for alias in sorted(aliases, key=lambda alias: alias.cidr is None):
        if alias.cidr is not None:
            keys = ((alias.cidr, nic) for nic in nics if (alias.cidr, nic) in unmatched)
            candidates = (key for key in keys if alias.range_name in (None, unmatched[key].range_name))
        else:
            candidates = (
                (cidr, nic)
                for (cidr, nic), placement in unmatched.items()
                if (cidr.prefixlen, placement.range_name) == (alias.prefix_length, alias.range_name)
                and (alias.range_name or nic is nics[0])
            )
        if key := next(candidates, None):
            placements[alias] = unmatched.pop(key)
    return placements


def plan_aliases(spec: AliasSpec, state: AliasState) -> Plan:
    existing = match_existing_aliases(spec.aliases, state.nics)
    missing_ranges: list[str] = []
    new = {
        alias: _choose_placement(alias, state, missing_ranges)
        for alias in spec.aliases
        if spec.present and alias not in existing
    }
    removals = _list_removals(spec, state.nics, existing, new)
    removals += _list_aliases_to_move(spec, state, new, removals)
    steps, deferred_changes = schedule_updates(_build_updates(removals, new))

    removed = {(nic.instance, nic.name, cidr) for nic, cidr in removals}
    retained = [
        AliasPlacement(nic, cidr, nic.get_range_name(cidr))
        for nic in state.nics
        for cidr in nic.aliases
        if (nic.instance, nic.name, cidr) not in removed
    ]
    placements = existing | new
    resources = {
        "aliases": _describe_placements([*retained, *new.values()]),
        "cidrs": [_format_cidr(placements[alias]) for alias in spec.aliases if spec.present],
    }
    warnings = [
        f"Zone {zone} did not answer, so an alias held there cannot be found or moved."
        for zone in state.search.list_unreachable_zones([state.nics[0].instance.region])
    ]
    return Plan(resources, steps, deferred_changes, missing_ranges, warnings)


def _build_updates(removals: Sequence[tuple[Nic, IPNetwork]], new: Placements) -> list[ListUpdate]:
    removal_edits: defaultdict[Nic, list[ListEdit]] = defaultdict(list)
    addition_edits: defaultdict[Nic, list[ListEdit]] = defaultdict(list)
    for nic, cidr in removals:
        removal_edits[nic].append(ListEdit(nic.aliases[cidr], nic.build_remove_change(f"{RESOURCE_PREFIX}{cidr}")))
    for alias, (nic, _cidr, range_name) in new.items():
        entry = {"ipCidrRange": alias.text, **({"subnetworkRangeName": range_name} if range_name else {})}
        addition_edits[nic].append(ListEdit(entry, nic.build_add_change(alias.resource)))
    for nic, edits in addition_edits.items():
        if (total := len(nic.aliases) - len(removal_edits[nic]) + len(edits)) > MAX_ALIASES_PER_INTERFACE:
            raise TaskError(
                f"{nic} would have {total} aliases, but the limit is {MAX_ALIASES_PER_INTERFACE}; use larger blocks."
            )
    return [
        ListUpdate(nic.alias_list, removal_edits[nic], addition_edits[nic]) for nic in removal_edits | addition_edits
    ]


def _choose_placement(alias: DesiredAlias, state: AliasState, missing_ranges: list[str]) -> AliasPlacement:
    """Choose the interface and range of a new alias, or append the reason to `missing_ranges`."""
    first_nic = state.nics[0]
    nics = [nic for nic in state.nics if nic.subnetwork]
    if not nics:
        raise TaskError(
            f"{first_nic} is in a legacy network, which has no aliases; move the instance to a VPC network."
        )
    ranges = [_SubnetworkRange(nic, *item) for nic in nics for item in state.subnetworks[nic.subnetwork].ranges.items()]
    if alias.cidr is None:
        candidates = [item for item in ranges if item.name == alias.range_name and (item.name or item.nic is first_nic)]
    else:
        candidates = [item for item in ranges if alias.cidr in item.cidr]
    if len(candidates) > 1:
        first, second = (candidate.nic.name for candidate in candidates[:2])
        raise alias.build_error(f"{alias.text} fits both {first} and {second}; set interface.")
    if not candidates:
        missing_ranges.append(_format_missing_range_error(alias, state, ranges))
        return AliasPlacement(first_nic, alias.cidr, alias.range_name or UNKNOWN)
    [chosen] = candidates
    _check_range(alias, state.subnetworks[chosen.nic.subnetwork], chosen)
    return AliasPlacement(chosen.nic, alias.cidr, chosen.name)


def _format_missing_range_error(alias: DesiredAlias, state: AliasState, ranges: Sequence[_SubnetworkRange]) -> str:
    """Raises TaskError if adding a range would not help."""
    for nic, name, cidr in ranges:
        if alias.cidr is not None and (is_overlapping(cidr, alias.cidr) or (name and name == alias.range_name)):
            description = state.subnetworks[nic.subnetwork].describe_range(name)
            raise alias.build_error(f"{alias.text} does not lie within {description}; choose a block that does.")
    names = " or ".join(dict.fromkeys(subnetwork.path.name for subnetwork in state.subnetworks.values()))
    condition = f"is named {alias.range_name}" if alias.range_name else f"holds {alias.text}"
    return f"No range of subnetwork {names} {condition}; correct the alias, or add the range with gce_secondary_range."


def _check_range(alias: DesiredAlias, subnetwork: Subnetwork, chosen: _SubnetworkRange) -> None:
    description = subnetwork.describe_range(chosen.name)
    if alias.range_name not in (None, chosen.name):
        raise alias.build_error(
            f"{alias.text} lies in {description}, not in {alias.range_name}; correct range_name or omit it."
        )
    if alias.prefix_length < chosen.cidr.prefixlen:
        raise alias.build_error(f"A {alias.text} is larger than {description}; request a smaller block.")
    if not chosen.name and alias.cidr is not None and any(chosen.cidr[index] in alias.cidr for index in (0, 1, -2, -1)):
        raise alias.build_error(
            f"{alias.text} includes one of the first two or last two addresses of {description}; choose another."
        )


def _list_removals(
    spec: AliasSpec, nics: Sequence[Nic], existing: Placements, new: Placements
) -> list[tuple[Nic, IPNetwork]]:
    """Return the aliases to remove from the task's own instance."""
    if not spec.present:
        return [match for alias in spec.aliases for match in _find_aliases_to_remove(alias, nics)]
    if not spec.exclusive:
        return []
    retained = {(placement.nic, placement.cidr) for placement in existing.values()}
    managed_nics = {placement.nic for placement in [*existing.values(), *new.values()]} or {nics[0]}
    return [(nic, cidr) for nic in nics if nic in managed_nics for cidr in nic.aliases if (nic, cidr) not in retained]


def _find_aliases_to_remove(alias: DesiredAlias, nics: Sequence[Nic]) -> list[tuple[Nic, IPNetwork]]:
    same_cidr = [(nic, alias.cidr) for nic in nics if alias.cidr is not None and alias.cidr in nic.aliases]
    matches = [(nic, cidr) for nic, cidr in same_cidr if alias.range_name in (None, nic.get_range_name(cidr))]
    if len(matches) > 1:
        raise alias.build_error(
            f"{alias.text} is on both {matches[0][0].name} and {matches[1][0].name}; set interface."
        )
    if same_cidr and not matches:
        raise alias.build_error(
            f"The alias {alias.text} is not in range {alias.range_name}; correct range_name or omit it."
        )
    return matches


def _list_aliases_to_move(
    spec: AliasSpec, state: AliasState, new: Placements, removals: Sequence[tuple[Nic, IPNetwork]]
) -> list[tuple[Nic, IPNetwork]]:
    """Return the aliases to remove from other holders. Raises TaskError for any other overlap."""
    own_nics = {(nic.instance, nic.name) for nic in state.nics}
    assignments = [
        *(own for nic in state.nics for own in nic.iter_assignments() if (nic, own.cidr) not in removals),
        *(other for other in state.search.assignments if (other.nic.instance, other.nic.name) not in own_nics),
    ]
    moves = []
    for alias, (nic, cidr, _range_name) in new.items():
        for assignment in assignments:
            if (
                cidr is not None
                and assignment.nic.subnetwork == nic.subnetwork
                and is_overlapping(assignment.cidr, cidr)
            ):
                _check_movable(alias, assignment, spec.move)
                nic.check_accepts_writes(alias.resource)
                moves.append((assignment.nic, assignment.cidr))
    return moves


def _check_movable(alias: DesiredAlias, assignment: AddressAssignment, move: bool) -> None:
    if not assignment.is_alias or assignment.cidr != alias.cidr:
        raise alias.build_error(
            f"{alias.text} overlaps {assignment}, and only a whole alias can move; choose another address."
        )
    if not move:
        raise alias.build_error(f"{alias.text} is held by {assignment.nic}; set move to take it from there.")


def _format_cidr(placement: AliasPlacement) -> str:
    return UNKNOWN if placement.cidr is None else str(placement.cidr)


def _describe_placements(placements: Iterable[AliasPlacement]) -> list[Json]:
    return [
        {"cidr": _format_cidr(placement), "range_name": placement.range_name, "interface": placement.nic.name}
        for placement in sorted(placements, key=lambda item: (item.nic.name, item.cidr is None, item.cidr or 0))
    ]
