"""The Linode driver: announces through FRR the addresses of which this member is master."""

from __future__ import annotations

import logging
import select
import socket
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress

from .. import netlink
from ..config import GroupConfig
from ..events import DriverReported, Intent, ProbeSucceeded
from ..storage import has_flag, set_flag
from ..wakeup import Wakeup, drain_socket
from .base import Post
from .bgp_planner import BgpPlanner
from .bgpd import PRIMARY, BgpdClient
from .routing import RoutingManager

BGP_PORT = 179
POLL_INTERVAL = 1.0
# While bgpd or its sessions are down and an operator is waiting.
FAST_POLL_INTERVAL = 0.05
FAST_POLL_DURATION = 5.0
PROBE_POLL_INTERVAL = 0.005
# Seconds without an acknowledgement after which this member counts as isolated.
PROBE_TIMEOUT = 1.0
# The loop is hung if it has not started an iteration for this many seconds.
MAX_ITERATION_DURATION = 15.0

log = logging.getLogger(__name__)


class LinodeDriver:
    def __init__(self, configs: Sequence[GroupConfig], post: Post) -> None:
        self._configs = {config.name: config for config in configs}
        self._post = post
        self._iterated_at = now = time.monotonic()
        self._planner = BgpPlanner(configs, now)
        self._routing = RoutingManager(configs)
        self._intents = dict.fromkeys(self._configs, Intent())
        self._reports: dict[str, DriverReported] = {}
        self._reported_intents: dict[str, Intent] = {}
        self._shared = {config.name for config in configs if has_flag(config, "bgp-was-up")}
        self._sessions: dict[str, int] = {}
        self._probed_terms: dict[str, int] = {}
        # The running probe: its start, each connection's acknowledged bytes then, and the terms that it answers.
        self._probe: tuple[float, dict[bytes, int], dict[str, int]] | None = None
        self._fast_poll_until = now + FAST_POLL_DURATION
        self._wakeup = Wakeup()

    def start(self) -> None:
        self._routing.start()
        threading.Thread(target=self._run, daemon=True).start()

    def set_intent(self, name: str, intent: Intent) -> None:
        self._intents[name] = intent
        self._wakeup.notify()
        self._routing.set_intent(name, intent)

    def retry_now(self) -> None:
        self._fast_poll_until = time.monotonic() + FAST_POLL_DURATION
        self._wakeup.notify()

    def is_responsive(self, now: float) -> bool:
        return now - self._iterated_at < MAX_ITERATION_DURATION

    def _run(self) -> None:
        while True:
            self._iterated_at = time.monotonic()
            try:
                with closing(BgpdClient()) as client:
                    while True:
                        self._reconcile(client)
                        # The socket becomes readable when bgpd exits.
                        self._wait(client.socket)
            except (OSError, ValueError) as error:
                self._sessions, self._probe = {}, None
                reason = getattr(error, "strerror", None) or error
                self._report(dict(self._intents), {}, f"bgpd does not work ({reason})")
                self._wait()

    def _wait(self, *sources: socket.socket) -> None:
        now = time.monotonic()
        timeout = min(POLL_INTERVAL, self._planner.get_next_deadline(now) - now)
        if self._probe:
            timeout = FAST_POLL_INTERVAL if self._planner.is_isolated else PROBE_POLL_INTERVAL
        elif not self._sessions and now < self._fast_poll_until:
            timeout = FAST_POLL_INTERVAL
        if select.select([self._wakeup.reader, *sources], [], [], timeout)[0]:
            drain_socket(self._wakeup.reader)

    def _reconcile(self, client: BgpdClient) -> None:
        self._iterated_at = now = time.monotonic()
        if (sessions := client.list_sessions()) != self._sessions:
            self._sessions = sessions
            self._planner.negotiated_hold_time = client.get_negotiated_hold_time()
        current, intents = client.get_announcements(), dict(self._intents)
        self._planner.has_session = bool(sessions)
        unshared = set() if sessions else self._configs.keys() - self._shared
        if changes := self._planner.plan_changes(intents, current, unshared, now):
            client.apply_announcements(changes)
            for prefix, route_map in changes.items():
                log.info("%s: %s", prefix, f"announced with {route_map}" if route_map else "withdrawn")
            current = {prefix: route_map for prefix, route_map in {**current, **changes}.items() if route_map}
        confirmed_terms = self._advance_probe(client, intents, unshared, PRIMARY in changes.values(), now)
        self._report(intents, current, None)
        for name, term in confirmed_terms.items():
            self._probed_terms[name] = term
            self._post(name, ProbeSucceeded(term))

    def _advance_probe(
        self, client: BgpdClient, intents: Mapping[str, Intent], unshared: set[str], has_announced: bool, now: float
    ) -> dict[str, int]:
        """Return the groups, with their terms, for which connectivity has just been proved.

        A session stays established for the hold time after the host is cut off. An announcement made then would wait
        in the TCP buffer, and take the traffic from the real master when the host is reconnected. A probe
        therefore precedes an announcement, and another follows it.
        """
        pending_terms = {
            name: intent.term
            for name, intent in intents.items()
            if intent.mode == "probe" and self._probed_terms.get(name) != intent.term
        }
        if not self._sessions:
            self._probe, self._planner.is_isolated = None, False
            return {name: term for name, term in pending_terms.items() if name in unshared}
        if self._probe is None:
            if pending_terms or has_announced:
                self._probe = now, netlink.get_acknowledged_bytes(BGP_PORT), pending_terms
                client.request_route_refresh()
            return {}
        started_at, baseline, terms = self._probe
        if any(count > baseline.get(key, 0) for key, count in netlink.get_acknowledged_bytes(BGP_PORT).items()):
            self._probe, self._planner.is_isolated = None, False
            # Groups that began to wait during this probe need one of their own.
            self._wakeup.notify()
            return terms
        self._planner.is_isolated = now - started_at > PROBE_TIMEOUT
        return {}

    def _report(self, intents: Mapping[str, Intent], current: Mapping[str, str], error: str | None) -> None:
        for name, intent in intents.items():
            if not intent.joined:
                self._shared.discard(name)
            elif self._sessions and name not in self._shared:
                self._shared.add(name)
                with suppress(OSError):
                    set_flag(self._configs[name], "bgp-was-up", True)
            report = self._planner.build_report(name, current, len(self._sessions), error)
            # A member that is re-elected while it still announces must report again in the new term.
            if report != self._reports.get(name) or intent != self._reported_intents.get(name):
                self._reports[name], self._reported_intents[name] = report, intent
                self._post(name, report)
