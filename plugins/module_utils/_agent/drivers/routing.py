"""Keeps Linode failover addresses usable on this host, while a standby's own connections reach the master.

Every member has a local route for the address in a table of its own. Rules select that table for packets from the
network and for marked sockets (health checks). Only the master also has the route in the kernel's `local` table.
"""

from __future__ import annotations

import json
import logging
import select
import subprocess
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .. import netlink
from ..config import AddressConfig, GroupConfig
from ..events import Intent
from ..health_check import LOCAL_SOCKET_MARK
from ..wakeup import Wakeup, drain_socket

# The number of the routing table, and the priority of the rules.
TABLE = 112
# Limits the work on a host whose routes change all the time.
MIN_RECONCILE_INTERVAL = 0.1
RETRY_INTERVAL = 1.0
_IP_TIMEOUT = 5.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RoutingState:
    """One address family's part of the kernel's state."""

    loopback_addresses: Collection[str] = ()
    # The destinations of the local routes in the `local` table and in TABLE.
    local_routes: Collection[str] = ()
    table_routes: Collection[str] = ()
    # The selectors of the rules that look up TABLE.
    rules: Collection[str] = ()


def plan_address(entry: AddressConfig, is_local: bool, state: RoutingState) -> Iterator[str]:
    """Yield the `ip` commands for one address. `is_local` says whether this host's own connections stay here."""
    address, is_ipv4 = entry.address, ":" not in entry.address
    if address not in state.table_routes:
        yield f"route replace local {address} dev lo table {TABLE}"
    # An IPv4 host cannot reply from an address that it lacks. An IPv6 host would choose it as its own source.
    if is_local or is_ipv4:
        if address not in state.loopback_addresses:
            yield f"address replace {_format_cidr(entry)} dev lo{'' if is_ipv4 else ' nodad'}"
    elif address in state.loopback_addresses:
        yield f"address delete {_format_cidr(entry)} dev lo"
    if not is_ipv4:
        return
    has_local_route = address in state.local_routes or address not in state.loopback_addresses
    if has_local_route and not is_local:
        yield f"route delete local {address} dev lo table local"
    elif is_local and not has_local_route:
        yield _format_local_route(address)
    # The replies to a marked socket, whose source is the address itself.
    if (selector := f"from {address} to {address}") not in state.rules:
        yield _format_rule("add", selector)


def _format_cidr(entry: AddressConfig) -> str:
    return f"{entry.address}/{entry.prefix.partition('/')[2]}"


def _format_local_route(address: str) -> str:
    return f"route replace local {address} dev lo table local proto kernel scope host src {address}"


def _format_rule(verb: str, selector: str) -> str:
    return f"rule {verb} priority {TABLE} {selector} lookup {TABLE}"


def _get_family(address: str) -> str:
    return "-6" if ":" in address else "-4"


def _run_ip(family: str, commands: Sequence[str]) -> subprocess.CompletedProcess[str]:
    arguments = ["ip", family, "-json", "-Numeric", "-force", "-batch", "-"]
    script = "".join(f"{command}\n" for command in commands)
    return subprocess.run(arguments, input=script, capture_output=True, text=True, timeout=_IP_TIMEOUT, check=False)


def _read_state(family: str) -> RoutingState:
    output = _run_ip(family, ["address show dev lo", "route show table all type local", "rule show"]).stdout
    links, routes, rules = map(json.loads, output.splitlines())
    return RoutingState(
        {entry["local"] for link in links for entry in link.get("addr_info", ())},
        {route["dst"] for route in routes if route.get("table") in ("255", "local")},
        {route["dst"] for route in routes if route.get("table") == str(TABLE)},
        {_format_selector(rule) for rule in rules if (rule["priority"], rule.get("table")) == (TABLE, str(TABLE))},
    )


def _format_selector(rule: dict[str, Any]) -> str:
    if "iif" in rule:
        return f"iif {rule['iif']}"
    return f"fwmark {int(rule['fwmark'], 0)}" if "fwmark" in rule else f"from {rule['src']} to {rule.get('dst', 'all')}"


def remove_address(entry: AddressConfig, keep_local: bool) -> None:
    """Undo the routing of an address that the agent no longer manages. With `keep_local`, it stays on `lo`."""
    address = entry.address
    if keep_local:
        commands = [f"address replace {_format_cidr(entry)} dev lo"]
        commands += [] if ":" in address else [_format_local_route(address)]
    else:
        commands = [f"address delete {_format_cidr(entry)} dev lo"]
    commands += [
        f"route delete local {address} dev lo table {TABLE}",
        _format_rule("delete", f"from {address} to {address}"),
    ]
    # A command fails if there is nothing to delete.
    _run_ip(_get_family(address), commands)


def remove_rules() -> None:
    for family in ("-4", "-6"):
        _run_ip(family, [_format_rule("delete", selector) for selector in _read_state(family).rules])


class RoutingManager:
    """Restores the addresses, routes and rules whenever the kernel reports a change."""

    def __init__(self, configs: Sequence[GroupConfig]) -> None:
        self._configs = configs
        self._intents = {config.name: Intent() for config in configs}
        self._can_mark_commands = True
        self._events = netlink.open_subscription(netlink.ADDRESS_EVENTS | netlink.ROUTE_AND_RULE_EVENTS)
        self._wakeup = Wakeup()
        self._last_error = ""

    def start(self) -> None:
        """Return when the addresses are usable, so that the first health check can reach them."""
        if any(config.check.command for config in self._configs):
            # Imported here because it loads ctypes.
            from .socket_mark import mark_service_sockets

            try:
                mark_service_sockets(LOCAL_SOCKET_MARK)
            except OSError as error:
                self._can_mark_commands = False
                log.warning("Cannot mark the check command's sockets (%s), so a standby connects to itself.", error)
        self._reconcile()
        threading.Thread(target=self._run, daemon=True).start()

    def set_intent(self, name: str, intent: Intent) -> None:
        self._intents[name] = intent
        self._wakeup.notify()

    def _run(self) -> None:
        while True:
            select.select([self._events, self._wakeup.reader], [], [], RETRY_INTERVAL if self._last_error else None)
            # The table already delivers the traffic, so the announcement gets the CPU first.
            time.sleep(MIN_RECONCILE_INTERVAL)
            self._reconcile()

    def _is_local(self, config: GroupConfig, entry: AddressConfig) -> bool:
        intent = self._intents[config.name]
        if config.check.command and not self._can_mark_commands:
            return True
        if not intent.joined:
            return entry.owner is None or config.members.get(entry.owner) == config.own_address
        return intent.mode in ("acquire", "hold")

    def _reconcile(self) -> None:
        drain_socket(self._events)
        drain_socket(self._wakeup.reader)
        entries = [(config, entry) for config in self._configs for entry in config.addresses]
        selectors = {f"fwmark {LOCAL_SOCKET_MARK}", *(f"iif {config.interface}" for config in self._configs)}
        error = ""
        try:
            for family in {_get_family(entry.address) for _config, entry in entries}:
                state = _read_state(family)
                commands = [_format_rule("add", selector) for selector in selectors if selector not in state.rules]
                for config, entry in entries:
                    if _get_family(entry.address) == family:
                        commands += plan_address(entry, self._is_local(config, entry), state)
                if commands:
                    error += _run_ip(family, commands).stderr
        except (OSError, ValueError, subprocess.TimeoutExpired) as exception:
            error = str(exception)
        if error and error != self._last_error:
            log.error("Cannot set up the failover addresses: %s", " ".join(error.split()))
        self._last_error = error
