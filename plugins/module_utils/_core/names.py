"""Parses DNS names into their canonical form."""

from __future__ import annotations

import re
from contextlib import suppress

from .errors import TaskError

with suppress(ImportError):
    import dns.exception
    import dns.name

_LABELS = re.compile(r"(\*|[a-z0-9_-]+)(\.[a-z0-9_-]+)*")
# Most names need no conversion, and a zone has thousands.
_PLAIN = re.compile(r"(?=.{1,253}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?")


def parse_name(text: str, labels: re.Pattern[str] = _LABELS) -> str:
    """Return the name in lower case and Punycode, without the final dot. The result must match `labels`."""
    normalized = normalize_name(text)
    if not labels.fullmatch(normalized):
        raise TaskError(
            f"{text!r} is not a DNS name; use only letters, digits, hyphens and underscores between the dots."
        )
    return normalized


def normalize_name(text: str) -> str:
    """Like `parse_name`, but accept any character that DNS allows."""
    if _PLAIN.fullmatch(text):
        return text.removesuffix(".")
    try:
        name = dns.name.from_unicode(text.strip(), idna_codec=dns.name.IDNA_2008_Practical)
    except dns.exception.DNSException as error:
        raise TaskError(f"{text!r} is not a DNS name ({str(error).rstrip('.')}); correct it.") from None
    return name.to_text(omit_final_dot=True).lower()


def to_unicode_name(name: str) -> str:
    """Decode the Punycode labels of a parsed name."""
    if "xn--" in name:
        with suppress(dns.exception.DNSException):
            return dns.name.from_text(name).to_unicode(omit_final_dot=True, idna_codec=dns.name.IDNA_2008_Practical)
    return name
