"""The reader of every provider's record info module."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._core.errors import TaskError
from .._core.parsing import split_list_values
from .._core.plan import Json
from .backend import Backend
from .listing import read_records, read_shared_records
from .messages import format_list
from .model import Record, Zone
from .names import to_fqdn
from .ownership import separate_companions
from .record_types import parse_type
from .scalars import parse_text
from .zones import map_zones


class _Name(NamedTuple):
    zone: str | None
    name: str
    line: int = 0


def read_record_info(backend: Backend[Any], params: Json) -> Json:
    default_zone = backend.default_zone_name
    types = None if params["type"] is None else set(map(parse_type, _split_option("type", params["type"])))
    is_whole_zone = params["name"] is None
    if is_whole_zone and default_zone is None:
        raise TaskError("Neither zone nor name is given; give a zone, full names, or both.")
    texts = ["@"] if is_whole_zone else _split_option("name", params["name"])

    def read_zone(zone: Zone, items: Sequence[_Name]) -> list[tuple[Zone, Record]]:
        names = None if is_whole_zone else {item.name for item in items}
        if (records := read_shared_records(backend, zone, names)) is None:
            records = read_records(backend, zone, names)
        if zone == backend.pinned_zone and not records:
            backend.confirm_zone(zone)
        records, _companions = separate_companions(records, backend.capabilities)
        return [(zone, record) for record in records if types is None or record.type in types]

    listings = map_zones(backend, [_Name(default_zone, to_fqdn(text, default_zone)) for text in texts], read_zone)
    listed = [pair for listing in listings for pair in listing]
    result: Json = {"records": [backend.format_record(zone, record) for zone, record in listed if not record.is_opaque]}
    if opaque := [f"{record.name} {record.type} {record.value.text}" for _zone, record in listed if record.is_opaque]:
        result["warnings"] = [f"These record sets have no plain values and are not in records: {format_list(opaque)}."]
    return result


def _split_option(option: str, values: list[object]) -> list[str]:
    return split_list_values(parse_text(option, value) for value in values)
