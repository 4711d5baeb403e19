"""Parses IP addresses and networks into their canonical form."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from .errors import TaskError

with suppress(ImportError):
    import netaddr

Parsed = TypeVar("Parsed")

_ADDRESS = ("an IP address", "192.0.2.1 or 2001:db8::1")


def parse_network(text: object) -> netaddr.IPNetwork:
    """Parse CIDR notation. A bare address is a /32 or /128 network."""
    network = _parse(netaddr.IPNetwork, text, "an IP address or a CIDR block", "192.0.2.1 or 192.0.2.0/24")
    if network.ip != network.network:
        raise TaskError(
            f"{text!r} has host bits set; write {network.cidr} for the network or {network.ip} for the address."
        )
    return network


def parse_address(text: object) -> netaddr.IPAddress:
    """Parse one address, with or without /32 or /128."""
    if "/" not in str(text):
        return _parse(netaddr.IPAddress, text, *_ADDRESS)
    if (network := _parse(netaddr.IPNetwork, text, *_ADDRESS)).size > 1:
        raise TaskError(f"{text!r} is a block of addresses; give one address, without /{network.prefixlen}.")
    return network.ip


def _parse(parser: Callable[[str], Parsed], text: object, description: str, example: str) -> Parsed:
    # YAML reads some unquoted IPv6 addresses as numbers; the original text cannot be recovered.
    if not isinstance(text, str):
        raise TaskError(f"{text!r} is not {description}; write it in quotes, like {example}.")
    try:
        return parser(text.strip())
    except (netaddr.AddrFormatError, ValueError):
        raise TaskError(f"{text!r} is not {description}; write it like {example}.") from None
