"""Decides how each prefix is announced on Linode, and what the driver reports. No I/O."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from ..config import GroupConfig
from ..events import DriverReported, Intent
from .bgpd import PRIMARY, SECONDARY

NO_SESSION_ERROR = "no BGP session is up"
ISOLATED_ERROR = "the route servers do not respond"


class BgpPlanner:
    def __init__(self, configs: Sequence[GroupConfig], now: float) -> None:
        self._prefixes = {config.name: [entry.prefix for entry in config.addresses] for config in configs}
        self._configured_hold_time = max(config.hold_time for config in configs)
        # A reload can move a prefix into a group of which another member is master. That member needs time to announce.
        self._adoption_ends_at = now + max(config.election_timeout for config in configs)
        # Maps a prefix to the term in which it was acquired and the time at which it drops to secondary.
        self._primary_periods: dict[str, tuple[int, float]] = {}
        self._is_first_plan = True
        self._resume_delay = 2 * max(config.advert_interval for config in configs)
        # Maps a group whose master lost every session to the time at which it may announce again.
        self._resume_times: dict[str, float] = {}
        self.has_session = True
        self.negotiated_hold_time = 0.0
        # The route servers have not acknowledged a probe. What is announced now reaches them when a partition heals.
        self.is_isolated = False

    @property
    def stale_route_timeout(self) -> float:
        """Seconds for which the route servers keep the route of a dead master."""
        return (self.negotiated_hold_time or self._configured_hold_time) + 1

    def plan_changes(
        self, intents: Mapping[str, Intent], current: Mapping[str, str], unshared: set[str], now: float
    ) -> dict[str, str | None]:
        """Return the route map, or None to withdraw, of each prefix that must change.

        `unshared` names the groups that have never had a session.
        """
        desired = dict.fromkeys(current, SECONDARY) if now < self._adoption_ends_at else {}
        for name, prefixes in self._prefixes.items():
            intent = intents[name]
            if self._is_suspended(name, intent, name in unshared, now):
                continue
            for prefix in prefixes:
                if intent.mode == "acquire" and not self.is_isolated:
                    if self._primary_periods.get(prefix, (None,))[0] != intent.term:
                        has_no_rival = name in unshared or (self._is_first_plan and current.get(prefix) == SECONDARY)
                        ends_at = now if has_no_rival else now + self.stale_route_timeout
                        self._primary_periods[prefix] = intent.term, ends_at
                    # Primary beats a dead master's route. When that has expired, secondary lets the next master do so.
                    desired[prefix] = PRIMARY if now < self._primary_periods[prefix][1] else SECONDARY
                elif intent.mode != "release" and prefix in current:
                    desired[prefix] = SECONDARY
        self._is_first_plan = False
        return {
            prefix: desired.get(prefix)
            for prefix in {**desired, **current}
            if desired.get(prefix) != current.get(prefix)
        }

    def _is_suspended(self, name: str, intent: Intent, is_unshared: bool, now: float) -> bool:
        """When a partition heals, a new session can precede the advert of the member that has taken over."""
        if is_unshared or intent.mode not in ("acquire", "hold"):
            self._resume_times.pop(name, None)
        elif not self.has_session:
            self._resume_times[name] = math.inf
        elif self._resume_times.get(name) == math.inf:
            self._resume_times[name] = now + self._resume_delay
        return now < self._resume_times.get(name, -math.inf)

    def get_next_deadline(self, now: float) -> float:
        deadlines = [self._adoption_ends_at, *self._resume_times.values()]
        deadlines += [ends_at for _term, ends_at in self._primary_periods.values()]
        return min([deadline for deadline in deadlines if deadline > now], default=math.inf)

    def build_report(
        self, name: str, current: Mapping[str, str], session_count: int, error: str | None = None
    ) -> DriverReported:
        error = error or (None if session_count else NO_SESSION_ERROR) or (ISOLATED_ERROR if self.is_isolated else None)
        serving = not error and all(prefix in current for prefix in self._prefixes[name])
        return DriverReported(serving, error, bool(error), self.stale_route_timeout, session_count)
