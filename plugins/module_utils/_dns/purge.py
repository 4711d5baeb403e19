"""Decides which unlisted records `purge` deletes."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from .._core.errors import TaskError
from .._core.names import to_unicode_name
from .._core.parsing import split_list_values
from .._core.plan import Json
from .model import Record, RecordSetSpec


class Purge(NamedTuple):
    zones: frozenset[str] = frozenset()
    ignored_patterns: tuple[str, ...] = ()
    max_deletes: int = 0

    def should_delete(self, record: Record, zone: str) -> bool:
        return zone in self.zones and not _is_protected(record, zone) and not self._is_ignored(record.name, zone)

    def check_count(self, deleted: Sequence[Record]) -> None:
        if len(deleted) > self.max_deletes:
            raise TaskError(
                f"purge would delete {len(deleted):,} records, such as {deleted[0].name} {deleted[0].type}, and "
                f"max_deletes is {self.max_deletes}; list them, add them to purge_ignore, or raise max_deletes."
            )

    def _is_ignored(self, name: str, zone: str) -> bool:
        relative = "@" if name == zone else name.removesuffix(f".{zone}")
        return any(
            fnmatchcase(variant, pattern)
            for pattern in self.ignored_patterns
            for variant in (name, relative, to_unicode_name(name), to_unicode_name(relative))
        )


def parse_purge(params: Json, specs: Sequence[RecordSetSpec], default_zone: str | None) -> Purge:
    if not params["purge"]:
        return Purge()
    if params["records"] is None:
        raise TaskError("purge needs records; list there every record that the zone should contain.")
    if params["max_deletes"] < 0:
        raise TaskError("max_deletes is negative; give the maximum number of records that purge may delete.")
    zones = {zone for zone in (default_zone, *(spec.zone for spec in specs)) if zone}
    if not zones:
        raise TaskError("purge acts only on zones that the task names; give zone.")
    if emptied := zones - {spec.zone for spec in specs if spec.is_present and spec.values}:
        raise TaskError(f"purge would empty zone {min(emptied)}, because records lists no record of it; add them.")
    patterns = (pattern.lower().removesuffix(".") for pattern in split_list_values(params["purge_ignore"] or ()))
    return Purge(frozenset(zones), tuple(patterns), params["max_deletes"])


def _is_protected(record: Record, zone: str) -> bool:
    is_zone_infrastructure = record.name == zone and record.type in ("NS", "SOA")
    is_marked = bool(record.owner) or record.is_switched
    return is_zone_infrastructure or is_marked or record.is_protected or bool(record.read_only_reason)
