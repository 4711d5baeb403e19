"""Reads and deletes the kernel's connection tracking entry for VRRP between two addresses, through netlink."""

from __future__ import annotations

import ipaddress
import socket
import struct

VRRP_PROTOCOL = 112

# From linux/netfilter/nfnetlink_conntrack.h.
_NETLINK_NETFILTER = 12
_GET, _DELETE = 0x101, 0x102
_REQUEST_WITH_ACK = 0x1 | 0x4
_ERROR_MESSAGE = 2
_NESTED = 0x8000
_ORIGINAL_TUPLE, _TUPLE_ADDRESSES, _TUPLE_PROTOCOL, _PROTOCOL_NUMBER = 1, 1, 2, 1
_SOURCE_ATTRIBUTE = {4: 1, 6: 3}
# A response has a netlink header, a netfilter header, and then the original tuple's addresses, the source first.
_SOURCE_OFFSET = 16 + 4 + 3 * 4


def find_initiator(own_address: str, peer: str) -> str | None:
    """Return the address whose packet created the entry, or None if there is no entry."""
    response = _send_request(_GET, own_address, peer)
    if not response or struct.unpack_from("H", response, 4)[0] == _ERROR_MESSAGE:
        return None
    return peer if response[_SOURCE_OFFSET:].startswith(ipaddress.ip_address(peer).packed) else own_address


def delete_entry(own_address: str, peer: str) -> None:
    _send_request(_DELETE, own_address, peer)


def _encode_attribute(attribute_type: int, value: bytes) -> bytes:
    return struct.pack("HH", 4 + len(value), attribute_type) + value + bytes(-len(value) % 4)


def _send_request(message_type: int, own_address: str, peer: str) -> bytes:
    """The kernel finds an entry by its tuple in either direction."""
    source, destination = ipaddress.ip_address(own_address), ipaddress.ip_address(peer)
    source_attribute = _SOURCE_ATTRIBUTE[source.version]
    addresses = _encode_attribute(source_attribute, source.packed)
    addresses += _encode_attribute(source_attribute + 1, destination.packed)
    protocol = _encode_attribute(_PROTOCOL_NUMBER, bytes([VRRP_PROTOCOL]))
    connection_tuple = _encode_attribute(_TUPLE_ADDRESSES | _NESTED, addresses)
    connection_tuple += _encode_attribute(_TUPLE_PROTOCOL | _NESTED, protocol)
    family = socket.AF_INET if source.version == 4 else socket.AF_INET6
    payload = struct.pack("BBH", family, 0, 0) + _encode_attribute(_ORIGINAL_TUPLE | _NESTED, connection_tuple)
    header = struct.pack("IHHII", 16 + len(payload), message_type, _REQUEST_WITH_ACK, 0, 0)
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_NETFILTER) as connection:
            connection.settimeout(1)
            connection.send(header + payload)
            return connection.recv(4096)
    except OSError:
        # A kernel without netfilter tracks no connections.
        return b""
