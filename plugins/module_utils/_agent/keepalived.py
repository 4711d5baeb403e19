"""Observes the VRRP election, and tells keepalived this member's priority."""

from __future__ import annotations

import os
import re
import socket
import struct
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from . import netlink, paths
from .config import GroupConfig
from .events import VrrpChanged
from .priorities import classify_priority
from .status import get_process_state
from .wakeup import drain_socket

# A tracked value this low puts an instance into the FAULT state.
_FAULT_VALUE = -254
_VRRP_PROTOCOL = 112
_SO_TIMESTAMPNS = 35
# A peer is silent after this many advert intervals, which is before keepalived's three.
_SILENT_INTERVAL_COUNT = 2.5
# Seconds that keepalived may take to leave the FAULT state after its priority file has changed.
_FAULT_EXIT_TIMEOUT = 1.0
_STATE_NOTIFICATION = re.compile(r'^INSTANCE "(.+)" (BACKUP|MASTER|FAULT|STOP) ', re.MULTILINE)
# A VRRPv3 header with virtual router id 0, which keepalived ignores. The group's id follows.
_RESIGNATION_REQUEST = b"\x31\x00\x00\x00\x00\x00\x00\x00cloudnet-failover resign "
FAULT_ERROR = "keepalived is in the FAULT state, or has not loaded this group"


class Advert(NamedTuple):
    priority: int
    source: str
    received_at: float


def create_priority_file(group_name: str) -> None:
    """Call before keepalived loads the instance. From 2.2.8, it ignores `init_file` on a reload."""
    if not (path := paths.get_priority_file(group_name)).exists():
        path.write_text(_format_tracked_value(_FAULT_VALUE))


def set_priority(config: GroupConfig, priority: int | None) -> None:
    """Write in place at a fixed width: keepalived never reads a partial value, and a full /run does not matter."""
    content = _format_tracked_value(_FAULT_VALUE if priority is None else priority - config.priority).encode()
    path = paths.get_priority_file(config.name)
    # Keepalived rereads the file whenever a writer closes it, so compare through a read-only descriptor.
    with suppress(FileNotFoundError), open(path, "rb", buffering=0) as file:
        if file.read() == content:
            return
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o644), "wb", buffering=0) as file:
        file.write(content)
        file.truncate()


def request_resignation(config: GroupConfig) -> None:
    """Ask the master's agent to end its term now. If the packet is lost, this member preempts the master instead."""
    family = socket.AF_INET6 if ":" in config.own_address else socket.AF_INET
    with suppress(OSError), socket.socket(family, socket.SOCK_RAW, _VRRP_PROTOCOL) as sender:
        sender.setblocking(False)
        sender.bind((config.own_address, 0))
        for peer in config.peer_addresses:
            sender.sendto(_RESIGNATION_REQUEST + bytes([config.vrid]), (peer, 0))


def _format_tracked_value(value: int) -> str:
    return f"{value:<5}\n"


class VrrpMonitor:
    """Combines the marker addresses, keepalived's process and notifications, and the other members' adverts."""

    def __init__(self, configs: Sequence[GroupConfig]) -> None:
        self.address_events = netlink.open_subscription(netlink.ADDRESS_EVENTS)
        families = {socket.AF_INET6 if ":" in config.own_address else socket.AF_INET for config in configs}
        self.advert_sockets = [_open_advert_socket(family) for family in families]
        self._names = {(config.vrid, peer): config.name for config in configs for peer in config.peer_addresses}
        self._adverts: dict[str, dict[str, Advert]] = {config.name: {} for config in configs}
        # The groups for which the last refresh received a request to resign.
        self.resignation_requests: set[str] = set()
        self._addresses = netlink.list_addresses()
        self._process_error: str | None = None
        self._pid = 0
        self._fifo: int | None = None
        self._faulty_instances: set[str] = set()
        self._eligible_since: dict[str, float] = {}
        self._priorities: dict[str, int] = {}
        # Since when each instance should have been winning the election without being master.
        self._overdue_since: dict[str, float] = {}
        self._refreshed_at = time.monotonic()

    def refresh(self, have_addresses_changed: bool) -> None:
        if have_addresses_changed:
            drain_socket(self.address_events)
            self._addresses = netlink.list_addresses()
        self._read_process_state()
        self._read_notifications()
        self._read_adverts()

    def record_priority(self, name: str, priority: int | None, now: float) -> None:
        self._priorities[name] = priority or 0
        if priority is None:
            self._eligible_since.pop(name, None)
        else:
            self._eligible_since.setdefault(name, now)

    def get_advert(self, config: GroupConfig) -> Advert | None:
        """Return the advert with the highest priority among the peers that are not silent."""
        oldest = self._refreshed_at - _SILENT_INTERVAL_COUNT * config.advert_interval
        return max([each for each in self._adverts[config.name].values() if each.received_at > oldest], default=None)

    def build_event(self, config: GroupConfig, advert: Advert | None) -> VrrpChanged:
        peer = classify_priority(advert.priority) if advert else None
        overdue_since = self._overdue_since.pop(config.name, self._refreshed_at)
        if config.own_address not in self._addresses:
            return VrrpChanged(False, peer, f"{config.interface} lacks {config.own_address}", has_address=False)
        # A killed or frozen keepalived leaves its marker behind.
        if self._process_error:
            return VrrpChanged(False, peer, self._process_error)
        if config.marker in self._addresses:
            return VrrpChanged(True, peer)
        eligible_duration = self._refreshed_at - self._eligible_since.get(config.name, self._refreshed_at)
        is_stuck = config.name in self._faulty_instances and eligible_duration > _FAULT_EXIT_TIMEOUT
        # A notification can be missed, and an instance that keepalived has not loaded sends none.
        if self._priorities.get(config.name, 0) > (advert.priority if advert else 0):
            self._overdue_since[config.name] = overdue_since
            is_stuck |= self._refreshed_at - overdue_since > config.election_timeout
        return VrrpChanged(False, peer, FAULT_ERROR if is_stuck else None)

    def _read_process_state(self) -> None:
        state = get_process_state(self._pid, "keepalived")
        if state == "dead":
            with suppress(OSError, ValueError):
                self._pid = int(paths.VRRP_PID_FILE.read_text())
            state = get_process_state(self._pid, "keepalived")
        errors = {"dead": "keepalived is not running", "frozen": "keepalived is frozen"}
        self._process_error = errors.get(state)

    def _read_notifications(self) -> None:
        """Keepalived holds its FIFO open for reading too, so notifications wait there while the agent reloads."""
        with suppress(OSError):
            if self._fifo is None:
                self._fifo = os.open(paths.VRRP_FIFO, os.O_RDONLY | os.O_NONBLOCK)
            if data := os.read(self._fifo, 65536):
                for name, state in _STATE_NOTIFICATION.findall(data.decode(errors="replace")):
                    (self._faulty_instances.add if state == "FAULT" else self._faulty_instances.discard)(name)
            else:
                # Keepalived has closed it, and may create another.
                os.close(self._fifo)
                self._fifo = None

    def _read_adverts(self) -> None:
        now, wall_time = time.monotonic(), time.time()
        self.resignation_requests.clear()
        for source in self.advert_sockets:
            is_ipv4 = source.family == socket.AF_INET
            # The bound keeps a flood of packets from stalling the daemon.
            for _index in range(4096):
                try:
                    packet, ancillary_data, _flags, sender = source.recvmsg(64, 32)
                except OSError:
                    break
                header = packet[(packet[0] & 0xF) * 4 :] if is_ipv4 else packet
                if header[:-1] == _RESIGNATION_REQUEST and (name := self._names.get((header[-1], sender[0]))):
                    self.resignation_requests.add(name)
                elif len(header) > 2 and (name := self._names.get((header[1], sender[0]))):
                    seconds, nanoseconds = struct.unpack("ll", ancillary_data[0][2])
                    # The clamp limits the effect of a step of the wall clock.
                    age = min(max(wall_time - seconds - nanoseconds / 1e9, 0.0), now - self._refreshed_at)
                    self._adverts[name][sender[0]] = Advert(header[2], sender[0], now - age)
        self._refreshed_at = now


def _open_advert_socket(family: socket.AddressFamily) -> socket.socket:
    """A raw socket receives a copy of each advert that passes the firewall."""
    source = socket.socket(family, socket.SOCK_RAW, _VRRP_PROTOCOL)
    source.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
    source.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
    source.setblocking(False)
    return source
