"""Normalizes a record's value, given as zone-file text or as fields."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from .._core.addresses import parse_address
from .._core.errors import TaskError
from .._core.plan import Json
from . import txt
from .record_types import ADDRESS_TYPES, TEXT_TYPES, TYPES

with suppress(ImportError):
    import dns.exception
    import dns.name
    import dns.rdata

MAX_RDATA_BYTES = 65535
# Every byte may be written as \DDD, and strings add quotes.
MAX_TEXT_LENGTH = 5 * MAX_RDATA_BYTES

# Most values of a large zone are already normalized, and need no parser.
_NORMALIZED_IPV4 = re.compile(r"(?:(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])(?:\.|\Z)){4}(?<!\.)")
_NORMALIZED_HOST = re.compile(r"(?=.{1,253}\Z)((?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63})(\.?)")


class Value(NamedTuple):
    type: str
    # Equal for all notations of one value. For TXT and SPF, the concatenated strings.
    key: str | bytes
    # The normalized notation, as results show it.
    text: str
    # By the names in record_types.py. TXT and SPF have `strings`. Empty for an address and for a malformed value.
    fields: Json


@cache
def parse_value(record_type: str, text: str, origin: str | None = None) -> Value:
    """Host names are taken as full, unless `origin` is given to complete those without a final dot."""
    if len(text) > MAX_TEXT_LENGTH:
        raise _build_size_error(record_type)
    if record_type in ADDRESS_TYPES:
        if (value := parse_address_value(text)).type != record_type:
            raise TaskError(f"{text!r} is not a value of type {record_type}; use type {value.type}, or omit type.")
        return value
    if record_type in TEXT_TYPES:
        return build_text_value(record_type, txt.parse_strings(text))
    if record_type in ("CNAME", "PTR") and (host := _NORMALIZED_HOST.fullmatch(text)) and (host[2] or not origin):
        return Value(record_type, host[1], host[1], {"target": host[1]})
    return _parse_structured_value(record_type, text, origin)


@cache
def parse_address_value(text: str) -> Value:
    if _NORMALIZED_IPV4.fullmatch(text):
        return Value("A", text, text, {})
    address = parse_address(text)
    normalized = str(address)
    return Value("A" if address.version == 4 else "AAAA", normalized, normalized, {})


def parse_api_value(record_type: str, text: str) -> Value:
    """Parse a listed record's zone-file text. A malformed value equals no other, but can be replaced or deleted."""
    if record_type in TYPES:
        with suppress(TaskError):
            return parse_value(record_type, text)
    return build_unparsed_value(record_type, text)


def build_unparsed_value(record_type: str, text: str) -> Value:
    return Value(record_type, text, text, {})


def build_text_value(record_type: str, strings: list[bytes]) -> Value:
    joined = b"".join(strings)
    if not joined:
        raise TaskError(f"The {record_type} value is empty; give its text.")
    if len(joined) + len(strings) > MAX_RDATA_BYTES:
        raise _build_size_error(record_type)
    return Value(record_type, joined, txt.format_strings(strings), {"strings": strings})


def parse_fields(record_type: str, data: Json) -> Value:
    fields = TYPES[record_type].fields
    names = [field.name for field in fields]
    if not names:
        raise TaskError(f"{record_type} records have no data; give value instead.")
    for name, value in data.items():
        if name not in names and value is not None:
            raise TaskError(f"data.{name} is not a field of {record_type} records; use only {', '.join(names)}.")
        if isinstance(value, bool | list | dict):
            raise TaskError(f"data.{name} is {value!r}; give a number or text.")
    given = {field.name: field.default if data.get(field.name) is None else data[field.name] for field in fields}
    if missing := [name for name, value in given.items() if value is None]:
        raise TaskError(f"data lacks {', '.join(missing)}; {record_type} records need {', '.join(names)}.")
    try:
        return parse_value(record_type, _format_fields(record_type, given))
    except ValueError:
        raise TaskError(f"data has text where {record_type} records need a number; correct it.") from None


def format_rdata(value: Value) -> str:
    """Return strict zone-file text: host names with their final dot, and TXT as quoted strings."""
    if not value.fields:
        return value.text
    if value.type in TEXT_TYPES:
        return txt.quote_strings(value.fields["strings"])
    # A host name is always the last field.
    needs_dot = TYPES[value.type].fields[-1].omits_final_dot and not value.text.endswith(".")
    return f"{value.text}." if needs_dot else value.text


def _parse_structured_value(record_type: str, text: str, origin: str | None) -> Value:
    spec = TYPES[record_type]
    # dnspython would stop at a line break or a semicolon, and drop the rest.
    line = text.replace("\r", " ").replace("\n", " ")
    try:
        suffix = dns.name.from_text(origin) if origin else None
        rdata = dns.rdata.from_text(
            "IN", spec.syntax or record_type, line, suffix, False, idna_codec=dns.name.IDNA_2008_Practical
        )
        if rdata.rdcomment is not None:
            raise ValueError("a semicolon outside quotes")
        fields = {field.name: field.read(rdata) for field in spec.fields}
    except (dns.exception.DNSException, ValueError) as error:
        raise TaskError(
            f"{text!r} is not a value of type {record_type} ({str(error).rstrip('.')}); write it like {spec.example}."
        ) from None
    normalized = _format_fields(record_type, fields)
    return Value(record_type, normalized, normalized, fields)


def _format_fields(record_type: str, fields: Json) -> str:
    return " ".join(field.format(fields[field.name]) for field in TYPES[record_type].fields).strip()


def _build_size_error(record_type: str) -> TaskError:
    return TaskError(f"The {record_type} value exceeds the DNS limit of {MAX_RDATA_BYTES:,} bytes; shorten it.")
