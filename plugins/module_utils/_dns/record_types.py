"""The record types: the fields of each in zone-file order, and how they are read from dnspython."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from .._core.addresses import parse_address
from .._core.errors import TaskError
from .names import parse_record_name
from .txt import quote_strings

ADDRESS_TYPES = frozenset({"A", "AAAA"})
HOST_TYPES = ADDRESS_TYPES | {"CNAME"}
TEXT_TYPES = frozenset({"SPF", "TXT"})
# A record set of these types has one value.
SINGLETON_TYPES = frozenset({"ALIAS", "CNAME"})

MIN_ALTITUDE, MAX_ALTITUDE = -100_000, 42_849_672.95


class Field(NamedTuple):
    # Its key in the `data` option and in `Value.fields`.
    name: str
    # Extracts it from dnspython's rdata.
    read: Callable[[Any], Any]
    # Converts the result of `read` to zone-file text.
    format: Callable[[Any], str] = str
    default: Any = None
    # A host name, which `read` returns without its final dot.
    omits_final_dot: bool = False


class RecordType(NamedTuple):
    example: str
    fields: tuple[Field, ...]
    # The standard type with the same syntax, for a type that dnspython does not know.
    syntax: str | None = None


def _build_number_field(name: str, attribute: str = "") -> Field:
    return Field(name, lambda rdata: int(getattr(rdata, attribute or name)))


def _build_string_field(name: str, attribute: str = "") -> Field:
    return Field(
        name, lambda rdata: getattr(rdata, attribute or name).decode(), lambda text: quote_strings([str(text).encode()])
    )


def _build_hex_field(name: str, attribute: str = "") -> Field:
    return Field(name, lambda rdata: getattr(rdata, attribute or name).hex())


def _build_base64_field(name: str, attribute: str = "") -> Field:
    return Field(name, lambda rdata: b64encode(getattr(rdata, attribute or name)).decode())


def _build_host_field(
    name: str, attribute: str = "", *, keeps_final_dot: bool = False, may_be_root: bool = True
) -> Field:
    def read_host(rdata: Any) -> str:
        host = getattr(rdata, attribute or name).to_text()
        return "." if host == "." and may_be_root else parse_record_name(host) + "." * keeps_final_dot

    return Field(name, read_host, omits_final_dot=not keeps_final_dot)


def _build_decimal_field(name: str, read: Callable[[Any], float], default: int | None = 0) -> Field:
    return Field(name, read, lambda number: f"{float(number):.3f}".rstrip("0").rstrip("."), default)


def _build_angle_fields(prefix: str, attribute: str, directions: str) -> tuple[Field, ...]:
    def get_part(rdata: Any, index: int) -> int:
        return int(getattr(rdata, attribute)[index])

    return (
        Field(f"{prefix}_degrees", lambda rdata: get_part(rdata, 0)),
        Field(f"{prefix}_minutes", lambda rdata: get_part(rdata, 1), default=0),
        _build_decimal_field(
            f"{prefix}_seconds", lambda rdata: (get_part(rdata, 2) * 1000 + get_part(rdata, 3)) / 1000
        ),
        Field(f"{prefix}_direction", lambda rdata: directions[get_part(rdata, 4) < 0], lambda text: str(text).upper()),
    )


def _build_extent_field(name: str, attribute: str = "") -> Field:
    # The wire format has one significant digit, in centimetres.
    return _build_decimal_field(name, lambda rdata: float(f"{getattr(rdata, attribute or name):.0e}") / 100)


def _build_alias_type(example: str, syntax: str | None = None) -> RecordType:
    return RecordType(example, (_build_host_field("target", may_be_root=False),), syntax)


def _read_altitude(rdata: Any) -> float:
    # dnspython checks this range only when it converts a record to wire format.
    if not MIN_ALTITUDE <= (metres := rdata.altitude / 100) <= MAX_ALTITUDE:
        raise ValueError("altitude out of range")
    return round(float(metres), 2)


def _read_gateway(rdata: Any) -> str:
    """dnspython holds no gateway as None, an address as text, and a host as a name."""
    if rdata.gateway is None:
        return "."
    if isinstance(rdata.gateway, str):
        return str(parse_address(rdata.gateway))
    return f"{parse_record_name(rdata.gateway.to_text())}."


_SERVICE_BINDING = RecordType(
    "1 . alpn=h2,h3",
    (
        _build_number_field("priority"),
        _build_host_field("target", keeps_final_dot=True),
        Field("value", lambda rdata: "".join(rdata.to_text().split(" ", 2)[2:]), default=""),
    ),
)
_ASSOCIATION = RecordType(
    "3 1 1 HEX",
    (
        _build_number_field("usage"),
        _build_number_field("selector"),
        _build_number_field("matching_type", "mtype"),
        _build_hex_field("certificate", "cert"),
    ),
)

# Every type that some provider stores. Addresses and text have no fields.
TYPES = {
    "A": RecordType("192.0.2.1", ()),
    "AAAA": RecordType("2001:db8::1", ()),
    "ALIAS": _build_alias_type("target.example.net", syntax="CNAME"),
    "CAA": RecordType(
        '0 issue "letsencrypt.org"',
        (
            _build_number_field("flags"),
            Field("tag", lambda rdata: rdata.tag.decode().lower()),
            _build_string_field("value"),
        ),
    ),
    "CERT": RecordType(
        "1 12345 8 BASE64",
        (
            _build_number_field("type", "certificate_type"),
            _build_number_field("key_tag"),
            _build_number_field("algorithm"),
            _build_base64_field("certificate"),
        ),
    ),
    "CNAME": _build_alias_type("www.example.com"),
    "DNSKEY": RecordType(
        "256 3 13 BASE64",
        (
            _build_number_field("flags"),
            _build_number_field("protocol"),
            _build_number_field("algorithm"),
            _build_base64_field("public_key", "key"),
        ),
    ),
    "DS": RecordType(
        "12345 13 2 HEX",
        (
            _build_number_field("key_tag"),
            _build_number_field("algorithm"),
            _build_number_field("digest_type"),
            _build_hex_field("digest"),
        ),
    ),
    "HTTPS": _SERVICE_BINDING,
    "IPSECKEY": RecordType(
        "10 1 2 192.0.2.1 BASE64",
        (
            *(_build_number_field("precedence"), _build_number_field("gateway_type"), _build_number_field("algorithm")),
            Field("gateway", _read_gateway),
            _build_base64_field("public_key", "key"),
        ),
    ),
    "LOC": RecordType(
        "52 22 23 N 4 53 32 E 10m",
        (
            *_build_angle_fields("lat", "latitude", "NS"),
            *_build_angle_fields("long", "longitude", "EW"),
            _build_decimal_field("altitude", _read_altitude, default=None),
            _build_extent_field("size"),
            _build_extent_field("precision_horz", "horizontal_precision"),
            _build_extent_field("precision_vert", "vertical_precision"),
        ),
    ),
    "MX": RecordType(
        "10 mail.example.com",
        (_build_number_field("priority", "preference"), _build_host_field("target", "exchange")),
    ),
    "NAPTR": RecordType(
        '10 100 "S" "SIP+D2U" "" _sip._udp.example.com',
        (
            *(_build_number_field("order"), _build_number_field("preference")),
            *(_build_string_field("flags"), _build_string_field("service"), _build_string_field("regex", "regexp")),
            _build_host_field("replacement", keeps_final_dot=True),
        ),
    ),
    "NS": _build_alias_type("ns1.example.net"),
    "OPENPGPKEY": RecordType("BASE64", (_build_base64_field("key"),)),
    "PTR": _build_alias_type("host.example.com"),
    "SMIMEA": _ASSOCIATION,
    "SPF": RecordType("v=spf1 -all", ()),
    "SRV": RecordType(
        "10 20 5060 sip.example.com",
        (
            _build_number_field("priority"),
            _build_number_field("weight"),
            _build_number_field("port"),
            _build_host_field("target"),
        ),
    ),
    "SSHFP": RecordType(
        "4 2 HEX",
        (_build_number_field("algorithm"), _build_number_field("type", "fp_type"), _build_hex_field("fingerprint")),
    ),
    "SVCB": _SERVICE_BINDING,
    "TLSA": _ASSOCIATION,
    "TXT": RecordType("v=spf1 -all", ()),
    "URI": RecordType(
        '10 1 "https://example.com/"',
        (_build_number_field("priority"), _build_number_field("weight"), _build_string_field("target")),
    ),
}
PRIORITY_TYPES = frozenset(name for name, spec in TYPES.items() if spec.fields and spec.fields[0].name == "priority")


@cache
def parse_type(text: str) -> str:
    if (name := text.strip().upper()) not in TYPES:
        raise TaskError(f"{text!r} is not a record type that can be managed; use one of {', '.join(TYPES)}.")
    return name


def get_replaced_types(record_type: str) -> frozenset[str]:
    """Return the other types that `exclusive` removes: a CNAME replaces addresses, and an address a CNAME."""
    return ADDRESS_TYPES if record_type == "CNAME" else frozenset({"CNAME"} if record_type in ADDRESS_TYPES else ())
