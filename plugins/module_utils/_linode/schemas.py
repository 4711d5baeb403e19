"""The response fields that the collection reads, for each request."""

from __future__ import annotations

import re

from .._core.plan import Json, Request
from .._core.schema import Schema

# The fields of an address inside an IPv6 range are not confirmed, so most are optional.
_ADDRESS: Json = {
    "address": str,
    "region?": str,
    "linode_id?": int,
    "rdns?": str,
    "public?": bool,
    "reserved?": bool,
    "tags?": [str],
    "vpc_nat_1_1?": dict,
}
_IPV4_ADDRESS = _ADDRESS | {"region": str, "linode_id": int | None, "rdns": str | None}
_RANGE: Json = {"range": str, "prefix": int}
_LINODE = {"id": int, "label": str, "region": str, "status": str, "ipv4": [str], "interface_generation?": str}
_LINODE_ADDRESSES = {
    "ipv4": {"public": [_ADDRESS], "private": [_ADDRESS], "shared": [{"address": str, "linode_id": int | None}]},
    "ipv6?": {"slaac?": _ADDRESS, "global": [_RANGE | {"route_target": str | None}]},
}
_PUBLIC_INTERFACE = {"ipv4": {"addresses": [{"address": str, "primary": bool}]}, "ipv6": {"ranges": [{"range": str}]}}
_CONFIG = {"id": int, "helpers": {"network": bool}}
_DOMAIN = {"id": int, "domain": str, "type": str, "status": str, "ttl_sec": int}
_RECORD = {
    "id": int,
    "type": str,
    "name": str,
    "target": str,
    "priority": int,
    "weight": int,
    "port": int,
    "ttl_sec": int,
    "tag": str | None,
}


def _build_page_schema(item_schema: Schema) -> Schema:
    return {"data": [item_schema], "pages": int}


# By a pattern for the method and the path, without the API version. The first match counts.
_SCHEMAS: dict[str, Schema] = {
    r"GET linode/instances": _build_page_schema(_LINODE),
    r"GET linode/instances/\d+": _LINODE,
    r"GET linode/instances/\d+/ips": _LINODE_ADDRESSES,
    r"GET linode/instances/\d+/configs": _build_page_schema(_CONFIG),
    r"PUT linode/instances/\d+/configs/\d+": _CONFIG,
    r"GET linode/instances/\d+/interfaces": {"interfaces": [{"id": int, "public?": _PUBLIC_INTERFACE}]},
    r"(GET|PUT) linode/instances/\d+/interfaces/settings": {"network_helper": bool},
    r"GET networking/ips": _build_page_schema(_ADDRESS),
    r"(GET|PUT) networking/ips/[\d.]+": _IPV4_ADDRESS,
    r"(GET|PUT) networking/ips/.+": _ADDRESS,
    r"GET networking/reserved/ips": _build_page_schema(_IPV4_ADDRESS),
    r"GET networking/ipv6/ranges": _build_page_schema(_RANGE | {"region": str, "route_target?": str}),
    r"POST networking/ipv6/ranges": {"range": str},
    r"GET networking/ipv6/ranges/.+": _RANGE | {"region": str, "is_bgp": bool, "linodes": [int]},
    r"GET domains": _build_page_schema(_DOMAIN),
    r"GET domains/\d+/records": {"data": [_RECORD], "pages": int, "results": int},
    r"(POST|PUT) domains/\d+/records(/\d+)?": _RECORD,
}


def get_response_schema(request: Request) -> Schema:
    operation = f"{request.method} {'/'.join(map(str, request.path[1:]))}"
    return next((schema for pattern, schema in _SCHEMAS.items() if re.fullmatch(pattern, operation)), {})
