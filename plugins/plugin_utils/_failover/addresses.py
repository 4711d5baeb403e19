"""Classifies IP addresses."""

from __future__ import annotations

lazy import netaddr

INTERNAL_NETWORKS = ("10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")


def is_internal(address: str) -> bool:
    """Whether the address is of no use in public DNS."""
    ip = netaddr.IPAddress(address)
    return bool(netaddr.all_matching_cidrs(ip, INTERNAL_NETWORKS)) or ip.is_loopback() or ip.is_link_local()
