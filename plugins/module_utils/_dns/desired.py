"""Merges a task's specs into the desired state of each record set, and rejects contradictions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from .._core.errors import TaskError
from .capabilities import Capabilities
from .model import DesiredValue, RecordSetSpec
from .rdata import Value
from .record_types import SINGLETON_TYPES, get_replaced_types

MAX_VALUES_PER_NAME = 1000


@dataclass(slots=True)
class DesiredRecordSet:
    present: dict[str | bytes, DesiredValue] = field(default_factory=dict)
    absent: list[DesiredValue] = field(default_factory=list)
    # Values that are not in `present` are deleted.
    exclusive: bool = False
    # Determines the TTL where a record set has only one (RFC 2181, section 5.2).
    lowest_ttl_value: DesiredValue | None = None

    def add_present(self, desired: DesiredValue) -> None:
        if earlier := self.present.get(desired.value.key):
            desired = desired._replace(attributes=earlier.attributes | desired.attributes)
        self.present[desired.value.key] = desired
        ttl, lowest = desired.attributes.get("ttl"), self.lowest_ttl_value
        if ttl is not None and (lowest is None or ttl < lowest.attributes["ttl"]):
            self.lowest_ttl_value = desired


# By name, then by type.
DesiredState = dict[str, dict[str, DesiredRecordSet]]


class _ValueSpec(NamedTuple):
    spec: RecordSetSpec
    # None selects the whole record set.
    desired: DesiredValue | None


def merge_specs(specs: Iterable[RecordSetSpec], capabilities: Capabilities) -> DesiredState:
    """Specs may repeat and extend each other."""
    by_name: dict[str, list[RecordSetSpec]] = {}
    for spec in specs:
        by_name.setdefault(spec.name, []).append(spec)
    for name_specs in by_name.values():
        if len(name_specs) > 1 or len(name_specs[0].values or ()) > 1:
            _check_contradictions(name_specs, capabilities)
    return {name: _merge_name(name_specs) for name, name_specs in by_name.items()}


def matches_value(desired: DesiredValue, value: Value) -> bool:
    if desired.has_priority:
        return desired.value.key == value.key
    return get_mx_exchange(desired.value) == get_mx_exchange(value)


def get_mx_exchange(value: Value) -> str:
    return str(value.fields.get("target", value.text))


def _merge_name(specs: list[RecordSetSpec]) -> dict[str, DesiredRecordSet]:
    record_sets: dict[str, DesiredRecordSet] = {}
    for spec in specs:
        record_set = record_sets.setdefault(spec.type, DesiredRecordSet())
        record_set.exclusive |= spec.exclusive or spec.values is None
        for desired in spec.values or ():
            if spec.is_present:
                record_set.add_present(desired)
            else:
                record_set.absent.append(desired)
    return record_sets


def _check_contradictions(specs: list[RecordSetSpec], capabilities: Capabilities) -> None:
    values = [_ValueSpec(spec, value) for spec in specs for value in ([None] if spec.values is None else spec.values)]
    if len(values) > MAX_VALUES_PER_NAME:
        raise TaskError(
            f"{specs[0].label}: {specs[0].name} has {len(values):,} values; give at most {MAX_VALUES_PER_NAME:,}."
        )
    for first, second in _iter_related_pairs(values):
        if reason := _find_contradiction(first, second) or _find_ttl_conflict(first, second, capabilities):
            labels = " and ".join(dict.fromkeys((first.spec.label, second.spec.label)))
            raise TaskError(f"{labels}: {first.spec.name} {reason}; keep one.")


def _iter_related_pairs(values: list[_ValueSpec]) -> Iterator[tuple[_ValueSpec, _ValueSpec]]:
    """Pair each value with the earlier ones that are equal to it, and with one earlier value of each category."""
    representatives: dict[object, _ValueSpec] = {}
    equal_values: dict[object, list[_ValueSpec]] = {}
    for value in values:
        spec, desired = value
        yield from ((earlier, value) for earlier in representatives.values())
        has_own_ttl = desired and "ttl" in desired.attributes and not desired.is_imported
        representatives.setdefault((spec.type, spec.is_present, has_own_ttl), value)
        if desired:
            key = get_mx_exchange(desired.value) if spec.type == "MX" else desired.value.key
            equal_values.setdefault((spec.type, key), []).append(value)
    for group in equal_values.values():
        yield from combinations(group, 2)


def _find_contradiction(first: _ValueSpec, second: _ValueSpec) -> str | None:
    record_type, both_present = first.spec.type, first.spec.is_present and second.spec.is_present
    if record_type != second.spec.type:
        is_conflict = both_present and second.spec.type in get_replaced_types(record_type)
        return "cannot have both a CNAME and an address" if is_conflict else None
    if first.desired and second.desired:
        if not (
            matches_value(first.desired, second.desired.value) or matches_value(second.desired, first.desired.value)
        ):
            return f"can have only one {record_type}" if both_present and record_type in SINGLETON_TYPES else None
        if both_present:
            return _find_attribute_conflict(first.desired, second.desired)
    return f"{record_type} is both present and absent" if first.spec.is_present != second.spec.is_present else None


def _find_attribute_conflict(first: DesiredValue, second: DesiredValue) -> str | None:
    if first.has_priority != second.has_priority:
        return f"MX {get_mx_exchange(first.value)} is given with and without a priority"
    for name, value in second.attributes.items():
        if first.attributes.get(name, value) != value:
            return f"{first.value.type} {first.value.text} is given two values for {name}"
    return None


def _find_ttl_conflict(first: _ValueSpec, second: _ValueSpec, capabilities: Capabilities) -> str | None:
    if not capabilities.ttl.is_per_record_set or first.spec.type != second.spec.type:
        return None
    ttls = {
        desired.attributes["ttl"]
        for spec, desired in (first, second)
        if spec.is_present and desired and not desired.is_imported and "ttl" in desired.attributes
    }
    if len(ttls) < 2:
        return None
    return f"{first.spec.type} is given two values for ttl, but {capabilities.display_name} stores one per record set"
