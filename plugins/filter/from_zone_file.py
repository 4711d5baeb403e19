"""The filter `from_zone_file`. Its documentation is in the YAML file of the same name."""

from __future__ import annotations

from collections.abc import Callable

from ansible.utils.display import Display

from ..module_utils._core.errors import TaskError
from ..module_utils._core.names import parse_name
from ..module_utils._core.plan import Json
from ..module_utils._dns.scalars import parse_boolean, parse_text
from ..module_utils._dns.zone_file import parse_zone_file
from ..plugin_utils._filters import as_filter


def from_zone_file(text: object, zone: object = None, comments: object = True) -> list[Json]:
    with as_filter("from_zone_file"):
        if not isinstance(text, str):
            raise TaskError("The input is not text; give the file's content, as from lookup('file', PATH).")
        name = None if zone is None else parse_name(parse_text("zone", zone))
        zone_file = parse_zone_file(text, name, comments=parse_boolean("comments", comments))
    for warning in zone_file.warnings:
        Display().warning(f"from_zone_file: {warning}")
    return zone_file.records


class FilterModule:
    def filters(self) -> dict[str, Callable[..., list[Json]]]:
        return {"from_zone_file": from_zone_file}
