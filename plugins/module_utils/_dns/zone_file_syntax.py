"""The lexical layer of zone files: entries, TTLs, `$GENERATE` and Cloudflare's annotations."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from .._core.errors import TaskError
from .._core.plan import Json
from .capabilities import MAX_TTL
from .record_types import HOST_TYPES
from .scalars import parse_boolean

with suppress(ImportError):
    import dns.exception
    import dns.ttl

MAX_TTL_LENGTH = 30
MAX_TEMPLATE_LENGTH = 255

_QUOTED_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_SPECIAL_CHARACTER = re.compile(r'[";()\\]')
# The last alternative matches a parenthesis, an unclosed quote or a trailing backslash.
_TOKEN = re.compile(rf'{_QUOTED_STRING}|;.*|(?:[^\s";()\\]+|\\.)+|\S')
_COUNTER = re.compile(r"\\\$|\$\$|\$(?:\{([+-]?\d{1,10})(?:,(\d{1,2})(?:,([doxX]))?)?\}|(?!\{))|(\$\{)")
_QUOTED_COMMENT = re.compile(rf"({_QUOTED_STRING})(?:\s+cf_tags=(.*))?")
_TAG = re.compile(rf"([^,:\s]+)(?::(?:({_QUOTED_STRING})|([^,]*)))?")


class Entry(NamedTuple):
    """One directive or record. Parentheses continue it over several lines."""

    line: int
    is_indented: bool
    # As written, with quotes and escapes.
    words: list[str]
    remark: str
    # The remark's semicolon directly follows an unquoted word.
    is_remark_attached: bool = False


def iter_entries(text: str) -> Iterator[Entry]:
    lines = enumerate(re.sub(r"\r\n?", "\n", text).split("\n"), 1)
    for number, line in lines:
        if _SPECIAL_CHARACTER.search(line):
            entry = _split_entry(number, line, lines)
        else:
            entry = Entry(number, line[:1].isspace(), line.split(), "")
        if entry.words:
            yield entry


def _split_entry(first_number: int, line: str, next_lines: Iterator[tuple[int, str]]) -> Entry:
    words: list[str] = []
    is_indented, is_attached = line[0].isspace(), False
    number, remark, depth = first_number, "", 0
    while True:
        for match in _TOKEN.finditer(line):
            token = match[0]
            if token[0] == ";":
                # Text copied from a web page has no-break spaces.
                remark = token[1:].replace("\xa0", " ").strip()
                is_attached |= bool(remark and re.match(r'[^\s"()]', line[match.start() - 1 : match.start()]))
            elif token == "(" or (token == ")" and depth):
                depth += 1 if token == "(" else -1
            elif token in (")", '"', "\\"):
                raise TaskError(f"line {number}: This is not zone-file syntax (unmatched {token}); correct it.")
            else:
                words.append(token)
        if not depth:
            return Entry(first_number, is_indented, words, remark, is_attached)
        number, line = next(next_lines, (0, ""))
        if not number:
            raise TaskError(f"line {first_number}: This is not zone-file syntax (unmatched parenthesis); correct it.")


@cache
def parse_ttl(word: str) -> int:
    with suppress(dns.exception.DNSException, ValueError):
        if len(word) <= MAX_TTL_LENGTH and (ttl := dns.ttl.from_text(word)) <= MAX_TTL:
            return ttl
    raise TaskError(f"{word!r} is not a TTL; write 0 to {MAX_TTL} seconds, or a duration such as 1h30m.")


def split_record(words: list[str]) -> tuple[int | None, str, list[str]]:
    """Return the TTL, the type and the value's words. The TTL and the class are optional, in either order."""
    ttl = None
    for index, word in enumerate(words[: min(3, len(words) - 1)]):
        if word[0].isdigit() and ttl is None:
            ttl = parse_ttl(word)
        # ANY is the class of a transfer's TSIG record.
        elif (keyword := word.upper()) not in ("IN", "ANY"):
            return ttl, keyword, words[index + 1 :]
    raise TaskError("The record lacks a type or a value; write NAME [TTL] [IN] TYPE VALUE.")


def parse_generate_range(text: str) -> range:
    bounds = re.fullmatch(r"([0-9]{1,10})-([0-9]{1,10})(?:/([1-9][0-9]{0,9}))?", text)
    if not bounds or not (numbers := range(int(bounds[1]), int(bounds[2]) + 1, int(bounds[3] or 1))):
        raise TaskError(f"{text!r} is not a range for $GENERATE; write it like 1-20 or 0-30/2.")
    return numbers


def expand_template(numbers: range, template: list[str]) -> Iterator[list[str]]:
    """Yield the words of each record of a `$GENERATE` directive."""
    if len(" ".join(template)) > MAX_TEMPLATE_LENGTH:
        raise TaskError(f"$GENERATE is longer than {MAX_TEMPLATE_LENGTH} characters; shorten it.")
    _ttl, record_type, value = split_record(template[1:])
    # BIND takes a value of several words in quotes.
    if record_type != "TXT" and len(value) == 1:
        template = [*template[:-1], *value[0].strip('"').split()]
    for number in numbers:
        yield [_COUNTER.sub(partial(_format_counter, number), word) for word in template]


def _format_counter(number: int, placeholder: re.Match[str]) -> str:
    offset, width, base, malformed = placeholder.groups()
    if malformed:
        raise TaskError("$GENERATE has an invalid modifier; write ${OFFSET,WIDTH,BASE} with base d, o, x or X.")
    return "$" if placeholder[0] in ("\\$", "$$") else format(number + int(offset or 0), f"0{width or 1}{base or 'd'}")


def parse_remark(record_type: str, remark: str, *, keep_comment: bool) -> Json:
    """Return the record's attributes. Cloudflare exports them as `; comment cf_tags=name:value,cf-proxied:true`."""
    if quoted := _QUOTED_COMMENT.fullmatch(remark):
        comment, tags = _decode_string(quoted[1]), quoted[2] or ""
    elif "cf_tags=" in remark:
        comment, _separator, tags = remark.rpartition("cf_tags=")
    else:
        comment, tags = remark, ""
    attributes: Json = {"comment": comment.strip()} if keep_comment and comment.strip() else {}
    for name, quoted_value, plain_value in _TAG.findall(tags):
        value = _decode_string(quoted_value) if quoted_value else plain_value.strip()
        if name.lower() == "cf-proxied":
            attributes |= {"proxied": parse_boolean(name, value or True)} if record_type in HOST_TYPES else {}
        elif name.lower() == "cf-flatten-cname":
            attributes["settings"] = {"flatten_cname": parse_boolean(name, value or True)}
        else:
            attributes.setdefault("tags", []).append(f"{name}:{value}" if value else name)
    return attributes


def _decode_string(text: str) -> str:
    """Decode a JSON string. A hand-written one may have other backslashes, or escapes of unprintable characters."""
    with suppress(ValueError):
        if (decoded := str(json.loads(text))).isprintable():
            return decoded
    return text[1:-1]
