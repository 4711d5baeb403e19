"""Converts between the DNS engine's records and Linode's record objects."""

from __future__ import annotations

from .._core.plan import Json
from .._dns import txt
from .._dns.model import Record
from .._dns.rdata import Value, build_text_value, build_unparsed_value, parse_api_value


def get_relative_name(name: str, zone_name: str) -> str:
    """The apex is the empty string."""
    return name.removesuffix(zone_name).removesuffix(".")


def get_full_name(item: Json, zone_name: str) -> str:
    return f"{item['name'].lower()}.{zone_name}".removeprefix(".")


def parse_record(item: Json, zone_name: str) -> Record:
    return Record(get_full_name(item, zone_name), parse_record_value(item), item["ttl_sec"], handle=item["id"])


def parse_record_value(item: Json) -> Value:
    record_type, target = item["type"], item["target"]
    if record_type == "TXT":
        strings = txt.split_string(target.encode(errors="replace"))
        return build_text_value("TXT", strings) if target else build_unparsed_value("TXT", '""')
    if record_type == "CAA":
        target = f"0 {item['tag']} {txt.quote_strings([target.encode(errors='replace')])}"
    elif record_type == "MX":
        target = f"{item['priority']} {target or '.'}"
    elif record_type == "SRV":
        target = f"{item['priority']} {item['weight']} {item['port']} {target or '.'}"
    return parse_api_value(record_type, target)


def format_record(record: Record, zone_name: str) -> Json:
    """Return the body that creates or updates `record`. An update accepts the unchanged type."""
    name, value = get_relative_name(record.name, zone_name), record.value
    body: Json = {"type": value.type, "name": name, "ttl_sec": record.ttl}
    if isinstance(value.key, bytes):
        return body | {"target": value.key.decode()}
    if value.type == "CAA":
        return body | {"tag": value.fields["tag"], "target": value.fields["value"]}
    if value.type == "SRV":
        # Linode ignores the name, and builds it as _<service>._<protocol>. A subdomain is part of the protocol.
        service, _dot, protocol = name.partition(".")
        body |= {"service": service[1:], "protocol": protocol[1:]}
    # The other fields have the same names in the API. A null MX has an empty target.
    return body | value.fields | {"target": value.fields.get("target", value.text).removesuffix(".")}
