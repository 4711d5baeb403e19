"""Linodes, addresses and ranges as plain data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from .._core.plan import Json
from .addresses import RANGE_PREFIXES, format_cidr, normalize_address


@dataclass(frozen=True)
class Linode:
    """Compared by id, so that two look-ups of one Linode are equal."""

    id: int
    label: str = field(compare=False)
    region: str = field(compare=False)
    status: str = field(compare=False)
    # Linode interfaces, as opposed to the older configuration profiles.
    has_interfaces: bool = field(compare=False)
    # Its own public and private addresses at the time of the look-up.
    ipv4: Sequence[str] = field(compare=False)

    @classmethod
    def parse(cls, item: Json) -> Linode:
        has_interfaces = item.get("interface_generation") == "linode"
        return cls(item["id"], item["label"], item["region"], item["status"], has_interfaces, item["ipv4"])

    @property
    def is_offline(self) -> bool:
        return self.status == "offline"


@dataclass(frozen=True)
class Address:
    address: str
    region: str
    linode_id: int | None = None
    rdns: str | None = None
    public: bool = True
    reserved: bool = False
    tags: Sequence[str] = ()
    gateway: str | None = None
    in_nat: bool = False

    @classmethod
    def parse(cls, item: Json) -> Address:
        return cls(
            address=normalize_address(item["address"]),
            region=item.get("region") or "",
            linode_id=item.get("linode_id"),
            rdns=(item.get("rdns") or "").lower().rstrip(".") or None,
            public=item.get("public") is not False,
            reserved=bool(item.get("reserved")),
            tags=item.get("tags") or (),
            gateway=item.get("gateway"),
            in_nat=bool(item.get("vpc_nat_1_1")),
        )

    def to_result(self) -> Json:
        return {
            "address": self.address,
            "region": self.region,
            "linode_id": self.linode_id,
            "public": self.public,
            "reserved": self.reserved,
            "tags": list(self.tags),
        }


@dataclass(frozen=True)
class Range:
    address: str
    region: str
    # The owner. None if it has been deleted, and possibly while the range is shared.
    linode_id: int | None
    # Routed by BGP announcements instead of a static route to the owner.
    is_bgp: bool
    shared_with: frozenset[int]

    @classmethod
    def parse(cls, item: Json) -> Range:
        """The API's object for one range names the owner only if the range is not shared."""
        if item["is_bgp"]:
            return cls(format_cidr(item), item["region"], None, True, frozenset(item["linodes"]))
        return cls(format_cidr(item), item["region"], next(iter(item["linodes"]), None), False, frozenset())

    @property
    def is_unrouted(self) -> bool:
        return self.is_bgp and not self.shared_with


@dataclass(frozen=True)
class PublicInterface:
    id: int
    # The primary address is first.
    ipv4: Sequence[str]
    ranges: Sequence[str]

    @classmethod
    def parse(cls, item: Json) -> PublicInterface:
        addresses = sorted(item["public"]["ipv4"]["addresses"], key=lambda address: not address["primary"])
        ranges = [range_item["range"] for range_item in item["public"]["ipv6"]["ranges"]]
        return cls(item["id"], [address["address"] for address in addresses], ranges)


@dataclass(frozen=True)
class LinodeAddresses:
    """The addresses that one Linode owns or shares."""

    linode: Linode
    slaac: Address | None
    public: Mapping[str, Address]
    private: Mapping[str, Address]
    shared_ipv4: frozenset[str]
    # Maps each range that is routed or shared to the Linode to whether it shows a static route.
    ranges: Mapping[str, bool]

    @classmethod
    def parse(cls, linode: Linode, response: Json) -> LinodeAddresses:
        ipv4, ipv6 = response["ipv4"], response.get("ipv6") or {}
        return cls(
            linode,
            slaac=Address.parse(ipv6["slaac"]) if ipv6.get("slaac") else None,
            public=parse_address_items(ipv4["public"]),
            private=parse_address_items(ipv4["private"]),
            shared_ipv4=frozenset(item["address"] for item in ipv4["shared"] if item["linode_id"] != linode.id),
            ranges={
                format_cidr(item): bool(item["route_target"])
                for item in ipv6.get("global", ())
                if item["prefix"] in RANGE_PREFIXES
            },
        )

    @property
    def routed_ranges(self) -> set[str]:
        return {cidr for cidr, is_routed in self.ranges.items() if is_routed}

    def is_owner_of(self, address: str) -> bool:
        return address in self.public or address in self.private

    def get_shares(self, ranges: Mapping[str, Range]) -> set[str]:
        """An owner may show a route for a shared range, so `ranges` should contain the `routed_ranges`."""
        return set(self.shared_ipv4) | {
            cidr
            for cidr, is_routed in self.ranges.items()
            if (self.linode.id in ranges[cidr].shared_with if cidr in ranges else not is_routed)
        }


def parse_address_items(items: Iterable[Json]) -> dict[str, Address]:
    return {item.address: item for item in map(Address.parse, items)}


def group_sharers_by_address(linodes: Iterable[LinodeAddresses]) -> dict[str, set[int]]:
    """No field of an IPv4 address lists the Linodes that share it; only their own share lists do."""
    sharers = defaultdict(set)
    for addresses in linodes:
        for address in addresses.shared_ipv4:
            sharers[address].add(addresses.linode.id)
    return dict(sharers)
