"""A client of the socket that vtysh uses. Starting vtysh would add 0.1 s to each takeover."""

from __future__ import annotations

import json
import re
import socket
import time
from collections.abc import Mapping
from contextlib import closing

from .. import paths

PRIMARY, SECONDARY = "cloudnet-primary", "cloudnet-secondary"
TIMEOUT = 3.0
# Seconds for which a crashed agent's routes stay as secondary, until the successor has announced.
_CRASH_OVERLAP = 0.5
_ANNOUNCEMENT = re.compile(rf"^ *network (\S+) route-map ({PRIMARY}|{SECONDARY})$", re.MULTILINE)


class BgpdClient:
    def __init__(self) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(TIMEOUT)
        try:
            self.socket.connect(str(paths.BGPD_SOCKET))
            self._execute("enable")
        except OSError:
            self.close()
            raise

    def close(self) -> None:
        self.socket.close()

    def list_sessions(self) -> dict[str, int]:
        """Map each established peer to the number of times that its session has come up."""
        peers = json.loads(self._execute("show bgp ipv4 unicast summary json")).get("peers", {})
        return {
            address: peer.get("connectionsEstablished", 0)
            for address, peer in peers.items()
            if peer["state"] == "Established"
        }

    def get_negotiated_hold_time(self) -> float:
        """Return the longest among the established sessions. A changed setting applies only to new sessions."""
        peers = json.loads(self._execute("show bgp neighbors json")).values()
        established = [peer for peer in peers if isinstance(peer, dict) and peer.get("bgpState") == "Established"]
        return float(max((peer["bgpTimerHoldTimeMsecs"] for peer in established), default=0) / 1000)

    def request_route_refresh(self) -> None:
        """Send each route server a message that changes no route, and that its TCP must acknowledge."""
        self._execute("clear bgp ipv4 unicast * soft in")

    def get_announcements(self) -> dict[str, str]:
        """Map each announced prefix to its route map."""
        return dict(_ANNOUNCEMENT.findall(self._execute("show running-config")))

    def apply_announcements(self, changes: Mapping[str, str | None]) -> None:
        """Announce each prefix with its route map, or withdraw it for None."""
        self._execute("configure terminal")
        self._execute("router bgp 65001")
        for prefix, route_map in changes.items():
            self._execute(f"address-family {'ipv6' if ':' in prefix else 'ipv4'} unicast")
            self._execute(f"network {prefix} route-map {route_map}" if route_map else f"no network {prefix}")
            self._execute("exit-address-family")
        self._execute("end")

    def _execute(self, command: str) -> str:
        self.socket.sendall(command.encode() + b"\0")
        reply = b""
        # A reply ends with three zero bytes and a status.
        while reply[-4:-1] != b"\0\0\0":
            if not (chunk := self.socket.recv(65536)):
                raise ConnectionResetError("it closed the connection")
            reply += chunk
        text = reply[:-4].decode(errors="replace")
        if reply[-1]:
            raise OSError(f"it rejected '{command}': {text.strip()}")
        return text


def withdraw_all_announcements() -> None:
    """End the lease of an agent that has exited. Reads no configuration and writes no file."""
    try:
        client = BgpdClient()
    except (FileNotFoundError, ConnectionRefusedError):
        return
    with closing(client):
        if prefixes := client.get_announcements():
            client.apply_announcements(dict.fromkeys(prefixes, SECONDARY))
            time.sleep(_CRASH_OVERLAP)
            client.apply_announcements(dict.fromkeys(prefixes))
