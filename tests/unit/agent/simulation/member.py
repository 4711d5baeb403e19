"""A host. Its agent is the real election; the daemon's threads are replaced by the scheduler."""

import math

from ansible_collections.cloudnet.failover.plugins.module_utils._agent import election, events
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.election_state import ElectionState
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.priorities import TAKING
from tests.unit.agent.simulation.vrrp import Keepalived

TIMER_EXPIRED = events.TimerExpired()
# From the agent's unit: WatchdogSec, and ExecStopPost plus RestartSec.
WATCHDOG_TIMEOUT = 3.0
RESTART_DELAY = 1.2


class Member:
    def __init__(self, cluster, index, config):
        self.cluster, self.scheduler, self.index, self.config = cluster, cluster.scheduler, index, config
        self.peers = []
        self.keepalived = Keepalived(self)
        self.driver = None
        self.is_powered = self.is_agent_running = self.is_healthy = True
        self.is_isolated = self.is_in_maintenance = self.promotion_fails = False
        # Changes when the agent exits, which cancels its scheduled work.
        self.process_id = 0
        self.state, self.intent = ElectionState(), events.Intent()
        self._priority, self._deadline = None, math.inf
        self._is_checking = False

    def __repr__(self):
        return f"member {self.index}"

    @property
    def is_connected(self):
        return self.is_powered and not self.is_isolated

    @property
    def is_eligible(self):
        is_running = self.is_connected and self.keepalived.is_running
        return is_running and not (self.is_in_maintenance or self.promotion_fails) and self.driver.can_acquire()

    def post(self, event):
        self.scheduler.call_later(0.001, self._handle, self.process_id, event)

    def start_agent(self, state=None):
        if not self.is_powered or (self.is_agent_running and state is None):
            return
        self.is_agent_running, self.process_id = True, self.process_id + 1
        self.state, self.intent = state or ElectionState(), events.Intent()
        self._priority, self._deadline, self._is_checking = None, math.inf, False
        self.driver.start(self.state.serving)
        if state:
            self._handle(self.process_id, TIMER_EXPIRED)
            return
        self.keepalived.notify_agent(is_forced=True)
        self.post(events.FlagsChanged(True, self.is_in_maintenance))
        self.start_checks()

    def stop_agent(self, lease_delay=0.05):
        """The agent crashes, or freezes until the watchdog kills it. Its unit then ends the lease and restarts it."""
        if self.is_agent_running:
            self.is_agent_running, self.process_id = False, self.process_id + 1
            self.scheduler.call_later(lease_delay, self._release_lease, self.process_id)

    def power_off(self):
        self.is_powered = self.is_agent_running = False
        self.process_id += 1
        self.keepalived.kill()
        self.keepalived.set_priority(None)
        self.cluster.update_network(self)

    def power_on(self):
        if not self.is_powered:
            self.is_powered = True
            self.keepalived.start()
            self.cluster.update_network(self)
            self.start_agent()

    def set_maintenance(self, is_in_maintenance):
        self.is_in_maintenance = is_in_maintenance
        self.post(events.FlagsChanged(True, is_in_maintenance))

    def set_health(self, is_healthy):
        self.is_healthy = is_healthy
        self.start_checks()

    def start_checks(self):
        """Only results that can change the state are simulated."""
        if not self._is_checking:
            self._is_checking = True
            delay = self.cluster.random.random() * self.config.group.check.effective_interval
            self.scheduler.call_later(delay, self._check, self.process_id, True)

    def _check(self, process_id, is_periodic):
        if process_id != self.process_id:
            return
        error = None if self.is_healthy else "the check fails"
        self._handle(process_id, events.CheckFinished(error, self.scheduler.now))
        is_pending = self.state.check_error != error
        if is_periodic and is_pending:
            self.scheduler.call_later(self.config.group.check.effective_interval, self._check, process_id, True)
        elif is_periodic:
            self._is_checking = False
        elif is_pending:
            self.start_checks()

    def _release_lease(self, process_id):
        if process_id == self.process_id:
            self.keepalived.set_priority(None)
            self.driver.release_lease()
            self.scheduler.call_later(RESTART_DELAY, self.start_agent)

    def _request_resignation(self):
        for peer in self.peers:
            if self.cluster.can_send_advert(self, peer):
                # An idle agent reads its socket four times a second.
                delay = self.cluster.random.uniform(0.001, 0.25)
                self.scheduler.call_later(delay, peer._handle, peer.process_id, events.ResignationRequested())

    def _handle_timer(self, process_id, deadline):
        if deadline == self._deadline:
            self._handle(process_id, TIMER_EXPIRED)

    def _handle(self, process_id, event):
        if process_id != self.process_id or not self.is_agent_running:
            return
        now = self.scheduler.now
        self.state, priority, intent, actions, deadline = election.compute_decision(self.config, self.state, event, now)
        if self.cluster.trace is not None:
            self.cluster.log(f"{self}: {event} -> {self.state.phase}, priority {priority}, {intent.mode}")
        if priority != self._priority:
            self._priority = priority
            self.keepalived.set_priority(priority)
        if isinstance(event, events.RequestReceived) and priority == TAKING and not self.state.vrrp_master:
            self._request_resignation()
        if intent != self.intent:
            self.intent = intent
            self.driver.set_intent(intent)
        if deadline != self._deadline:
            self._deadline = deadline
            if deadline != math.inf:
                self.scheduler.call_at(deadline, self._handle_timer, process_id, deadline)
        if "run_check" in actions:
            self.scheduler.call_later(0.005, self._check, process_id, False)
        if "run_promote_command" in actions:
            result = events.PromoteFinished(self.state.term, "exits with 1" if self.promotion_fails else None)
            self.scheduler.call_later(self.cluster.random.uniform(0.05, 3), self._handle, process_id, result)
