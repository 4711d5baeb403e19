"""Parses list options whose items are strings or mappings."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from .._core.errors import TaskError
from .._core.parsing import check_size, split_list_values
from .._core.plan import Json

MAX_INFO_ITEMS = 5000


def parse_mappings(option: str, items: Sequence[Any], keys: Collection[str], limit: int) -> Iterator[Json]:
    """Yield each item as a mapping. A string is one or more values of the first key."""
    first_key = next(iter(keys))
    values = [value for item in items for value in (split_list_values([item]) if isinstance(item, str) else [item])]
    mappings = [value if isinstance(value, dict) else {first_key: value} for value in values]
    if items and not mappings:
        # With exclusive, a blank variable would remove everything.
        raise TaskError(f"{option} is blank; give a value, or [] for none.")
    check_size(option, len(mappings), limit)
    for mapping in mappings:
        if unknown_keys := [key for key in mapping if key not in keys]:
            raise TaskError(f"An item of {option} has the unknown key {unknown_keys[0]!r}; use {', '.join(keys)}.")
        if mapping.get(first_key) is None:
            raise TaskError(f"An item of {option} has no {first_key}; add it.")
        yield mapping


def parse_strings(option: str, items: Sequence[str] | None, limit: int = MAX_INFO_ITEMS) -> list[str]:
    return [item["value"] for item in parse_mappings(option, items or (), ("value",), limit)]
