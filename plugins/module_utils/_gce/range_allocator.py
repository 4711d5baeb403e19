"""Validates and allocates the CIDR blocks of secondary ranges."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from .._core.errors import TaskError
from .networks import is_overlapping

with suppress(ImportError):
    import netaddr

MAX_RANGES = 170
PREFIX_LENGTHS = range(4, 30)
AUTO_MODE_RANGE = "10.128.0.0/9"
_PROHIBITED = (
    "0.0.0.0/8",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "199.36.153.4/30",
    "199.36.153.8/30",
    "224.0.0.0/4",
    "255.255.255.255/32",
)
# A range lies inside one of these, or outside all of them.
_PRIVATE = (
    "10.0.0.0/8",
    "100.64.0.0/10",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.0.2.0/24",
    "192.88.99.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "198.51.100.0/24",
    "203.0.113.0/24",
    "240.0.0.0/4",
)


class AddressAllocator:
    """The allocated blocks of a VPC network, each with a description for error messages."""

    def __init__(self, allocated: Iterable[tuple[netaddr.IPNetwork, str]]) -> None:
        self._private_ranges = [netaddr.IPNetwork(cidr) for cidr in _PRIVATE]
        prohibited = [(netaddr.IPNetwork(cidr), f"{cidr}, which Google prohibits") for cidr in _PROHIBITED]
        self._allocated = [*prohibited, *allocated]
        self._free_by_pool: dict[netaddr.IPNetwork, netaddr.IPSet] = {}

    def allocate(self, cidr: netaddr.IPNetwork, range_name: str) -> None:
        for other, description in self._allocated:
            if is_overlapping(cidr, other):
                raise TaskError(f"{cidr} overlaps {description}; choose another block, or give a mask and a pool.")
        for private_range in self._private_ranges:
            if private_range in cidr and private_range != cidr:
                raise TaskError(f"{cidr} extends beyond the private block {private_range}; choose a block inside it.")
        self._allocated.append((cidr, f"range {range_name} ({cidr}) of this task"))
        for free in self._free_by_pool.values():
            free.remove(cidr)

    def find_free_network(self, pool: netaddr.IPNetwork, prefix_length: int) -> netaddr.IPNetwork:
        if pool not in self._free_by_pool:
            allocated = netaddr.IPSet([cidr for cidr, _description in self._allocated])
            self._free_by_pool[pool] = netaddr.IPSet([pool]) - allocated
        for free in self._free_by_pool[pool].iter_cidrs():
            if free.prefixlen <= prefix_length:
                return netaddr.IPNetwork((free.first, prefix_length), version=4)
        raise TaskError(f"No /{prefix_length} is free in the pool {pool}; give a larger pool or a smaller mask.")
