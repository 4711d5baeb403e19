"""Operations on addresses as strings. An address is in canonical form, and a range is in CIDR form."""

from __future__ import annotations

from collections.abc import Container, Iterable
from contextlib import suppress

from .._core.plan import Json

with suppress(ImportError):
    import netaddr

PRIVATE_NETWORK = "192.168.128.0/17"
RANGE_PREFIXES = (64, 56)


def is_ipv6(address: str) -> bool:
    return ":" in address


def is_private(address: str) -> bool:
    return not is_ipv6(address) and netaddr.IPAddress(address) in netaddr.IPNetwork(PRIVATE_NETWORK)


def normalize_address(address: str) -> str:
    return str(netaddr.IPAddress(address)) if is_ipv6(address) else address


def format_cidr(range_item: Json) -> str:
    return f"{normalize_address(range_item['range'])}/{range_item['prefix']}"


def strip_prefix_length(address: str) -> str:
    return address.partition("/")[0]


def sort_addresses(addresses: Iterable[str]) -> list[str]:
    return sorted(addresses, key=lambda address: netaddr.IPNetwork(address).key())


def find_containing_range(address: str, cidrs: Container[str]) -> str | None:
    """Return the range in `cidrs` that equals or contains `address`, which may be a network."""
    if not is_ipv6(address):
        return None
    network = netaddr.IPNetwork(address)
    prefixes = [prefix for prefix in RANGE_PREFIXES if prefix <= network.prefixlen]
    supernets = (str(netaddr.IPNetwork(f"{network.ip}/{prefix}").cidr) for prefix in prefixes)
    return next((cidr for cidr in supernets if cidr in cidrs), None)
