"""Converts a nested map of names and addresses to items for `records`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import count

from .._core.errors import TaskError, add_error_context
from .._core.parsing import split_list_values
from .._core.plan import Json
from .names import parse_record_name
from .rdata import parse_address_value
from .scalars import parse_text

MAX_DEPTH = 10
# Keys and addresses together. YAML aliases can expand a short file to many more.
MAX_ENTRIES = 200_000

Path = tuple[str, ...]


def parse_address_map(tree: object, pattern: str | None) -> list[Json]:
    if not isinstance(tree, Mapping):
        raise TaskError("The input is not a mapping; give names with their addresses, such as {www: 192.0.2.1}.")
    record_sets: dict[tuple[str, str], dict[str, None]] = {}
    for path, addresses in list(_iter_leaves(tree, (), count(1))):
        with add_error_context(" > ".join(path)):
            name = _build_name(path, pattern)
            for value in map(parse_address_value, addresses):
                record_sets.setdefault((name, value.type), {})[value.text] = None
    return [
        {"name": name, "type": record_type, "value": list(values)}
        for (name, record_type), values in record_sets.items()
    ]


def _iter_leaves(node: object, path: Path, entry_counter: Iterator[int]) -> Iterator[tuple[Path, list[str]]]:
    _count_entry(entry_counter)
    if not isinstance(node, Mapping):
        with add_error_context(" > ".join(path)):
            yield path, _parse_leaf(node, entry_counter)
    elif len(path) == MAX_DEPTH:
        raise TaskError(f"The map is nested more than {MAX_DEPTH} levels deep; flatten it.")
    else:
        for key, child in node.items():
            yield from _iter_leaves(child, (*path, parse_text("A key", key)), entry_counter)


def _parse_leaf(leaf: object, entry_counter: Iterator[int]) -> list[str]:
    addresses = []
    for text in leaf if isinstance(leaf, list | tuple) else [leaf]:
        if isinstance(text, list | tuple | Mapping):
            raise TaskError("A list holds more than addresses; give one address or a flat list of them.")
        # Skipping a blank would let purge delete the name.
        if not isinstance(text, str) or not (words := split_list_values([text])):
            raise TaskError(f"{text!r} is not an IP address; write one in quotes, or [] for none.")
        for address in words:
            _count_entry(entry_counter)
            addresses.append(address)
    return addresses


def _count_entry(entry_counter: Iterator[int]) -> None:
    if next(entry_counter) > MAX_ENTRIES:
        raise TaskError(f"The map has more than {MAX_ENTRIES:,} keys and addresses; split it.")


def _build_name(path: Path, pattern: str | None) -> str:
    def get_key(placeholder: re.Match[str]) -> str:
        if int(placeholder[1]) >= len(path):
            raise TaskError(f"name uses {placeholder[0]}, but the keys here end at {{{len(path) - 1}}}; correct it.")
        return path[int(placeholder[1])]

    joined = ".".join(reversed(path)) if pattern is None else re.sub(r"\{([0-9])\}", get_key, pattern)
    name = ".".join(label for label in joined.split(".") if label != "@")
    return parse_record_name(name) + "." * name.endswith(".") if name else "@"
