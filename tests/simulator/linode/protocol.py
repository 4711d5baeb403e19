"""What all routes share: errors, pages, filters, and the JSON form of an address."""

import json
import math
from ipaddress import ip_address, ip_network

from tests.simulator.linode.account import is_private
from tests.simulator.server import Response

REGIONS = {"us-east", "us-sea", "us-ord", "us-iad", "eu-west", "eu-central", "fr-par", "ap-south"}


def build_error_response(reason, field=None, status=400):
    return Response(status, {"errors": [{"reason": reason} | ({"field": field} if field else {})]})


def require(condition, reason, field=None):
    if not condition:
        raise build_error_response(reason, field)


def require_found(value):
    if not value:
        raise build_error_response("Not found", status=404)
    return value


def normalize_address(address):
    try:
        return str(ip_address(address))
    except ValueError:
        return None


def parse_filter(call):
    return json.loads(call.headers.get("X-Filter", "{}"))


def build_page(call, items):
    number, size = int(call.get_parameter("page", 1)), int(call.get_parameter("page_size", 100))
    require(25 <= size <= 500, "Must be 25-500", "page_size")
    pages = max(math.ceil(len(items) / size), 1)
    return {"data": items[(number - 1) * size : number * size], "page": number, "pages": pages, "results": len(items)}


def serialize_ipv4(entry, rdns):
    owner, public = entry.owner, not is_private(entry.address)
    default_name = f"{entry.address.replace('.', '-')}.ip.linodeusercontent.com"
    return {
        "address": entry.address,
        "gateway": entry.address.rpartition(".")[0] + ".1" if public else None,
        "subnet_mask": "255.255.255.0" if public else "255.255.128.0",
        "prefix": 24 if public else 17,
        "type": "ipv4",
        "public": public,
        "rdns": rdns.get(entry.address, default_name) if public and owner else None,
        "linode_id": owner and owner.id,
        "interface_id": owner.id * 10 if owner and owner.interfaces else None,
        "region": entry.region,
        "vpc_nat_1_1": {"address": "10.0.0.2", "subnet_id": 1, "vpc_id": 1} if entry.nat else None,
        "reserved": entry.reserved,
        "assigned_entity": owner
        and {"id": owner.id, "type": "linode", "label": owner.label, "url": f"/v4/linode/instances/{owner.id}"},
    } | ({"tags": entry.tags} if entry.reserved else {})


def serialize_ipv6(address, instance, rdns):
    return {
        "address": address,
        "gateway": "fe80::1",
        "subnet_mask": "ffff:ffff:ffff:ffff::",
        "prefix": 64,
        "type": "ipv6",
        "rdns": rdns.get(address),
        "linode_id": instance.id,
        "region": instance.region,
        "public": not ip_address(address).is_link_local,
    }


def serialize_range(ipv6_range):
    network = ip_network(ipv6_range.cidr)
    return {"range": str(network.network_address), "prefix": network.prefixlen, "region": ipv6_range.region}
