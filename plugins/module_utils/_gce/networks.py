"""Parses IPv4 addresses, CIDR blocks and masks. A mask, such as /24, stands for any free block of that size."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from .._core.addresses import parse_address, parse_network
from .._core.errors import TaskError

if TYPE_CHECKING:
    from netaddr import IPNetwork


def parse_ipv4_address(text: object) -> str:
    address = parse_address(text)
    if address.version != 4:
        raise TaskError(f"{address} is IPv6, which this module does not manage; give an IPv4 address.")
    return str(address)


def parse_ipv4_network(text: object) -> IPNetwork:
    network = parse_network(text)
    if network.version != 4:
        raise TaskError(f"{network} is IPv6, which this module does not manage; give an IPv4 address or block.")
    return network


def parse_network_or_mask(text: object) -> tuple[IPNetwork | None, int]:
    """Return the network, which is None for a mask, and the prefix length."""
    if isinstance(text, str) and (mask := re.fullmatch(r"/(3[0-2]|[12]?[0-9])", text.strip())):
        return None, int(mask[1])
    network = parse_ipv4_network(text)
    return network, network.prefixlen


def is_overlapping(first: IPNetwork, second: IPNetwork) -> bool:
    # Two CIDR blocks are either nested or disjoint.
    return first in second or second in first
