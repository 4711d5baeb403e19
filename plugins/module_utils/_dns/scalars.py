"""Parsers for options of basic types."""

from __future__ import annotations

import re

from ansible.module_utils.parsing.convert_bool import boolean

from .._core.errors import TaskError
from .._core.parsing import from_json
from .._core.plan import Json

_UNDECODED = re.compile("[\ud800-\udfff]")


def parse_text(option: str, value: object) -> str:
    # What YAML read as a boolean or a fraction ("no", "1.10") cannot be recovered.
    if isinstance(value, bool) or not isinstance(value, (str, int)):
        raise TaskError(f"{option} is {value!r}, which is not text; write it in quotes.")
    if not (text := str(value).strip()):
        raise TaskError(f"{option} is empty; give it, or check the variable that it comes from.")
    if not text.isascii() and _UNDECODED.search(text):
        raise TaskError(f"{option} holds bytes that are not UTF-8; save its source as UTF-8.")
    return text


def parse_boolean(option: str, value: object) -> bool:
    try:
        return bool(boolean(value))
    except TypeError:
        raise TaskError(f"{option} is {value!r}; write true or false.") from None


def parse_mapping(option: str, value: object) -> Json:
    if not isinstance(mapping := from_json(value), dict):
        raise TaskError(f"{option} is not a mapping; write it as names with their values.")
    return mapping


def parse_optional_text(option: str, value: object) -> str:
    """Like `parse_text`, but a blank string is valid."""
    return "" if isinstance(value, str) and not value.strip() else parse_text(option, value)


def parse_integer(option: str, value: object, maximum: int) -> int:
    if type(value) is int and 0 <= value <= maximum:
        return value
    text = str(value).strip().removesuffix(".0")
    if not (text.isascii() and text.isdigit()) or len(text) > len(str(maximum)) or int(text) > maximum:
        raise TaskError(f"{option} is {value!r:.80}; give an integer from 0 to {maximum}.")
    return int(text)
