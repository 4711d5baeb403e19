"""Single decisions of the election. test_simulation.py covers the interaction of members."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.cloudnet.failover.plugins.module_utils._agent import events, priorities
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.drivers.registry import get_traits
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.election import compute_decision, get_priority
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.election_state import (
    ElectionConfig,
    ElectionState,
)
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.summary import (
    describe_state,
    describe_transition,
    is_converged,
    restore_state,
)
from tests.support.member import create_group

NOW = 1000.0
STANDBY = ElectionState(joined=True, check_error=None, driver_error=None, peer="serving")
MASTER = replace(STANDBY, phase="active", vrrp_master=True, serving=True, acquired_at=1.0, peer=None)
TAKE = {"request": "take", "request_expires_at": NOW + 60}


def create_config(**overrides):
    group = create_group(**overrides)
    return ElectionConfig.from_group(group, get_traits(group))


def apply_events(config, state, *sequence):
    """A number in `sequence` advances the time by that many seconds. Return the last decision."""
    now = NOW
    for item in sequence:
        now += item if isinstance(item, int | float) else 0
        decision = compute_decision(
            config, state, events.TimerExpired() if isinstance(item, int | float) else item, now
        )
        state = decision.state
    return decision


CONFIG = create_config()
any_member = st.integers(0, 31).map(lambda index: create_config(priority=220 - 5 * index))


@given(any_member, any_member, st.booleans())
def test_priorities_rank_switch_master_standby_unhealthy_and_trial(first, second, serving):
    ranking = [
        get_priority(second, replace(STANDBY, request="take"), NOW),
        get_priority(first, replace(MASTER, serving=serving), NOW),
        get_priority(second, STANDBY, NOW),
        get_priority(first, replace(MASTER, request="step-aside"), NOW),
        get_priority(second, replace(MASTER, check_error="down"), NOW),
        get_priority(first, replace(STANDBY, check_error="down"), NOW),
        get_priority(second, replace(MASTER, driver_fault=True), NOW),
        get_priority(first, replace(STANDBY, driver_fault=True), NOW),
        get_priority(second, replace(MASTER, driver_fault=True, check_error="down"), NOW),
        get_priority(first, replace(STANDBY, driver_fault=True, check_error="down"), NOW),
        get_priority(first, replace(STANDBY, backoff_until=NOW + 1), NOW),
        get_priority(second, replace(STANDBY, joined=False, request="trial"), NOW),
        0,
    ]
    assert ranking == sorted(set(ranking), reverse=True)


@given(st.integers(0, 31))
def test_trial_ranks_owner_first(index):
    assert priorities.get_trial_priority(65, True) > priorities.get_trial_priority(220 - 5 * index, False) > 0


def test_trial_winner_does_not_act():
    state = replace(STANDBY, joined=False, peer=None)
    decision = apply_events(CONFIG, state, events.RequestReceived("trial", 300), events.VrrpChanged(True), 10)
    assert (decision.priority, decision.intent.mode) == (priorities.TRIAL_OWNER, "release")
    assert apply_events(CONFIG, decision.state, events.FlagsChanged(True, False)).intent.mode == "acquire"


@pytest.mark.parametrize(
    "fault", [{"check_error": "down"}, {"driver_fault": True}, {"joined": False}, {"maintenance": True}]
)
def test_faulty_member_does_not_outbid_standby_when_told_to_take(fault):
    assert (apply_events(CONFIG, replace(STANDBY, **TAKE, **fault), 0).priority or 0) < priorities.YIELDING


def test_master_without_stickiness_keeps_address_only_after_switch():
    config = create_config(sticky=False)
    assert get_priority(config, MASTER, NOW) == 220
    assert apply_events(config, replace(MASTER, **TAKE), 0, 100).priority == priorities.SERVING


def test_unhealthy_master_without_fail_open_releases_address():
    failure = events.CheckFinished("down", NOW)
    decision = apply_events(create_config(fail_open=False), MASTER, failure, failure, events.VrrpChanged(False), 2)
    assert (decision.priority, decision.intent.mode) == (None, "release")
    assert describe_state(decision.state) == ("fault", "down")


def test_standby_whose_first_session_precedes_masters_defers_briefly():
    state = replace(STANDBY, driver_error="no BGP session is up", driver_fault=True, peer="degraded")
    recovery = events.DriverReported(False)
    assert apply_events(CONFIG, state, recovery, 4).priority == priorities.DRIVER_FAULT
    assert apply_events(CONFIG, state, recovery, 6).priority == 220
    assert [is_converged(apply_events(CONFIG, state, recovery, delay).state) for delay in (4, 6)] == [False, True]
    assert apply_events(CONFIG, state, recovery, events.VrrpChanged(False, "serving")).priority == 220
    assert apply_events(CONFIG, state, recovery, events.RequestReceived("take", 9)).priority == priorities.TAKING


def test_alternating_check_results_change_nothing():
    results = [events.CheckFinished("down", NOW), events.CheckFinished(None, NOW)] * 3
    assert apply_events(CONFIG, MASTER, *results[:-1]).priority == priorities.SERVING


def test_promote_command_precedes_traffic_and_its_failure_hands_over():
    config = create_config(promote_command=("promote",))
    promoting = apply_events(config, replace(STANDBY, **TAKE), events.VrrpChanged(True, "serving"))
    assert (promoting.actions, promoting.intent.mode) == (["run_promote_command"], "release")
    term = promoting.state.term

    promoted = apply_events(
        config, promoting.state, events.PromoteFinished(term, None), events.ProbeSucceeded(term + 1)
    )
    assert promoted.intent.mode == "acquire"
    assert describe_transition("standby", promoted.state) == "a switch chose this member"

    failed = apply_events(config, promoting.state, events.PromoteFinished(term, "times out"))
    assert (failed.priority, failed.intent.mode, failed.state.request) == (priorities.BACKING_OFF, "release", None)
    assert describe_state(failed.state) == ("fault", "the promote command times out")


def test_old_master_carries_traffic_while_successor_promotes():
    config, successor = create_config(promote_command=("promote",)), events.VrrpChanged(False, "taking")
    assert apply_events(config, MASTER, successor, 25).intent.mode == "hold"
    assert apply_events(config, MASTER, successor, 25, events.VrrpChanged(False, "serving"), 2).intent.mode == "release"


def test_failed_takeover_ranks_below_other_members_until_probation_ends():
    failure = events.AcquireFailed(0, "HTTP 403"), events.VrrpChanged(False, "serving")
    steps = 20, 30, 30, 30, 600
    actual = [
        apply_events(CONFIG, replace(MASTER, serving=False), *failure, *steps[:count]).priority for count in range(6)
    ]
    assert actual == [priorities.BACKING_OFF, 61, 62, 63, 64, 220]


@pytest.mark.parametrize("field", ["check_error", "driver_error", "vrrp_error", "takeover_error"])
def test_member_with_error_is_not_standby(field):
    assert describe_state(STANDBY)[0] == "standby"
    assert describe_state(replace(STANDBY, **{field: "broken"})) == ("fault", "broken")
    assert describe_state(replace(STANDBY, maintenance=True, **{field: "broken"}))[0] == "maintenance"


def test_decide_does_not_modify_its_argument():
    state = replace(MASTER)
    assert compute_decision(CONFIG, state, events.StopRequested(), NOW).state != state == MASTER


def test_reload_keeps_master_and_restarts_confirmation():
    def reload_state(state):
        return restore_state(CONFIG.group, {"format": 2, "elections": {CONFIG.group.name: vars(state) | {"new": 1}}})

    assert reload_state(MASTER) == MASTER
    assert reload_state(replace(STANDBY, phase="confirming", awaits_probe=True)) == STANDBY


def test_resignation_request_ends_vrrp_term_but_keeps_traffic():
    decision = apply_events(CONFIG, MASTER, events.ResignationRequested(), events.VrrpChanged(False))
    assert apply_events(CONFIG, MASTER, events.ResignationRequested()).priority is None
    assert (decision.intent.mode, decision.priority >= priorities.SERVING) == ("hold", True)


@pytest.mark.parametrize("state", [STANDBY, replace(MASTER, **TAKE)])
def test_resignation_request_to_standby_or_switch_target_is_ignored(state):
    assert apply_events(CONFIG, state, events.ResignationRequested()).priority == get_priority(CONFIG, state, NOW)
