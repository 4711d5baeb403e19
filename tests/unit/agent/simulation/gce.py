"""A model of the Compute API, under the real GcePlanner."""

import math

from ansible_collections.cloudnet.failover.plugins.module_utils._agent.drivers.gce_planner import GcePlanner, Outcome
from tests.unit.agent.simulation.scheduler import InvariantError
from tests.unit.agent.simulation.vrrp import ADVERT_INTERVAL

# Those of the real API layer.
READ_FAILURE_DURATION = 6.0
ACQUIRE_TIMEOUT = 30.0
OK, CANCELLED = Outcome("ok"), Outcome("cancelled")


class ComputeApi:
    def __init__(self, cluster, uses_forwarding_rule):
        self.cluster, self.uses_forwarding_rule = cluster, uses_forwarding_rule
        self.target = None

    def create_driver(self, member):
        return GceDriver(member, self)

    def assign(self, member):
        self.target = member
        self.cluster.check_target()

    def inject_external_change(self, member):
        """Somebody moves or removes the address by hand."""
        self.assign(member if self.uses_forwarding_rule or self.cluster.random.random() < 0.5 else None)

    def detach(self, holder):
        if self.target is holder:
            self.assign(None)

    def attach(self, member):
        if self.uses_forwarding_rule or self.target is None:
            self.assign(member)


class GceDriver:
    def __init__(self, member, api):
        self.member, self.api, self.scheduler, self.random = member, api, member.scheduler, member.cluster.random
        self.name = member.config.group.name
        # None, "denied" (which the permission test shows), "rejected" (only the attachment shows it) or "rate_limited".
        self.write_error = None
        self._deadline = math.inf

    def can_acquire(self):
        return self.write_error is None

    def start(self, is_serving):
        self._planner = GcePlanner([self.name], [self.name] if is_serving else [])
        self._last_event = None
        self.scheduler.call_later(0.002, self._start_jobs)

    def set_intent(self, intent):
        self._post(self._planner.set_intent(self.name, intent, self.scheduler.now))

    def set_broken(self, is_broken):
        self.write_error = self.random.choice(("denied", "rejected", "rate_limited")) if is_broken else None

    def release_lease(self):
        """The address stays until a successor takes it."""

    def update_link(self):
        """Each request uses a new connection."""

    def _post(self, events):
        for event in events:
            if event != self._last_event:
                self._last_event = event
                self.member.post(event)
        if (deadline := self._planner.get_next_deadline()) not in (self._deadline, math.inf):
            self._deadline = deadline
            self.scheduler.call_at(deadline, self._start_jobs)

    def _start_jobs(self):
        self._deadline = math.inf
        if self.member.is_agent_running:
            for job in self._planner.start_due_jobs(self.scheduler.now):
                self.scheduler.start_process(self._run_job(job, self._planner))
            self._post(())

    def _run_job(self, job, planner):
        process_id = self.member.process_id
        steps = {"probe": self._probe, "verify": self._verify, "acquire": self._acquire, "reclaim": self._run_reclaim}
        for step in steps[job.kind](job):
            if isinstance(step, Outcome):
                self._post(planner.finish_job(job, self.name, step, self.scheduler.now))
                return
            yield step
            if process_id != self.member.process_id:
                return

    def _read(self):
        deadline = self.scheduler.now + READ_FAILURE_DURATION
        yield self.random.uniform(0.02, 0.4)
        while not self.member.is_connected:
            if self.scheduler.now >= deadline:
                yield Outcome("failed", "the API does not answer")
            yield self.random.uniform(0.2, 2)

    def _check_takeover(self):
        yield from self._read()
        if self.write_error == "denied" and self.api.target is not self.member:
            yield Outcome("failed", "a permission is missing")

    def _probe(self, job):
        yield from self._check_takeover()
        yield OK

    def _verify(self, job):
        yield from self._read()
        holder = self.api.target
        if holder is None or holder is self.member:
            yield OK if holder else Outcome("no_holder")
        yield Outcome("live_holder" if holder.is_connected and holder.is_healthy else "silent_holder")

    def _run_reclaim(self, job):
        yield from self._check_takeover()
        yield from self._acquire(job)

    def _acquire(self, job):
        deadline, write_count = self.scheduler.now + ACQUIRE_TIMEOUT, 0
        while True:
            yield from self._read()
            if (holder := self.api.target) is self.member:
                yield OK
            is_attachment = holder is None or self.api.uses_forwarding_rule
            while (yield from self._try_write(job, is_attachment)) is False:
                if self.scheduler.now > deadline:
                    yield Outcome("failed", "no write was accepted")
                yield self.random.uniform(0.5, 4)
            # An accepted operation finishes even if its caller dies.
            duration = self.random.uniform(0.2, 1.2)
            operation = (self.api.attach, self.member) if is_attachment else (self.api.detach, holder)
            self.scheduler.call_later(duration, *operation)
            yield duration + 0.05
            if (write_count := write_count + 1) >= 10:
                yield Outcome("failed", "another client modifies the address")

    def _try_write(self, job, is_attachment):
        takes_from_holder = self.api.uses_forwarding_rule or not is_attachment
        if takes_from_holder and job.needs_connectivity_check(self.scheduler.now):
            yield from self._read()
            yield 2 * ADVERT_INTERVAL
        if not self._planner.can_write(self.name, job.terms[self.name]):
            yield CANCELLED
        state = self.member.state
        if not (state.phase == "active" and state.vrrp_master):
            raise InvariantError(4, f"{self.member} starts a write after its demotion.")
        if self.write_error in ("denied", "rejected") and is_attachment:
            yield Outcome("failed", "HTTP 403")
        return self.member.is_connected and self.write_error != "rate_limited"
