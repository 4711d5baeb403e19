"""Finds what a provider would reject, before any write. No I/O."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from .._core.errors import TaskError
from .backend import Backend, Violation
from .messages import format_list, prefix_line
from .model import NamePlan, Record, RecordSetSpec, Zone
from .names import MAX_NAME_LENGTH
from .record_types import get_replaced_types


def iter_unsupported_records(backend: Backend[Any], specs: Iterable[RecordSetSpec]) -> Iterator[TaskError]:
    """Check types and values, which needs no request."""
    capabilities = backend.capabilities
    for spec in specs:
        if spec.type not in capabilities.types:
            reason: str | None = f"has a type that {capabilities.display_name} does not support; remove the record"
        elif spec.is_present:
            reason = next(filter(None, (backend.validate_value(desired.value) for desired in spec.values or ())), None)
        else:
            continue
        if reason:
            resource = f"{spec.name} {spec.type}"
            label = "" if spec.label == "value" else f"{spec.label}: "
            yield TaskError(f"{label}{resource} {reason}.", resource=resource)


def iter_plan_errors(backend: Backend[Any], zone: Zone, plan: NamePlan) -> Iterator[TaskError]:
    """Yield the first violation in the name's edits, and the first in those of its companion."""
    for part in (plan, plan.companion):
        if part and part.edits and (violation := next(_iter_violations(backend, zone, part), None)):
            resource = f"{violation.record.name} {violation.record.type}"
            message = prefix_line(find_line(plan, violation.record), f"{resource} {violation.reason}.")
            yield TaskError(message, resource=resource)


def find_line(plan: NamePlan, record: Record | None = None) -> int:
    """Return the zone file line that causes the edit of `record`, else any line that causes an edit, else 0."""
    lines = [(edit.record != record, edit.desired.line) for edit in plan.edits if edit.desired and edit.desired.line]
    return min(lines)[1] if lines else 0


def list_ttl_warnings(backend: Backend[Any], plans: Iterable[NamePlan]) -> list[str]:
    """Return one warning for all TTLs that are written with another value than the task gives."""
    adapted = [
        f"{edit.record.name} {edit.record.type} from {requested} to {edit.record.ttl}"
        + (f" (line {edit.desired.line})" if edit.desired.line else "")
        for plan in plans
        for edit in plan.edits
        if edit.desired and (not edit.before or edit.before.ttl != edit.record.ttl)
        if (requested := edit.desired.attributes.get("ttl")) is not None
        if edit.record.ttl not in (requested, backend.capabilities.ttl.automatic)
    ]
    provider = backend.capabilities.display_name
    return [f"ttl is changed to a value that {provider} can store: {format_list(adapted)}."] if adapted else []


def _iter_violations(backend: Backend[Any], zone: Zone, plan: NamePlan) -> Iterator[Violation]:
    for edit in plan.edits:
        if edit.before and edit.before.read_only_reason:
            yield Violation(edit.before, f"{edit.before.value.text} {edit.before.read_only_reason}")
    written = [edit.after for edit in plan.edits if edit.after]
    for record in written:
        if reason := _validate_record(backend, zone, record):
            yield Violation(record, reason)
    for record in {record.type: record for record in reversed(written)}.values():
        if reason := _validate_coexistence(backend, record, plan.records):
            yield Violation(record, reason)
    yield from backend.validate_name(zone, plan)


def _validate_record(backend: Backend[Any], zone: Zone, record: Record) -> str | None:
    if len(record.name) > MAX_NAME_LENGTH:
        return f"has a name of more than {MAX_NAME_LENGTH} characters; shorten it"
    if record.type not in ("ALIAS", "CNAME", "MX", "NS"):
        return None
    target = record.value.fields.get("target", "")
    if target.replace(".", "").isdigit():
        return f"would point at {target}, which is not a host name; give the name of a host"
    if record.type == "CNAME" and target == record.name:
        return "would point at itself; give another target"
    if record.type == "CNAME" and record.name == zone.name and not backend.capabilities.has_cname_flattening:
        return f"is at the zone apex, where {backend.capabilities.display_name} allows no CNAME; use A and AAAA records"
    return None


def _validate_coexistence(backend: Backend[Any], record: Record, records: list[Record]) -> str | None:
    if len(records) == 1:
        return None
    if opaque := next((other for other in records if other.is_opaque and other.type == record.type), None):
        return f"{opaque.value.text} {opaque.read_only_reason}"
    conflicting_types = {other.type for other in records} & backend.capabilities.get_conflicting_types(record.type)
    if irreplaceable_types := conflicting_types - get_replaced_types(record.type):
        return f"cannot share the name with its {min(irreplaceable_types)} record; remove one of the two"
    if conflicting_types:
        return f"cannot share the name with its {min(conflicting_types)} record; set exclusive to replace that"
    return None
