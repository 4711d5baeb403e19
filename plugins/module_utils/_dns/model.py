"""The provider-neutral data model: current state, desired state, and the edits between them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._core.plan import Json
from .rdata import Value


@dataclass(frozen=True)
class Zone:
    """A back end may subclass it. Every field must be a JSON scalar, because later tasks read it from a cache file."""

    name: str
    id: str
    # Distinguishes zones of one name in `plan_id`.
    scope: str = ""
    # The TTL that name servers return for a record whose TTL is automatic.
    automatic_ttl_seconds: int = 300


class Record(NamedTuple):
    """One value of one name."""

    name: str
    value: Value
    ttl: int
    # What the back end needs in order to update or delete it, such as an id. None until the record exists.
    handle: Any = None
    # Provider-specific, and only interpreted by the back end's AttributeCodec.
    attributes: Any = None
    # The marks; see ownership.py.
    owner: str = ""
    is_switched: bool = False
    # `purge` does not delete it.
    is_protected: bool = False
    # Why no task may change or delete it, as in "is managed by another product; change it there".
    read_only_reason: str = ""
    # Stands for a whole record set without plain values, such as a routing policy. Needs `read_only_reason`.
    is_opaque: bool = False

    @property
    def type(self) -> str:
        return self.value.type


class DesiredValue(NamedTuple):
    value: Value
    # Only the options that the task sets: ttl, owner, switched, and the provider's own.
    attributes: Json
    # Its line in a zone file, or 0.
    line: int = 0
    # From a zone file or another provider, so a TTL or attribute is adapted to the provider's limits, not rejected.
    is_imported: bool = False
    # An MX value given as a bare host matches that host's record at any priority.
    matches_by_exchange: bool = False
    has_priority: bool = True


class RecordSetSpec(NamedTuple):
    """What one item of a task specifies for one name and type."""

    # Identifies the item in error messages.
    label: str
    zone: str | None
    name: str
    type: str
    is_present: bool
    exclusive: bool
    # None selects the whole record set.
    values: list[DesiredValue] | None
    line: int = 0


class Edit(NamedTuple):
    before: Record | None
    after: Record | None
    desired: DesiredValue | None = None
    # The number of identical edits that follow it, where a zone holds duplicate records.
    duplicate_index: int = 0

    @property
    def record(self) -> Record:
        return next(filter(None, (self.after, self.before)))


@dataclass(slots=True)
class NamePlan:
    name: str
    # All records of the name, before and after the edits.
    current: list[Record]
    records: list[Record] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    # The deletions that only `purge` causes.
    purged: list[Record] = field(default_factory=list)
    # The edits of the TXT records that store this name's marks, if there are any such edits.
    companion: NamePlan | None = None

    @property
    def all_edits(self) -> list[Edit]:
        return self.edits + self.companion.edits if self.companion else self.edits

    def add(self, before: Record | None, after: Record | None, desired: DesiredValue | None = None) -> None:
        if before is not after and before != after:
            self.edits.append(Edit(before, after, desired))
        if after:
            self.records.append(after)


def get_sort_key(record: Record) -> tuple[str, str, str]:
    return record.name, record.value.type, record.value.text


def group_by_name(records: Iterable[Record]) -> dict[str, list[Record]]:
    by_name: dict[str, list[Record]] = {}
    for record in records:
        by_name.setdefault(record.name, []).append(record)
    return by_name
