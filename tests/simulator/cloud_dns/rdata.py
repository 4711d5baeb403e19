"""The syntax of rrdata, and the notation in which Cloud DNS stores it."""

import re
from ipaddress import IPv4Address, IPv6Address

_HOST = r"(?P<host>\.|([\w*-]+\.)+)"
_HEX = r"(?P<hex>[0-9a-fA-F]+)"
_BASE64 = r"[A-Za-z0-9+/= ]+"
_STRING = r'"(?:[^"\\]|\\.)*"'
_PATTERNS = {
    **dict.fromkeys(("ALIAS", "CNAME", "NS", "PTR"), _HOST),
    **dict.fromkeys(("DS", "TLSA"), rf"\d+ \d+ \d+ {_HEX}"),
    **dict.fromkeys(("HTTPS", "SVCB"), rf"\d+ {_HOST}( .+)?"),
    "CAA": rf"\d+ \w+ {_STRING}",
    "DNSKEY": rf"\d+ \d+ \d+ {_BASE64}",
    "IPSECKEY": rf"\d+ \d+ \d+ \S+ {_BASE64}",
    "MX": rf"\d+ {_HOST}",
    "NAPTR": rf"\d+ \d+ {_STRING} {_STRING} {_STRING} {_HOST}",
    "SOA": r"\S+\. \S+\.( \d+){5}",
    "SRV": rf"\d+ \d+ \d+ {_HOST}",
    "SSHFP": rf"\d+ \d+ {_HEX}",
}
TYPES = {"A", "AAAA", "SPF", "TXT", *_PATTERNS}


def normalize_rdata(record_type, text, flags):
    """Return the stored notation. Raises ValueError if the text is invalid."""
    if record_type == "A":
        return str(IPv4Address(text))
    if record_type == "AAAA":
        return IPv6Address(text).compressed if flags.compresses_ipv6 else IPv6Address(text).exploded
    if record_type in ("SPF", "TXT"):
        strings = parse_txt_strings(text)
        length = len(text) if flags.txt_limit_counts_quotes else sum(map(len, strings))
        if not strings or length > 1000 or max(map(len, strings)) > 255:
            raise ValueError(text)
        return " ".join(_quote(string, flags.escapes_non_ascii) for string in strings)
    if not (match := re.fullmatch(_PATTERNS[record_type], text)):
        raise ValueError(text)
    if match.groupdict().get("hex") and flags.uppercases_hex:
        return text[: match.start("hex")] + match["hex"].upper()
    return text


def parse_txt_strings(text):
    """Unquoted text is split at spaces."""
    tokens = re.findall(rf'{_STRING}|[^\s"]+', text)
    return [re.sub(rb"\\(\d{3}|.)", _unescape, token.removeprefix('"').removesuffix('"').encode()) for token in tokens]


def _unescape(match):
    return bytes([int(match[1])]) if len(match[1]) == 3 else match[1]


def _quote(string, escapes_non_ascii):
    escaped = re.sub(rb'["\\]', lambda match: b"\\" + match[0], string)
    is_utf8 = string.decode(errors="ignore").encode() == string
    pattern = rb"[^ -~]" if escapes_non_ascii or not is_utf8 else rb"[\x00-\x1f\x7f]"
    return '"' + re.sub(pattern, lambda match: b"\\%03d" % match[0][0], escaped).decode() + '"'
