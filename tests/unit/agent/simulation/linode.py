"""A model of bgpd and Linode's route servers, under the real BgpPlanner."""

import math

from ansible_collections.cloudnet.failover.plugins.module_utils._agent.drivers.bgp_planner import BgpPlanner
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.drivers.bgpd import PRIMARY, SECONDARY
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.events import Intent, ProbeSucceeded

HOLD_TIME = 9


class RouteServer:
    def __init__(self, cluster):
        self.cluster = cluster
        # Between equal routes the oldest wins, so a dead master's route is the worst case.
        self.routes = {}
        self.target = None

    def create_driver(self, member):
        return LinodeDriver(member, self)

    def assign(self, member):
        member.driver.announced = {member.driver.prefix: SECONDARY}
        self.set_route(member, SECONDARY)

    def set_route(self, member, route_map):
        if self.routes.get(member) != route_map:
            self.routes.pop(member, None)
            if route_map:
                self.routes[member] = route_map
            primary = (each for each, value in self.routes.items() if value == PRIMARY)
            self.target = next(primary, None) or next(iter(self.routes), None)
            self.cluster.check_target()

    def is_recovering_from_two_faults(self, master):
        """A documented limit: the stale route of a second fault within the hold time outlasts the primary route."""
        stale_drivers = [member.driver for member in self.routes if not member.driver.is_flowing]
        return any(driver.expires_at > master.state.acquired_at + HOLD_TIME for driver in stale_drivers)

    def inject_external_change(self, member):
        """bgpd restarts, and loses its announcements."""
        member.driver.restart_bgpd()


class LinodeDriver:
    def __init__(self, member, server):
        self.member, self.server, self.scheduler, self.random = member, server, member.scheduler, member.cluster.random
        self.name, self.prefix = member.config.group.name, member.config.group.addresses[0].prefix
        self.announced = {}
        self.has_session = self.is_bgpd_running = True
        # False from the start of a partition until TCP has retransmitted after its end.
        self.is_flowing = True
        self._link_epoch = 0
        self._deadline = math.inf

    def can_acquire(self):
        return self.is_bgpd_running

    def start(self, is_serving):
        self._planner = BgpPlanner([self.member.config.group], self.scheduler.now - (10 if is_serving else 0))
        self._intent, self._reported, self._probed_term, self._probe_started_at = Intent(), None, None, None
        self.scheduler.call_later(0.005, self._reconcile)

    def set_intent(self, intent):
        self._intent = intent
        self.scheduler.call_later(0.005, self._reconcile)

    def release_lease(self):
        self.announced = dict.fromkeys(self.announced, SECONDARY)
        self._send()
        self.scheduler.call_later(0.5, self._withdraw)

    def set_broken(self, is_broken):
        """bgpd stops, which closes its sessions."""
        self.is_bgpd_running = not is_broken
        if is_broken:
            self._withdraw()
            self.has_session = False
        self.update_link()
        self._reconcile()

    def restart_bgpd(self):
        if self.is_bgpd_running:
            self.set_broken(True)
            self.set_broken(False)

    def update_link(self):
        self._link_epoch += 1
        if not self.member.is_powered:
            self.announced, self.has_session = {}, False
        if self.member.is_connected and self.is_bgpd_running:
            self.scheduler.call_later(self.random.uniform(0.2, 1.5), self._resume, self._link_epoch)
            return
        if self.is_flowing:
            self.is_flowing, self.expires_at = (
                False,
                self.scheduler.now + self.random.uniform(HOLD_TIME * 2 / 3, HOLD_TIME),
            )
        self.scheduler.call_at(self.expires_at, self._close_session, self._link_epoch)

    def _resume(self, link_epoch):
        if link_epoch == self._link_epoch:
            self.is_flowing = self.has_session = True
            self._send()
            self._reconcile()

    def _close_session(self, link_epoch):
        if link_epoch == self._link_epoch:
            self.has_session = False
            self.server.set_route(self.member, None)
            self._reconcile()

    def _withdraw(self):
        self.announced = {}
        self._send()

    def _send(self):
        if self.is_flowing:
            self.server.set_route(self.member, self.announced.get(self.prefix))

    def _reconcile(self):
        if not self.member.is_agent_running:
            return
        now, intent, error = self.scheduler.now, self._intent, None if self.is_bgpd_running else "bgpd does not work"
        if self.is_flowing or not self.has_session:
            self._probe_started_at = None
        self._planner.is_isolated = bool(self._probe_started_at and now > self._probe_started_at + 1)
        self._planner.has_session = self.has_session
        changes = {} if error else self._planner.plan_changes({self.name: intent}, self.announced, set(), now)
        if changes:
            self.announced = {prefix: route_map for prefix, route_map in changes.items() if route_map}
            self._send()
        is_probing = intent.mode == "probe" and self._probed_term != intent.term
        is_unacknowledged = self.has_session and not self.is_flowing and (is_probing or PRIMARY in changes.values())
        if is_unacknowledged and self._probe_started_at is None:
            self._probe_started_at = now
            self.scheduler.call_later(1.01, self._reconcile)
        report = self._planner.build_report(self.name, self.announced, int(self.has_session), error)
        if (report, intent) != self._reported:
            self._reported = report, intent
            self.member.post(report)
        if is_probing and self.is_flowing:
            self._probed_term = intent.term
            self.member.post(ProbeSucceeded(intent.term))
        if (deadline := self._planner.get_next_deadline(now)) not in (self._deadline, math.inf):
            self._deadline = deadline
            self.scheduler.call_at(deadline, self._reconcile)
