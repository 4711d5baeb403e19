"""Reads kernel state through netlink where starting `ip` or `ss` would slow a takeover."""

from __future__ import annotations

import socket
import struct
from collections.abc import Iterator

# Multicast groups, as bit masks.
ADDRESS_EVENTS = 0x10 | 0x100
ROUTE_AND_RULE_EVENTS = 0x40 | 0x400 | 0x80 | 1 << 18

_NETLINK_SOCK_DIAG = 4
_RTM_GETADDR, _SOCK_DIAG_BY_FAMILY = 22, 20
_NLMSG_ERROR, _NLMSG_DONE = 2, 3
_DUMP_REQUEST_FLAGS = 0x301
_IFA_ADDRESS, _IFA_LOCAL, _IFA_F_TENTATIVE = 1, 2, 0x40
_INET_DIAG_INFO, _TCP_ESTABLISHED = 2, 1
_INET_DIAG_MESSAGE_SIZE = 72
_TCP_INFO_BYTES_ACKED_OFFSET = 120


def open_subscription(groups: int) -> socket.socket:
    """Return a socket that becomes readable on a change. Callers read the state again instead of parsing events."""
    subscription = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
    subscription.bind((0, groups))
    subscription.setblocking(False)
    return subscription


def list_addresses() -> set[str]:
    """Return the usable addresses of all interfaces."""
    addresses = set()
    for message in _dump(socket.NETLINK_ROUTE, _RTM_GETADDR, bytes(8)):
        family, flags, attributes = message[0], message[2], _parse_attributes(message[8:])
        if family in (socket.AF_INET, socket.AF_INET6) and not flags & _IFA_F_TENTATIVE:
            addresses.add(socket.inet_ntop(family, attributes.get(_IFA_LOCAL) or attributes[_IFA_ADDRESS]))
    return addresses


def get_acknowledged_bytes(remote_port: int) -> dict[bytes, int]:
    """For each established IPv6 TCP connection to `remote_port`, return how many bytes the peer has acknowledged."""
    request = struct.pack(
        "BBBxI", socket.AF_INET6, socket.IPPROTO_TCP, 1 << (_INET_DIAG_INFO - 1), 1 << _TCP_ESTABLISHED
    ) + struct.pack("!2xH44x", remote_port)
    return {
        # The key is the connection's ports and addresses.
        message[4:40]: struct.unpack_from("Q", tcp_info, _TCP_INFO_BYTES_ACKED_OFFSET)[0]
        for message in _dump(_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, request)
        if (tcp_info := _parse_attributes(message[_INET_DIAG_MESSAGE_SIZE:]).get(_INET_DIAG_INFO))
    }


def _dump(protocol: int, message_type: int, request: bytes) -> Iterator[bytes]:
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol) as connection:
        connection.send(struct.pack("IHHII", 16 + len(request), message_type, _DUMP_REQUEST_FLAGS, 1, 0) + request)
        while True:
            data, offset = connection.recv(65536), 0
            while offset < len(data):
                length, reply_type = struct.unpack_from("IH", data, offset)
                if reply_type in (_NLMSG_DONE, _NLMSG_ERROR):
                    if error_number := -struct.unpack_from("i", data, offset + 16)[0]:
                        raise OSError(error_number, "the kernel rejected a netlink request")
                    return
                yield data[offset + 16 : offset + length]
                offset += (length + 3) & ~3


def _parse_attributes(data: bytes) -> dict[int, bytes]:
    attributes, offset = {}, 0
    while offset + 4 <= len(data):
        length, attribute_type = struct.unpack_from("HH", data, offset)
        attributes[attribute_type] = data[offset + 4 : offset + length]
        offset += (length + 3) & ~3
    return attributes
