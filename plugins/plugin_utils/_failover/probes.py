"""Probes sites from the controller. An error of the controller itself never counts as a site's failure."""

from __future__ import annotations

import socket
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from ipaddress import ip_address

from ...module_utils._agent.config import CheckConfig
from ...module_utils._agent.health_check import run_check
from ...module_utils._core.errors import TaskError
from .variables import Variables

_DISCARD_PORT = 9


class LocalProbeError(TaskError):
    """The controller cannot send to an address, so the state of its site is unknown."""


@dataclass(frozen=True)
class Probe:
    check: CheckConfig
    # An address is down after this many failed probes, which start `interval` seconds apart.
    fall: int
    interval: float

    @property
    def is_configured(self) -> bool:
        return bool(self.check.port or self.check.url)


def parse_probe(variables: Variables) -> Probe:
    check = CheckConfig(
        port=variables.get_optional_int("failover_switch_check_port", 1, 65535),
        url=variables.get_url("failover_switch_check_url"),
        timeout=variables.get_float("failover_switch_check_timeout", 0.1, 60),
    )
    fall = variables.get_int("failover_switch_check_fall", 1, 100)
    return Probe(check, fall, variables.get_float("failover_switch_check_interval", 0, 60))


def select_healthy_site(probe: Probe, sites: Mapping[str, Sequence[str]]) -> str:
    """Return the first site whose addresses are all up. Probe all in parallel, but wait for no later site."""
    errors = []
    with _start_probes(probe, [address for addresses in sites.values() for address in addresses]) as results:
        for site, addresses in sites.items():
            if (error := _get_site_error(addresses, results)) is None:
                return site
            errors.append(f"{site}: at {error}")
    raise TaskError(
        f"No host in failover_switch_hosts is eligible ({'; '.join(errors)}), so nothing was changed. "
        "Fix the failed check, or set failover_switch_to to another host."
    )


def wait_until_healthy(probe: Probe, addresses: Sequence[str], timeout: float) -> str | None:
    """Return None once every address is up, or the last error after `timeout` seconds."""
    if not probe.is_configured:
        return None
    deadline = time.monotonic() + timeout
    while True:
        with _start_probes(probe, addresses) as results:
            if (error := _get_site_error(addresses, results)) is None:
                return None
        if time.monotonic() >= deadline:
            return f"At {error}."
        time.sleep(min(max(probe.interval, 0.1), timeout))


def check_route(address: str) -> None:
    """Raise LocalProbeError unless the controller can send to `address`.

    The error of a TCP connection does not tell: a remote router also causes "network is unreachable". Connecting a UDP
    socket only looks up the local route, and sends nothing.
    """
    destination = ip_address(address)
    try:
        with socket.socket(socket.AF_INET6 if destination.version == 6 else socket.AF_INET, socket.SOCK_DGRAM) as udp:
            udp.connect((address, _DISCARD_PORT))
            source = ip_address(udp.getsockname()[0])
    except OSError as error:
        reason = error.strerror
    else:
        is_local_only = source.version == 6 and (source.is_link_local or source.is_loopback)
        if not is_local_only or destination.is_link_local or destination.is_loopback:
            return
        reason = f"its only source address is {source}"
    raise LocalProbeError(
        f"The controller cannot probe {address} ({reason}). This is a local error, not a failure of the site; "
        f"run the switch on a controller with an IPv{destination.version} route to it.",
        resource=address,
    )


def _get_site_error(addresses: Sequence[str], results: Mapping[str, Future[str | None]]) -> str | None:
    """A failed address makes the site down, whether or not its other addresses can be probed."""
    for address in sorted(addresses, key=lambda address: results[address].exception() is not None):
        if error := results[address].result():
            return f"{address}, {error}"
    return None


@contextmanager
def _start_probes(probe: Probe, addresses: Sequence[str]) -> Iterator[dict[str, Future[str | None]]]:
    """Yield each address's future error. Unlike a pool, daemon threads need not be awaited once the site is chosen."""
    attempts = {address: _AddressProbe(probe, address) for address in addresses}
    try:
        for attempt in attempts.values():
            threading.Thread(target=attempt.run, daemon=True).start()
        yield {address: attempt.result for address, attempt in attempts.items()}
    finally:
        for attempt in attempts.values():
            attempt.finished.set()


class _AddressProbe:
    """The probes of one address overlap, so a silent site costs one timeout instead of `fall` timeouts."""

    def __init__(self, probe: Probe, address: str) -> None:
        self._probe = probe
        self._address = address
        self._lock = threading.Lock()
        self._failure_count = 0
        self.finished = threading.Event()
        self.result: Future[str | None] = Future()

    def run(self) -> None:
        for _index in range(self._probe.fall):
            threading.Thread(target=self._send_probe, daemon=True).start()
            if self.finished.wait(self._probe.interval):
                return

    def _send_probe(self) -> None:
        outcome: str | Exception | None
        try:
            if outcome := run_check(self._probe.check, self._address):
                check_route(self._address)
        except Exception as error:  # Raised in the thread that reads the result.
            outcome = error
        with self._lock:
            self._failure_count += isinstance(outcome, str)
            if self.result.done() or (isinstance(outcome, str) and self._failure_count < self._probe.fall):
                return
            self.finished.set()
            if isinstance(outcome, Exception):
                self.result.set_exception(outcome)
            else:
                self.result.set_result(outcome)
