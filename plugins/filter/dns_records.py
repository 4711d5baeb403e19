"""The filter `dns_records`. Its documentation is in the YAML file of the same name."""

from __future__ import annotations

from collections.abc import Callable

from ..module_utils._core.plan import Json
from ..module_utils._dns.address_map import parse_address_map
from ..module_utils._dns.scalars import parse_text
from ..plugin_utils._filters import as_filter


def dns_records(tree: object, name: object = None) -> list[Json]:
    with as_filter("dns_records"):
        return parse_address_map(tree, None if name is None else parse_text("name", name))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., list[Json]]]:
        return {"dns_records": dns_records}
