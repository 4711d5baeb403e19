"""Parses the names of records and of their targets."""

from __future__ import annotations

import re
from functools import cache

from .._core.errors import TaskError
from .._core.names import normalize_name, parse_name

MAX_NAME_LENGTH = 253

# In addition to host names: an asterisk in any label, and the slash of a classless reverse delegation (RFC 2317).
_LABELS = re.compile(r"[a-z0-9_*-]+(\.[a-z0-9_*-]+)*|[a-z0-9_*/.-]+\.in-addr\.arpa")


@cache
def parse_record_name(text: str) -> str:
    return parse_name(text, _LABELS)


def is_within(name: str, zone: str) -> bool:
    return name == zone or name.endswith(f".{zone}")


def to_fqdn(text: str, zone: str | None) -> str:
    """Resolve `@`, a relative name or a full name. Without `zone`, the name must be full."""
    text = text.strip()
    if text == "@":
        if zone is None:
            raise TaskError("The name @ needs a zone; give zone, or a full name.")
        return zone
    if zone and is_within(name := text.removesuffix("."), zone):
        return parse_record_name(name)
    if zone is None or is_within(normalize_name(text), zone):
        return parse_record_name(text)
    if text.endswith("."):
        raise TaskError(f"{text} is outside zone {zone}; correct zone, or omit the final dot of a relative name.")
    return parse_record_name(f"{text}.{zone}")
