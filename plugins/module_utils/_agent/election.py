"""The election of one sync group on one member, as a pure function. docs/reference/agent.md has the invariants."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from . import events, priorities
from .election_state import UNCHECKED, ElectionConfig, ElectionState
from .events import Action, Event, Intent

# Seconds for which a member whose takeover failed is ranked last.
BACKOFF_DURATION = 20.0
# It then ranks below the other healthy members, and rises at these intervals, so that members which all failed take
# turns. Otherwise two that keep failing could exclude a third.
PROBATION_STEP_DURATION = 30.0
LAST_PROBATION_STEP_DURATION = 600.0
MAX_RETRY_DELAY = 8.0
# When a driver fault of all members ends, as it does at the first share, the master has this long to recover too.
MASTER_RECOVERY_TIMEOUT = 5.0
# A switch outbids the old master for this many seconds after it serves, in case an advert is lost.
TAKE_OVERLAP = 1.0
# Seconds for which the old master keeps its route after the new master has announced.
SERVING_OVERLAP = 1.0
# A probe that takes longer has needed a retransmission, so the host was probably isolated.
FAST_PROBE_DURATION = 0.15
_DECAY_STEP_COUNT = priorities.NEWLY_SERVING - priorities.SERVING
_PROMOTING_PEER_ROLES = ("acquiring", "taking")
_ACTIVE_PEER_ROLES = (*_PROMOTING_PEER_ROLES, "serving")


class Decision(NamedTuple):
    state: ElectionState
    # None takes the member out of the VRRP election.
    priority: int | None
    intent: Intent
    actions: list[Action]
    # When to send TimerExpired, if no other event comes first.
    next_deadline: float


def compute_decision(config: ElectionConfig, state: ElectionState, event: Event, now: float) -> Decision:
    """Return the state after `event` and what follows from it. `state` is not modified."""
    previous, state = state, ElectionState.__new__(ElectionState)
    vars(state).update(vars(previous))
    actions: list[Action] = []
    if handler := _HANDLERS.get(type(event)):
        handler(config, state, event, now)
    _clear_expired_timers(state, now)
    _advance_phase(config, state, now, actions)
    if state.phase == "active" and state.vrrp_master and _is_degraded(state) and not _is_degraded(previous):
        # Keepalived's priority-0 advert elects a standby at once, where preemption takes three advert intervals.
        state.resigning = config.traits.supports_overlap
    priority, intent = get_priority(config, state, now), _get_intent(state)
    return Decision(state, priority, intent, actions, _get_next_deadline(config, state, now))


def get_priority(config: ElectionConfig, state: ElectionState, now: float) -> int | None:
    if not state.has_vrrp_address or state.resigning:
        return None
    if not _is_participating(config, state):
        is_on_trial = state.request == "trial" and not (state.maintenance or state.stopping)
        return config.trial_priority if is_on_trial else None
    if (priority := _get_degraded_priority(state)) is not None:
        return priority
    if state.request == "step-aside":
        return priorities.YIELDING
    if state.request == "take":
        return priorities.TAKING
    return _get_master_priority(config, state, now) or state.probation_priority or config.group.priority


def _get_degraded_priority(state: ElectionState) -> int | None:
    bonus = priorities.MASTER_BONUS if state.phase == "active" else 0
    if state.backoff_until:
        return priorities.BACKING_OFF
    if state.driver_fault and state.check_error:
        return priorities.DOUBLE_FAULT_MASTER if bonus else priorities.DOUBLE_FAULT
    if state.driver_fault or (state.deferring_until and state.request != "take"):
        return priorities.DRIVER_FAULT + bonus
    return priorities.UNHEALTHY + bonus if state.check_error else None


def _get_master_priority(config: ElectionConfig, state: ElectionState, now: float) -> int | None:
    """Return the priority that keeps a healthy master in office, or None for its configured priority."""
    if state.phase in ("backup", "confirming"):
        return None
    is_sticky = config.group.sticky or state.pinned
    if not state.serving:
        return priorities.ACQUIRING
    if not is_sticky and now >= state.acquired_at + config.timeout:
        return None
    if state.driver_error:
        return priorities.ACQUIRING
    return priorities.NEWLY_SERVING - _get_decay_step(state, now)


def _get_decay_step(state: ElectionState, now: float) -> int:
    # The offset absorbs rounding at a deadline.
    return min(
        int((now - state.acquired_at + 1e-6) / state.stale_master_timeout * _DECAY_STEP_COUNT), _DECAY_STEP_COUNT
    )


def _is_participating(config: ElectionConfig, state: ElectionState) -> bool:
    if not state.joined or state.maintenance or state.stopping or state.check_error == UNCHECKED:
        return False
    return config.group.fail_open or not state.check_error


def _is_degraded(state: ElectionState) -> bool:
    return bool(state.check_error or state.driver_fault or state.backoff_until)


def _get_intent(state: ElectionState) -> Intent:
    if state.phase == "active":
        return Intent("acquire" if state.vrrp_master else "hold", state.term, state.joined)
    if state.awaits_probe:
        return Intent("probe", state.term, state.joined)
    return Intent("hold" if state.linger_until else "release", state.term, state.joined)


def _get_next_deadline(config: ElectionConfig, state: ElectionState, now: float) -> float:
    deadlines = [
        state.request_expires_at,
        state.confirm_at,
        state.grace_until,
        state.linger_until,
        state.retry_at,
        state.backoff_until,
        state.probation_step_at,
        state.deferring_until,
    ]
    if state.phase == "active" and state.serving:
        if not (config.group.sticky or state.pinned):
            deadlines.append(state.acquired_at + config.timeout)
        elif (step := _get_decay_step(state, now)) < _DECAY_STEP_COUNT:
            deadlines.append(state.acquired_at + (step + 1) * state.stale_master_timeout / _DECAY_STEP_COUNT)
    return min([deadline for deadline in deadlines if deadline > now], default=math.inf)


def _clear_expired_timers(state: ElectionState, now: float) -> None:
    if state.request and (now >= state.request_expires_at or (state.request == "take" and _is_degraded(state))):
        state.request, state.request_expires_at = None, 0.0
    if now >= state.deferring_until or state.peer != "degraded" or state.vrrp_master:
        state.deferring_until = 0.0
    if now >= state.linger_until:
        state.linger_until = 0.0
    if state.backoff_until and now >= state.backoff_until:
        state.backoff_until, state.takeover_error = 0.0, None
        state.probation_priority, state.probation_step_at = priorities.FIRST_PROBATION, now + PROBATION_STEP_DURATION
    elif state.probation_priority and now >= state.probation_step_at:
        priority = state.probation_priority + 1
        state.probation_priority = priority if priority <= priorities.LAST_PROBATION else None
        is_last_step = priority == priorities.LAST_PROBATION
        state.probation_step_at = now + (LAST_PROBATION_STEP_DURATION if is_last_step else PROBATION_STEP_DURATION)


def _advance_phase(config: ElectionConfig, state: ElectionState, now: float, actions: list[Action]) -> None:
    is_participating = _is_participating(config, state)
    if state.phase == "active":
        _advance_active_phase(config, state, now, is_participating)
        return
    if not (is_participating and state.vrrp_master):
        _enter_backup_phase(state)
        return
    if state.phase == "backup" and now >= state.retry_at:
        _start_confirmation(config, state, now, actions)
    if state.phase == "confirming" and _is_confirmed(state, now):
        state.phase, state.pinned = "active", state.request == "take"
        if config.group.promote_command:
            state.phase = "promoting"
            actions.append("run_promote_command")
    elif state.phase == "promoted" and _is_confirmed(state, now):
        state.phase = "active"


def _advance_active_phase(config: ElectionConfig, state: ElectionState, now: float, is_participating: bool) -> None:
    """A master that loses the VRRP election stays active until a successor is active, or for a grace period."""
    if not is_participating:
        _demote_master(config, state, now, "this member left the election")
    elif state.vrrp_master:
        state.grace_until = 0.0
        if state.request == "take":
            state.pinned = True
            if state.serving:
                state.request_expires_at = min(state.request_expires_at, now + TAKE_OVERLAP)
    elif state.peer in _ACTIVE_PEER_ROLES:
        _demote_master(config, state, now, "another member took over")
    elif not state.grace_until:
        state.resigning = False
        state.grace_until = now + _get_grace_period(config)
        state.grace_until += config.group.check.timeout if state.peer == "candidate" else 0.0
    elif now >= state.grace_until:
        _demote_master(config, state, now, "this member lost the election")


def _get_grace_period(config: ElectionConfig) -> float:
    return config.timeout + config.traits.confirmation_delay


def _demote_master(config: ElectionConfig, state: ElectionState, now: float, cause: str) -> None:
    _enter_backup_phase(state)
    state.cause = cause
    if config.traits.supports_overlap and state.serving:
        state.linger_until = now + _get_linger_duration(config, state.peer)


def _get_linger_duration(config: ElectionConfig, peer: events.PeerRole | None) -> float:
    if peer == "serving":
        return SERVING_OVERLAP
    awaits_promotion = config.group.promote_command and peer in _PROMOTING_PEER_ROLES
    return config.timeout + (config.group.promote_timeout if awaits_promotion else 0)


def _enter_backup_phase(state: ElectionState) -> None:
    state.phase = "backup"
    state.pinned = state.resigning = state.awaits_probe = state.awaits_check = False
    state.confirm_at = state.grace_until = state.acquired_at = 0.0


def _start_confirmation(config: ElectionConfig, state: ElectionState, now: float, actions: list[Action]) -> None:
    is_requested = state.request == "take" or state.won_trial
    is_silent = state.peer is None and not state.won_trial
    state.phase, state.term, state.elected_at = "confirming", state.term + 1, now
    state.probe_started_at = now if is_silent else 0.0
    state.cause = _describe_election(state)
    # Silence can also mean that this member is isolated.
    state.awaits_probe = is_silent or config.traits.always_probe or state.driver_fault
    # What made the predecessor give up may have hit this member since its last check.
    state.awaits_check = state.peer is not None and not is_requested
    if state.awaits_check:
        actions.append("run_check")
    delay = config.traits.confirmation_delay if state.peer in (None, "degraded") and not is_requested else 0.0
    if _is_degraded(state) and not state.won_trial:
        # Leave time for a better member, such as a master that has only resigned, to preempt this one.
        delay = max(delay, config.timeout)
    state.confirm_at, state.won_trial = now + delay, False


def _describe_election(state: ElectionState) -> str:
    if state.request == "take":
        return "a switch chose this member"
    if state.won_trial or state.peer == "trial":
        return "this member won the first election"
    if state.peer is None:
        return "no other member advertised"
    return "this member is preferred" if state.peer == "candidate" else "the previous master handed over"


def _is_confirmed(state: ElectionState, now: float) -> bool:
    # A keepalived that resumes after a freeze is briefly MASTER beside the real master.
    has_rival = state.peer in _ACTIVE_PEER_ROLES and state.request != "take"
    return now >= state.confirm_at and not (state.awaits_probe or state.awaits_check or has_rival)


def _fail_takeover(config: ElectionConfig, state: ElectionState, now: float, error: str) -> None:
    _enter_backup_phase(state)
    state.takeover_error = state.cause = error
    state.retry_at = now + min(config.timeout * 2 ** min(state.failure_count, 3), MAX_RETRY_DELAY)
    state.backoff_until = now + BACKOFF_DURATION
    state.failure_count += 1


def _clear_failures(state: ElectionState) -> None:
    state.backoff_until = state.retry_at = 0.0
    state.takeover_error = state.probation_priority = None
    state.failure_count = 0


def _handle_flags(config: ElectionConfig, state: ElectionState, event: events.FlagsChanged, now: float) -> None:
    if event.joined and state.request == "trial":
        state.won_trial, state.request = state.vrrp_master, None
    state.joined, state.maintenance = event.joined, event.maintenance


def _handle_request(config: ElectionConfig, state: ElectionState, event: events.RequestReceived, now: float) -> None:
    if event.request == "trial" and state.joined:
        return
    state.request, state.request_expires_at = event.request, now + event.timeout
    if event.request == "take":
        # The operator may have repaired what made the last takeover fail.
        _clear_failures(state)


def _handle_resignation_request(
    config: ElectionConfig, state: ElectionState, event: events.ResignationRequested, now: float
) -> None:
    # The requester would preempt this member anyway, but only after three advert intervals.
    if state.phase == "active" and state.vrrp_master and state.request != "take":
        state.resigning = True


def _handle_stop(config: ElectionConfig, state: ElectionState, event: events.StopRequested, now: float) -> None:
    state.stopping = True


def _handle_vrrp(config: ElectionConfig, state: ElectionState, event: events.VrrpChanged, now: float) -> None:
    if state.grace_until and event.peer == "candidate" and state.peer != "candidate":
        # Each candidate checks its service before it takes over, and may find that it has failed too.
        state.grace_until = now + _get_grace_period(config) + config.group.check.timeout
    state.vrrp_master, state.peer, state.vrrp_error = event.is_master, event.peer, event.error
    state.has_vrrp_address = event.has_address
    state.won_trial = state.won_trial and event.is_master
    if state.linger_until:
        state.linger_until = min(state.linger_until, now + _get_linger_duration(config, event.peer))


def _handle_check(config: ElectionConfig, state: ElectionState, event: events.CheckFinished, now: float) -> None:
    is_confirmation = state.awaits_check and event.started_at >= state.elected_at
    if is_confirmation:
        state.awaits_check = False
    if bool(event.error) != bool(state.check_error) and state.check_error != UNCHECKED:
        state.consecutive_result_count += 1
        if event.error:
            required_count = 1 if is_confirmation else config.group.check.fall
        else:
            # When all members recover together, the master must recover first.
            required_count = 1 if state.phase == "active" else config.group.check.rise
        if state.consecutive_result_count < required_count:
            return
        if event.error and state.phase == "confirming":
            state.confirm_at = max(state.confirm_at, now + config.timeout)
    state.check_error, state.consecutive_result_count = event.error, 0


def _handle_driver_report(
    config: ElectionConfig, state: ElectionState, event: events.DriverReported, now: float
) -> None:
    if event.is_fault and not state.driver_fault and state.joined:
        state.driver_error_count += 1
    elif state.driver_fault and not event.is_fault and state.phase == "backup":
        state.deferring_until = now + MASTER_RECOVERY_TIMEOUT
    # Where routes overlap, a session that comes back acquires nothing, and must not outrank a successor.
    is_reacquired = not state.serving and not config.traits.supports_overlap
    if state.phase == "active" and event.serving and (not state.acquired_at or is_reacquired):
        if not state.acquired_at:
            state.last_takeover_duration = now - state.elected_at
        state.acquired_at = now
        _clear_failures(state)
    state.serving, state.driver_error, state.driver_fault = event.serving, event.error, event.is_fault
    state.stale_master_timeout, state.session_count = event.stale_master_timeout, event.session_count


def _handle_probe(config: ElectionConfig, state: ElectionState, event: events.ProbeSucceeded, now: float) -> None:
    if not (state.awaits_probe and event.term == state.term):
        return
    state.awaits_probe = False
    if state.probe_started_at and (duration := now - state.probe_started_at) > FAST_PROBE_DURATION:
        # If this member was isolated, the real master's adverts are about to arrive.
        delay = min(max(duration, 2 * config.group.advert_interval), config.timeout)
        state.confirm_at = max(state.confirm_at, now + delay)


def _handle_promotion(config: ElectionConfig, state: ElectionState, event: events.PromoteFinished, now: float) -> None:
    if state.phase != "promoting" or event.term != state.term:
        return
    if event.error:
        _fail_takeover(config, state, now, f"the promote command {event.error}")
    else:
        # This member may have become isolated while the command ran.
        state.phase, state.term, state.awaits_probe, state.probe_started_at = "promoted", state.term + 1, True, now


def _handle_acquire_failure(
    config: ElectionConfig, state: ElectionState, event: events.AcquireFailed, now: float
) -> None:
    if state.phase == "active" and event.term == state.term:
        state.driver_error_count += 1
        _fail_takeover(config, state, now, event.error)


_HANDLERS: dict[type, Callable[[ElectionConfig, ElectionState, Any, float], None]] = {
    events.FlagsChanged: _handle_flags,
    events.RequestReceived: _handle_request,
    events.ResignationRequested: _handle_resignation_request,
    events.StopRequested: _handle_stop,
    events.VrrpChanged: _handle_vrrp,
    events.CheckFinished: _handle_check,
    events.DriverReported: _handle_driver_report,
    events.ProbeSucceeded: _handle_probe,
    events.PromoteFinished: _handle_promotion,
    events.AcquireFailed: _handle_acquire_failure,
}
