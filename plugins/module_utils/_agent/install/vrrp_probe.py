"""Tests that VRRP passes in each direction between members, which must all run the probe at the same time.

A stateful firewall without a VRRP rule accepts a peer's packets as replies for 10 minutes after the host has sent one.
Two measures prevent that from hiding a missing rule:
- The receiver deletes its connection tracking entry, and requires that a packet of the peer creates the next one.
- The member with the higher address sends nothing before it has received, for the firewalls outside the hosts.
"""

from __future__ import annotations

import errno
import ipaddress
import select
import socket
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from enum import Enum, IntEnum, auto

from ..config import GroupConfig
from ..errors import AgentError
from . import conntrack
from .firewall_advice import describe_inbound_block, describe_outbound_block

PROBE_TIMEOUT = 8.0
_SEND_INTERVAL = 0.01
# Without the rule, adverts are dropped too while the entry is missing. Each gap is much shorter than VRRP's timeout.
_MAX_GAP = 0.08
_GAP_INTERVAL = 0.7
_FAILURE_THRESHOLD = 2
# A VRRPv3 header with virtual router id 0, which no instance has, so keepalived ignores the packet.
_PREFIX = b"\x31\x00\x00\x00\x00\x00\x00\x00cloudnet-failover probe "


class _Message(IntEnum):
    # From the lower address, until the higher one has tested that direction.
    FORWARD = 1
    # From the higher address, until the lower one has tested the other direction.
    REVERSE = 2
    DONE = 3
    # Restores the sender's connection tracking entry.
    RESTORE = 4


class _Inbound(Enum):
    OPEN = auto()
    REPLIES_ONLY = auto()
    SILENT = auto()


class _Channel:
    """Exchanges numbered probe packets with one peer."""

    def __init__(self, own_address: str, peer: str, deadline: float) -> None:
        self._own_address, self._peer, self._deadline = own_address, peer, deadline
        self._sent_sequence = self._received_sequence = 0
        self.is_outbound_blocked = False
        family = socket.AF_INET6 if ":" in peer else socket.AF_INET
        self._socket = socket.socket(family, socket.SOCK_RAW, conntrack.VRRP_PROTOCOL)
        self._socket.setblocking(False)
        self._socket.bind((own_address, 0))
        self._socket.connect((peer, 0))

    def close(self) -> None:
        self._socket.close()

    def send(self, message: _Message) -> None:
        self._sent_sequence += 1
        try:
            self._socket.send(_PREFIX + bytes([message]) + self._sent_sequence.to_bytes(4, "big"))
        except OSError as error:
            # Other errors report an ICMP response to an earlier packet.
            self.is_outbound_blocked |= error.errno == errno.EPERM

    def send_until(self, message: _Message, response: _Message) -> bool:
        while time.monotonic() < self._deadline:
            self.send(message)
            if self._receive(response, time.monotonic() + _SEND_INTERVAL):
                return True
        return False

    def test_inbound(self, message: _Message) -> _Inbound:
        """Test whether the peer's packets are accepted as a new connection."""
        failure_count = 0
        while time.monotonic() < self._deadline and self._receive(message, self._deadline):
            conntrack.delete_entry(self._own_address, self._peer)
            while self._receive(message, 0):
                pass
            sequence = self._received_sequence
            if self._receive(message, time.monotonic() + _MAX_GAP):
                # An entry that this host's own keepalived created proves nothing.
                if conntrack.find_initiator(self._own_address, self._peer) != self._own_address:
                    return _Inbound.OPEN
                continue
            self.send(_Message.RESTORE)
            # If no sequence number is missing, the peer only paused.
            if self._receive(message, self._deadline) and self._received_sequence > sequence + 1:
                failure_count += 1
                if failure_count == _FAILURE_THRESHOLD:
                    return _Inbound.REPLIES_ONLY
                time.sleep(_GAP_INTERVAL)
        return _Inbound.SILENT

    def _receive(self, message: _Message, deadline: float) -> bool:
        while select.select([self._socket], [], [], max(deadline - time.monotonic(), 0))[0]:
            with suppress(OSError):
                packet = self._socket.recv(256)
                if packet[:-4].endswith(_PREFIX + bytes([message])):
                    self._received_sequence = int.from_bytes(packet[-4:], "big")
                    return True
        return False


def probe_peers(configs: Sequence[GroupConfig], peers: Sequence[str]) -> None:
    """Probe `peers`, or all peers if it is empty. Raise AgentError with one line for each blocked direction."""
    groups = {peer: config for config in configs for peer in config.peer_addresses if not peers or peer in peers}
    if unknown_peers := sorted(set(peers) - set(groups)):
        raise AgentError(f"{unknown_peers[0]} is not the VRRP address of another member.")
    deadline = time.monotonic() + PROBE_TIMEOUT
    with ThreadPoolExecutor(len(groups) or 1) as executor:
        results = executor.map(lambda peer: _probe_peer(groups[peer], peer, deadline), groups)
        errors = [error for peer_errors in results for error in peer_errors]
    if errors:
        raise AgentError("\n".join(errors))


def _probe_peer(config: GroupConfig, peer: str, deadline: float) -> list[str]:
    own_address = config.own_address
    with closing(_Channel(own_address, peer, deadline)) as channel:
        if ipaddress.ip_address(own_address).packed < ipaddress.ip_address(peer).packed:
            if not channel.send_until(_Message.FORWARD, _Message.REVERSE):
                if channel.is_outbound_blocked:
                    return [describe_outbound_block(config, peer, is_on_host=True)]
                return [f"{peer} did not answer the VRRP probe. Its own result names the blocked direction."]
            inbound, is_acknowledged = channel.test_inbound(_Message.REVERSE), True
            for _repetition in range(3):
                channel.send(_Message.DONE)
        else:
            inbound = channel.test_inbound(_Message.FORWARD)
            is_acknowledged = inbound is _Inbound.SILENT or channel.send_until(_Message.REVERSE, _Message.DONE)
    errors = []
    if inbound is not _Inbound.OPEN:
        errors.append(describe_inbound_block(config, peer, is_on_host=inbound is _Inbound.REPLIES_ONLY))
    if not is_acknowledged:
        errors.append(describe_outbound_block(config, peer, is_on_host=channel.is_outbound_blocked))
    return errors
