"""A model of keepalived (RFC 5798 with preemption). It simulates only the adverts that carry a change."""

from ansible_collections.cloudnet.failover.plugins.module_utils._agent.events import VrrpChanged
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.priorities import classify_priority

ADVERT_INTERVAL = 0.2


class Keepalived:
    def __init__(self, member):
        self.member, self.cluster, self.scheduler = member, member.cluster, member.cluster.scheduler
        self.is_running = True
        self.is_master = False
        # None is the FAULT state.
        self.priority = None
        # Maps a sender to its priority: while its adverts arrive, and until the agent considers it silent.
        self.arriving, self.recent = {}, {}
        self._advert_phase = 0.0
        self._is_advert_scheduled = False
        self._master_down_at = None
        self._observation = None

    def set_priority(self, priority):
        previous, self.priority = self.priority, priority
        if priority is None:
            self._master_down_at = None
            if self.is_master:
                self._send_resignation()
            return
        if self.is_master:
            self.schedule_advert()
        self._update_state(self.scheduler.now - (0 if previous is None else ADVERT_INTERVAL / 2))

    def kill(self):
        self.is_running = self.is_master = False
        self._master_down_at = None
        self.schedule_advert()
        self.notify_agent()

    def start(self):
        self.is_running = True
        self._update_state(self.scheduler.now)
        self.notify_agent()

    def schedule_advert(self):
        if not self._is_advert_scheduled:
            self._is_advert_scheduled = True
            self.scheduler.call_later((self._advert_phase - self.scheduler.now) % ADVERT_INTERVAL, self._send_advert)

    def notify_agent(self, is_forced=False):
        peer = classify_priority(max(self.recent.values())) if self.recent else None
        if (observation := (self.is_master, peer, self.is_running)) != self._observation or is_forced:
            self._observation = observation
            self.member.post(
                VrrpChanged(self.is_master, peer, None if self.is_running else "keepalived is not running")
            )

    def _send_advert(self):
        self._is_advert_scheduled = False
        for peer in self.member.peers:
            if self.is_master and self.cluster.can_send_advert(self.member, peer):
                peer.keepalived._receive_advert(self.member.index, self.priority)
            elif self.member.index in peer.keepalived.arriving:
                peer.keepalived._handle_missing_advert(self.member.index, self.scheduler.now - ADVERT_INTERVAL)

    def _send_resignation(self):
        self.is_master = False
        self.notify_agent()
        for peer in self.member.peers:
            if self.cluster.can_send_advert(self.member, peer):
                peer.keepalived._receive_resignation(self.member.index)
        self.schedule_advert()

    def _receive_advert(self, sender, priority):
        if self.arriving.get(sender) != priority:
            self.arriving[sender] = self.recent[sender] = priority
            self._update_state(self.scheduler.now - ADVERT_INTERVAL)
            self.notify_agent()

    def _receive_resignation(self, sender):
        self.recent[sender] = 0
        self._handle_missing_advert(sender, self.scheduler.now)
        if self._master_down_at is not None:
            self._start_timer(self.scheduler.now + self._get_skew())
        self.notify_agent()

    def _handle_missing_advert(self, sender, last_advert_at):
        self.arriving.pop(sender, None)
        self._update_state(last_advert_at)
        self.scheduler.call_at(last_advert_at + 2.5 * ADVERT_INTERVAL, self._drop_silent_sender, sender)

    def _drop_silent_sender(self, sender):
        if sender not in self.arriving and self.recent.pop(sender, None) is not None:
            self.notify_agent()

    def _update_state(self, last_advert_at):
        if self.priority is None or not self.is_running:
            return
        if self.is_master:
            # Between equal priorities, the higher address wins.
            own_rank = self.priority, self.member.index
            if any((priority, sender) > own_rank for sender, priority in self.arriving.items()):
                self.is_master = False
                self.schedule_advert()
                self.notify_agent()
            elif self.arriving:
                # A master answers an advert of lower priority at once.
                self.scheduler.call_later(0.0005, self._send_advert)
        elif self.arriving and max(self.arriving.values()) >= self.priority:
            self._master_down_at = None
        elif self._master_down_at is None:
            self._start_timer(last_advert_at + 3 * ADVERT_INTERVAL + self._get_skew())

    def _get_skew(self):
        return (256 - self.priority) / 256 * ADVERT_INTERVAL

    def _start_timer(self, time):
        self._master_down_at = time
        self.scheduler.call_at(time, self._enter_master_state, time)

    def _enter_master_state(self, time):
        if self._master_down_at == time:
            self._master_down_at, self.is_master, self._advert_phase = None, True, self.scheduler.now
            self.notify_agent()
            self._send_advert()
