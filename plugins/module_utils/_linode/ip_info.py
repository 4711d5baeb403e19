"""Describes addresses and Linodes for linode_ip_info."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._core.errors import TaskError
from .._core.parallel import run_concurrently
from .._core.parsing import list_unallocated_warnings
from .._core.plan import Json
from .addresses import find_containing_range, is_ipv6, sort_addresses
from .client import LinodeClient
from .model import Address, LinodeAddresses, PublicInterface, Range, parse_address_items
from .options import parse_addresses_and_ranges, parse_linodes
from .paths import IPS
from .queries import (
    find_addresses,
    find_linodes,
    find_ranges,
    get_ipv4_sharers,
    get_linode_addresses,
    get_public_interfaces,
    get_region,
    list_range_regions,
)
from .validation import build_linode_not_found_error, build_not_in_account_error


def get_ip_info(client: LinodeClient, params: Json) -> Json:
    if params["address"] is params["linode"] is params["region"] is None:
        raise TaskError("address, linode and region are all null or omitted; give one of them.")
    names = parse_linodes(params["linode"] or ())
    address_texts = parse_addresses_and_ranges("address", params["address"] or ())
    matches, (texts, items) = run_concurrently(
        lambda: find_linodes(client, names), lambda: _find_items(client, address_texts, params["region"])
    )
    missing_linodes = [name for name, linode in zip(names, matches, strict=True) if not linode]
    if missing_linodes and not params["ignore_missing"]:
        raise build_linode_not_found_error(missing_linodes[0])
    linodes = list(filter(None, matches))
    linode_addresses, interfaces = run_concurrently(
        lambda: get_linode_addresses(client, linodes), lambda: get_public_interfaces(client, linodes)
    )
    ranges = find_ranges(client, [*texts, *(cidr for owned in linode_addresses.values() for cidr in owned.ranges)])
    descriptions = [_describe_address(text, items, ranges) for text in texts]
    missing_addresses = [text for text, description in zip(texts, descriptions, strict=True) if not description]
    if missing_addresses and not params["ignore_missing"]:
        raise build_not_in_account_error(missing_addresses[0])
    addresses = list(filter(None, descriptions))
    if params["sharing"]:
        _add_sharers(client, addresses, ranges)
    warnings = list_unallocated_warnings(params)
    return {
        "addresses": addresses,
        "linodes": [
            _describe_linode(linode_addresses[linode.id], interfaces.get(linode.id), ranges) for linode in linodes
        ],
        "missing_addresses": missing_addresses,
        "missing_linodes": missing_linodes,
    } | ({"warnings": warnings} if warnings else {})


def _find_items(client: LinodeClient, texts: list[str], region: str | None) -> tuple[list[str], dict[str, Address]]:
    """Return the addresses and ranges to describe, and the API's objects for the addresses."""
    if region is None:
        return texts, find_addresses(client, [text for text in texts if "/" not in text])
    region = get_region(client, region)
    listing = client.list_all(*IPS, filters={"region": region})
    items = parse_address_items(item for item in listing if item.get("region") == region)
    cidrs = [cidr for cidr, range_region in list_range_regions(client).items() if range_region == region]
    return sort_addresses([*items, *cidrs]), items


def _describe_address(text: str, items: Mapping[str, Address], ranges: Mapping[str, Range]) -> Json | None:
    item = items.get(text)
    if cidr := find_containing_range(text, ranges):
        item = Address(text, ranges[cidr].region, ranges[cidr].linode_id, item.rdns if item else None)
    if not item:
        return None
    address_type = "range" if text == cidr else "in_range" if cidr else "slaac" if is_ipv6(text) else "ipv4"
    return item.to_result() | {"type": address_type, "range": cidr, "rdns": item.rdns, "gateway": item.gateway}


def _add_sharers(client: LinodeClient, results: Sequence[Json], ranges: Mapping[str, Range]) -> None:
    sharers = get_ipv4_sharers(client, [result["region"] for result in results if result["type"] == "ipv4"])
    for result in results:
        sharer_ids = ranges[result["range"]].shared_with if result["range"] else sharers.get(result["address"], ())
        result["shared_with"] = sorted(sharer_ids)


def _describe_linode(owned: LinodeAddresses, interface: PublicInterface | None, ranges: Mapping[str, Range]) -> Json:
    linode, slaac = owned.linode, owned.slaac
    primary = interface.ipv4[:1] if interface else ()
    return {
        "id": linode.id,
        "label": linode.label,
        "region": linode.region,
        "status": linode.status,
        "interface_generation": "linode" if linode.has_interfaces else "legacy_config",
        "slaac": slaac and slaac.address,
        "public_ipv4": sorted(owned.public, key=lambda address: address not in primary),
        "private_ipv4": list(owned.private),
        "ranges": sort_addresses(cidr for cidr, item in ranges.items() if item.linode_id == linode.id),
        "shared": sort_addresses(owned.get_shares(ranges)),
        "rdns": {item.address: item.rdns for item in (*owned.public.values(), slaac) if item},
    }
