"""Looks up Linodes, addresses and ranges: a few with one request each, many with one listing."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from .._core.errors import TaskError
from .._core.parallel import MAX_PARALLEL, map_concurrently
from .._core.plan import Json
from .addresses import find_containing_range, format_cidr, is_ipv6, is_private, strip_prefix_length
from .client import LinodeClient
from .model import (
    Address,
    Linode,
    LinodeAddresses,
    PublicInterface,
    Range,
    group_sharers_by_address,
    parse_address_items,
)
from .paths import INSTANCES, IPS, RANGES, REGIONS
from .validation import build_linode_not_found_error, format_shared_error

# This many items take one round of concurrent requests.
MAX_INDIVIDUAL_LOOKUPS = MAX_PARALLEL


def get_region(client: LinodeClient, text: str) -> str:
    if not (region := text.strip().lower()):
        raise TaskError("region is blank; give a region's id, like us-east.")
    if client.get_or_compute(("region", region), lambda: client.find(*REGIONS, region)) is None:
        raise TaskError(f"Linode has no region {region!r}; give a region's id, like us-east.", resource=region)
    return region


def find_linodes(client: LinodeClient, names: Sequence[str]) -> list[Linode | None]:
    """Return the Linode for each of `names`, in order. A name of digits is an id, and any other is a label."""

    def fetch_items(name: str) -> list[Json]:
        if not name.isdecimal():
            return client.list_all(*INSTANCES, filters={"label": name})
        return [item] if (item := client.find(*INSTANCES, name)) else []

    def match_names(items: Sequence[Json]) -> list[Linode | None]:
        labels = {item["label"]: item for item in items if not item["label"].isdecimal()}
        index = {label.lower(): item for label, item in labels.items()} | labels
        index |= {str(item["id"]): item for item in items}
        return [Linode.parse(item) if (item := index.get(name, index.get(name.lower()))) else None for name in names]

    if len(set(names)) <= MAX_INDIVIDUAL_LOOKUPS:
        linodes = match_names([item for items in map_concurrently(fetch_items, set(names)) for item in items])
        # The label filter may be case-sensitive, so a missing label needs the full listing.
        if all(linode or name.isdecimal() for name, linode in zip(names, linodes, strict=True)):
            return linodes
    return match_names(client.list_all(*INSTANCES))


def get_linodes(client: LinodeClient, names: Sequence[str]) -> list[Linode]:
    linodes = find_linodes(client, names)
    if None in linodes:
        raise build_linode_not_found_error(names[linodes.index(None)])
    return list(filter(None, linodes))


def get_linodes_by_id(client: LinodeClient, linode_ids: Iterable[int | None]) -> list[Linode]:
    return get_linodes(client, [str(linode_id) for linode_id in sorted(set(filter(None, linode_ids)))])


def list_linodes(client: LinodeClient) -> list[Linode]:
    return list(map(Linode.parse, client.list_all(*INSTANCES)))


def list_region_linodes(
    client: LinodeClient, regions: Iterable[str], *, skip_large_regions: bool = False
) -> list[Linode]:
    """`skip_large_regions` keeps the number of later requests independent of the account's size."""

    def list_region(region: str) -> list[Linode]:
        list_items = client.list_if_short if skip_large_regions else client.list_all
        items = list_items(*INSTANCES, filters={"region": region})
        return [Linode.parse(item) for item in items if item["region"] == region]

    return [linode for linodes in map_concurrently(list_region, set(regions)) for linode in linodes]


def get_linode_addresses(client: LinodeClient, linodes: Iterable[Linode]) -> dict[int, LinodeAddresses]:
    def get_addresses(linode: Linode) -> LinodeAddresses:
        addresses = LinodeAddresses.parse(linode, client.get(*INSTANCES, linode.id, "ips"))
        if addresses.slaac:
            # Saves a request in `_find_slaac_owner`.
            client.get_or_compute(("slaac", addresses.slaac.address), lambda: linode.id)
        return addresses

    return {addresses.linode.id: addresses for addresses in map_concurrently(get_addresses, dict.fromkeys(linodes))}


def get_other_linode_addresses(client: LinodeClient, linodes: Iterable[Linode]) -> list[LinodeAddresses]:
    """For Linodes that the task does not name: one that has just been deleted is omitted."""

    def find_linode_addresses(linode: Linode) -> LinodeAddresses | None:
        response = client.find(*INSTANCES, linode.id, "ips")
        return LinodeAddresses.parse(linode, response) if response else None

    return list(filter(None, map_concurrently(find_linode_addresses, linodes)))


def get_ipv4_sharers(
    client: LinodeClient, regions: Iterable[str], *, skip_large_regions: bool = False
) -> dict[str, set[int]]:
    """Map each shared IPv4 address of `regions` to the ids of its sharers. Takes one request for each Linode."""
    linodes = list_region_linodes(client, regions, skip_large_regions=skip_large_regions)
    return group_sharers_by_address(get_other_linode_addresses(client, linodes))


def find_shared_error(client: LinodeClient, items: Sequence[Address]) -> str | None:
    """Return the error message for the first of `items` that is shared."""
    sharers = get_ipv4_sharers(client, [item.region for item in items])
    shared = (item.address for item in items if item.address in sharers)
    return next((format_shared_error(address, sharers[address]) for address in shared), None)


def get_public_interfaces(client: LinodeClient, linodes: Iterable[Linode]) -> dict[int, PublicInterface]:
    """Return the public interface of each Linode that uses Linode interfaces and has one, by Linode id."""
    linode_ids = list({linode.id for linode in linodes if linode.has_interfaces})
    responses = map_concurrently(lambda linode_id: client.get(*INSTANCES, linode_id, "interfaces"), linode_ids)
    return {
        linode_id: PublicInterface.parse(item)
        for linode_id, response in zip(linode_ids, responses, strict=True)
        for item in response["interfaces"]
        if item.get("public")
    }


def find_addresses(client: LinodeClient, addresses: Collection[str]) -> dict[str, Address]:
    """Return those that the account has. An address inside a range may be missing if it has no reverse DNS."""
    private = set(filter(is_private, addresses))
    public = set(addresses) - private
    if len(public) <= MAX_INDIVIDUAL_LOOKUPS:
        items = list(filter(None, map_concurrently(lambda address: client.find(*IPS, address), public)))
    else:
        # The reverse DNS of IPv6 addresses is the slow part of this listing.
        items = client.list_all(*IPS, skip_ipv6_rdns="false" if any(map(is_ipv6, public)) else "true")
    index = parse_address_items(items) | _find_private_addresses(client, private)
    return {address: index[address] for address in addresses if address in index}


def _find_private_addresses(client: LinodeClient, addresses: set[str]) -> dict[str, Address]:
    """Only the address list of its Linode is certain to contain a private address."""
    is_short = len(addresses) <= MAX_INDIVIDUAL_LOOKUPS
    all_filters: list[Json] = [{"ipv4": address} for address in addresses] if is_short else [{}]
    listings = map_concurrently(lambda filters: client.list_all(*INSTANCES, filters=filters), all_filters)
    owners = [Linode.parse(item) for items in listings for item in items if addresses.intersection(item["ipv4"])]
    return {
        item.address: item for owned in get_linode_addresses(client, owners).values() for item in owned.private.values()
    }


def list_range_regions(client: LinodeClient) -> dict[str, str]:
    """Map every range of the account to its region."""
    return {cidr: item["region"] for cidr, item in _list_range_items(client).items()}


def find_ranges(client: LinodeClient, addresses: Iterable[str], *, with_owners: bool = True) -> dict[str, Range]:
    """Return the ranges that equal or contain any of `addresses`. Without `with_owners`, a shared one has no owner."""
    texts = set(filter(is_ipv6, addresses))
    ranges = _find_ranges_by_cidr(client, {text for text in texts if "/" in text})
    unmatched = texts - ranges.keys()
    # Listings have a low rate limit. Only a part of a range, or the owner of a shared range, needs one.
    if not unmatched and not (with_owners and any(item.is_bgp for item in ranges.values())):
        return ranges
    listed = _list_range_items(client)
    ranges |= _find_ranges_by_cidr(
        client, {cidr for text in unmatched if (cidr := find_containing_range(text, listed))}
    )

    def add_owner(item: Range) -> Range:
        slaac = with_owners and item.is_bgp and listed.get(item.address, {}).get("route_target")
        return replace(item, linode_id=_find_slaac_owner(client, slaac)) if slaac else item

    return {item.address: item for item in map_concurrently(add_owner, ranges.values())}


def _list_range_items(client: LinodeClient) -> dict[str, Json]:
    return {format_cidr(item): item for item in client.list_all(*RANGES)}


def _find_ranges_by_cidr(client: LinodeClient, cidrs: Collection[str]) -> dict[str, Range]:
    responses = map_concurrently(lambda cidr: client.find(*RANGES, strip_prefix_length(cidr)), cidrs)
    return {item.address: item for item in map(Range.parse, filter(None, responses)) if item.address in cidrs}


def _find_slaac_owner(client: LinodeClient, slaac: str) -> int | None:
    # A SLAAC address never moves to another Linode.
    return client.get_or_compute(("slaac", slaac), lambda: (client.find(*IPS, slaac) or {}).get("linode_id"))
