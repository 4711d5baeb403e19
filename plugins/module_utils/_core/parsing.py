"""Parsing and validation that the options of every module share."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from .errors import TaskError
from .plan import UNKNOWN, Json


def split_list_values(values: Iterable[object]) -> list[str]:
    """Split each value at commas and white space, as in a pasted list or a survey's answer."""
    return [word for value in values for word in str(value).replace(",", " ").split()]


def parse_list_option(option: str, values: Sequence[str], limit: int) -> list[str]:
    """Split the values of a list option. Omits the placeholders that an earlier task returned in check mode."""
    known_values = [value for value in values if value != UNKNOWN]
    items = split_list_values(known_values)
    # An unset variable must not count as an empty list, which can mean "remove everything".
    if known_values and not items:
        raise TaskError(f"{option} is blank or null; give a value, or [] for none.")
    check_size(option, len(items), limit)
    return items


def list_entries(params: Json, list_option: str, single_option: str, limit: int) -> list[Json]:
    """Return the items of `list_option`, or `params` as the only item if `single_option` is set."""
    entries: list[Json] | None = params[list_option] if params[single_option] is None else [params]
    if entries is None:
        raise TaskError(f"{list_option} is null; give a list, or [] for none.")
    check_size(list_option, len(entries), limit)
    return entries


def list_unallocated_warnings(params: Json) -> list[str]:
    """Return a message for each option that contains an address that an earlier task, in check mode, only planned."""
    return [
        f"{option} contains an address that an earlier task has yet to allocate; run that task first."
        for option, value in params.items()
        if UNKNOWN in str(value)
    ]


def from_json(value: object) -> object:
    """Decode a list or mapping given as JSON text, as in an ad-hoc command or a survey. Return other values as is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def check_not_exclusive_and_absent(state: str, exclusive: bool, remedy: str) -> None:
    if exclusive and state == "absent":
        raise TaskError(f"exclusive cannot be combined with state=absent; {remedy}.")


def check_size(option: str, size: int, limit: int) -> None:
    if size > limit:
        raise TaskError(f"{option} has {size:,} items; give at most {limit:,}.")
