"""Converts TXT values between plain text, quoted strings and bytes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress

from .._core.errors import TaskError

with suppress(ImportError):
    import dns.exception
    import dns.tokenizer

MAX_STRING_BYTES = 255

_QUOTED = re.compile(r'".*"|\(\s*".*"\s*\)', re.DOTALL)
# The common case, which needs no tokenizer.
_ONE_STRING_WITHOUT_ESCAPES = re.compile(r'"[^"\\\r\n]*"')
_ESCAPES = {byte: f"\\{byte:03}" for byte in (*range(32), *range(127, 256))} | {ord('"'): '\\"', ord("\\"): "\\\\"}


def is_quoted(text: str) -> bool:
    return bool(_QUOTED.fullmatch(text))


def parse_strings(text: str) -> list[bytes]:
    """Return the strings of a value, each at most MAX_STRING_BYTES long. Unquoted text is taken literally."""
    if not is_quoted(text):
        return split_string(text.encode())
    if _ONE_STRING_WITHOUT_ESCAPES.fullmatch(text):
        return split_string(text[1:-1].encode())
    tokenizer = dns.tokenizer.Tokenizer(" ".join(re.split(r"\r?\n", text)))
    with suppress(dns.exception.DNSException, ValueError):
        tokens = tokenizer.get_remaining()
        if all(token.is_quoted_string() for token in tokens) and tokenizer.get().comment is None:
            return [part for token in tokens for part in split_string(token.unescape_to_bytes().value)]
    raise TaskError(f'{text!r} has unbalanced quotes; inside a quoted TXT string, write a quote as \\".')


def quote_strings(strings: Iterable[bytes]) -> str:
    return " ".join(f'"{string.decode("latin-1").translate(_ESCAPES)}"' for string in strings)


def format_strings(strings: list[bytes]) -> str:
    """Return plain text if `parse_strings` turns that into the same strings, else quoted strings."""
    joined = b"".join(strings)
    with suppress(UnicodeDecodeError):
        text = joined.decode()
        if text.isprintable() and text == text.strip() and not is_quoted(text) and strings == split_string(joined):
            return text
    return quote_strings(strings)


def split_string(string: bytes) -> list[bytes]:
    return [string[start : start + MAX_STRING_BYTES] for start in range(0, len(string) or 1, MAX_STRING_BYTES)]
