"""Computes the edits from a zone's current records to the desired state. No I/O."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any, NamedTuple

from .backend import Backend
from .desired import DesiredRecordSet, DesiredState, get_mx_exchange, matches_value
from .model import DesiredValue, NamePlan, Record, Zone, get_sort_key, group_by_name
from .ownership import plan_companion, separate_companions
from .purge import Purge
from .rdata import parse_value
from .record_types import HOST_TYPES, SINGLETON_TYPES, get_replaced_types

_UNSPECIFIED = DesiredRecordSet()


class _Matching(NamedTuple):
    # The records that have a desired value.
    matches: list[tuple[Record, DesiredValue]]
    # The desired values that no record has.
    missing: list[DesiredValue]
    unlisted: list[Record]


def plan_zone(
    backend: Backend[Any],
    zone: Zone,
    current: Iterable[Record],
    desired: DesiredState,
    purge: Purge,
    initial_records: Iterable[Record] = (),
) -> list[NamePlan]:
    """Return a plan for each name that is desired or has records, sorted by name.

    `initial_records` are those before the task's first write. A new record inherits from one that is already deleted.
    """
    records, companions = separate_companions(current, backend.capabilities)
    by_name = group_by_name(records)
    planner = _Planner(backend, zone, purge, initial_records)
    plans = []
    for name in sorted(by_name.keys() | desired.keys()):
        plan = planner.plan_name(name, by_name.get(name, []), desired.get(name, {}))
        if name in desired and not backend.capabilities.stores_marks:
            plan_companion(plan, companions.get(name, []))
        for part in (plan, plan.companion):
            if part and len(part.edits) > 1:
                _set_duplicate_indexes(part)
        plans.append(plan)
    return plans


class _Planner:
    def __init__(self, backend: Backend[Any], zone: Zone, purge: Purge, initial_records: Iterable[Record]) -> None:
        self._initial_records = group_by_name(initial_records)
        self._zone = zone
        self._purge = purge
        self._codec = backend.attribute_codec
        self._ttl_rule = backend.get_ttl_rule(zone)

    def plan_name(self, name: str, current: list[Record], record_sets: dict[str, DesiredRecordSet]) -> NamePlan:
        plan = NamePlan(name, current)
        # The usual case in a large zone: the name's only record has its only desired value.
        if len(current) == len(record_sets) == 1 and (record_set := record_sets.get(current[0].type)):
            match = record_set.present.get(current[0].value.key)
            if match and len(record_set.present) == 1:
                plan.add(current[0], self._apply_attributes(current[0], match, record_set), match)
                return plan
        by_type: dict[str, list[Record]] = {record_type: [] for record_type in record_sets}
        for record in current:
            by_type.setdefault(record.value.type, []).append(record)
        additions: list[DesiredValue] = []
        for record_type in sorted(by_type):
            additions += self._plan_record_set(plan, record_type, by_type[record_type], record_sets)
        if additions:
            retained_records = list(plan.records)
            for desired in additions:
                record = self._create_record(plan, desired, retained_records)
                plan.add(None, self._apply_attributes(record, desired, record_sets[record.type]), desired)
        if plan.edits and len(plan.records) > 1:
            plan.records.sort(key=get_sort_key)
        return plan

    def _plan_record_set(
        self, plan: NamePlan, record_type: str, records: list[Record], record_sets: dict[str, DesiredRecordSet]
    ) -> list[DesiredValue]:
        """Add the updates and deletions to `plan`, and return the values that need a new record."""
        record_set = record_sets.get(record_type, _UNSPECIFIED)
        matches, missing, unlisted = _match_records(records, record_set)
        removed, purged = [], []
        matched_keys = set()
        for record, desired in matches:
            is_duplicate = record.value.key in matched_keys and not record.read_only_reason
            matched_keys.add(record.value.key)
            if is_duplicate and record_set.exclusive:
                removed.append(record)
            elif is_duplicate and self._purge.should_delete(record, self._zone.name):
                purged.append(record)
            else:
                has_new_priority = desired.has_priority and desired.value.key != record.value.key
                updated = record._replace(value=desired.value) if has_new_priority else record
                plan.add(record, self._apply_attributes(updated, desired, record_set), desired)
        for record in unlisted:
            if _should_remove(record, record_set, record_sets):
                removed.append(record)
            elif self._purge.should_delete(record, self._zone.name):
                purged.append(record)
            else:
                source = record_set.lowest_ttl_value if self._ttl_rule.is_per_record_set else None
                plan.add(record, record._replace(ttl=self._get_storable_ttl(source, record)) if source else record)
        obsolete = removed + purged
        # A new value replaces an obsolete record in place, so the name always resolves.
        for record, replacement in zip_longest(obsolete, missing[: len(obsolete)]):
            if replacement:
                replaced = _replace_value(record, replacement)
                plan.add(record, self._apply_attributes(replaced, replacement, record_set), replacement)
            else:
                plan.add(record, None)
        plan.purged += purged[max(len(missing) - len(removed), 0) :]
        return missing[len(obsolete) :]

    def _create_record(self, plan: NamePlan, desired: DesiredValue, retained_records: list[Record]) -> Record:
        """The record inherits from the records that it joins, or else from those that it replaces."""
        record_type = desired.value.type
        related_types = HOST_TYPES if record_type in HOST_TYPES else {record_type}
        template_records = [record for record in retained_records if record.type in related_types] or [
            record for record in self._initial_records.get(plan.name, plan.current) if record.type in related_types
        ]
        closest = max(template_records, key=lambda record: record.type == record_type, default=None)
        ttl = closest.ttl if closest else self._ttl_rule.default
        return Record(plan.name, desired.value, ttl, attributes=self._codec.inherit_attributes(template_records))

    def _apply_attributes(self, record: Record, desired: DesiredValue, record_set: DesiredRecordSet) -> Record:
        attributes = desired.attributes
        source = record_set.lowest_ttl_value if self._ttl_rule.is_per_record_set else desired
        ttl = self._get_storable_ttl(source, record) if source and "ttl" in source.attributes else record.ttl
        owner, is_switched = attributes.get("owner", record.owner), attributes.get("switched", record.is_switched)
        if ttl != record.ttl or owner != record.owner or is_switched != record.is_switched:
            record = record._replace(ttl=ttl, owner=owner, is_switched=is_switched)
        return self._codec.apply_options(self._zone, record, desired)

    def _get_storable_ttl(self, desired: DesiredValue, record: Record) -> int:
        ttl: int = desired.attributes["ttl"]
        rule = self._ttl_rule
        if ttl == record.ttl and record.handle is not None:
            return ttl
        # An imported 0 means no caching, even where the provider uses 0 for automatic.
        if desired.is_imported and ttl == 0:
            return rule.round_ttl(ttl)
        return rule.round_ttl(ttl) if (desired.is_imported or rule.steps) and not rule.is_allowed(ttl) else ttl


def _match_records(records: list[Record], record_set: DesiredRecordSet) -> _Matching:
    matches, unlisted = [], []
    missing = dict(record_set.present)
    for record in records:
        if desired := record_set.present.get(record.value.key) or _match_any_priority(record, record_set):
            matches.append((record, desired))
            missing.pop(desired.value.key, None)
        else:
            unlisted.append(record)
    if not missing:
        return _Matching(matches, [], unlisted)
    for desired in [desired for desired in missing.values() if desired.matches_by_exchange]:
        exchange = get_mx_exchange(desired.value)
        if same_exchange := [record for record in unlisted if get_mx_exchange(record.value) == exchange]:
            unlisted.remove(same_exchange[0])
            matches.append((same_exchange[0], missing.pop(desired.value.key)))
    return _Matching(matches, sorted(missing.values(), key=lambda desired: desired.value.text), unlisted)


def _match_any_priority(record: Record, record_set: DesiredRecordSet) -> DesiredValue | None:
    candidates = record_set.present.values() if record.type == "MX" else ()
    return next((desired for desired in candidates if matches_value(desired, record.value)), None)


def _should_remove(record: Record, record_set: DesiredRecordSet, record_sets: dict[str, DesiredRecordSet]) -> bool:
    if record_set.exclusive or (record.type in SINGLETON_TYPES and record_set.present):
        return True
    replacing_types = get_replaced_types(record.type) & record_sets.keys()
    if any(record_sets[other].exclusive and record_sets[other].present for other in replacing_types):
        return True
    return any(matches_value(desired, record.value) for desired in record_set.absent)


def _replace_value(record: Record, desired: DesiredValue) -> Record:
    value = desired.value
    if not desired.has_priority and "priority" in record.value.fields:
        value = parse_value("MX", f"{record.value.fields['priority']} {get_mx_exchange(value)}")
    return record._replace(value=value)


def _set_duplicate_indexes(plan: NamePlan) -> None:
    """Count down, so that the remaining edits keep their index when the runner plans again after a partial write."""
    counts: Counter[object] = Counter()
    for index in reversed(range(len(plan.edits))):
        edit = plan.edits[index]
        key = tuple(record and (record.type, record.value.text, record.ttl) for record in (edit.before, edit.after))
        if counts[key]:
            plan.edits[index] = edit._replace(duplicate_index=counts[key])
        counts[key] += 1
