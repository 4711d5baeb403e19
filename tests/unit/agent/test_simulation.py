"""Runs the real election and driver planners through seeded fault schedules. A failure prints its seed and a trace.

To repeat one schedule: SIMULATION_SEED=123 pytest tests/unit/agent/test_simulation.py -k schedules
"""

import os

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._agent import election, priorities
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.drivers.gce_planner import GcePlanner
from tests.unit.agent.simulation.schedule import run_schedule
from tests.unit.agent.simulation.scheduler import InvariantError

SCHEDULE_COUNT = 200_000 if os.environ.get("PROPERTY_TESTS") == "long" else 2_000
BATCH_COUNT = 8
QUICK_SEEDS = range(2_000)


def list_seed_batches():
    if seed := os.environ.get("SIMULATION_SEED"):
        return [[int(seed)]]
    return [range(start, SCHEDULE_COUNT, BATCH_COUNT) for start in range(BATCH_COUNT)]


@pytest.mark.hypothesis
@pytest.mark.parametrize("seeds", list_seed_batches())
def test_invariants_hold_in_random_schedules(seeds):
    for seed in seeds:
        run_schedule(seed)


def test_schedule_is_deterministic_and_failure_names_seed(monkeypatch):
    monkeypatch.setattr(priorities, "MASTER_BONUS", 0)
    seed, error = next(iter_violations())
    assert error.__notes__[0].endswith(f"Seed: {seed}")
    with pytest.raises(InvariantError) as repeated:
        run_schedule(seed)
    assert repeated.value.__notes__ == error.__notes__


def iter_violations():
    for seed in QUICK_SEEDS:
        try:
            run_schedule(seed)
        except InvariantError as error:
            yield seed, error


def patch_state_after(function_name, **fields):
    """Return an election function that resets `fields` of the state after the real one has run."""
    function = getattr(election, function_name)

    def run_and_modify(config, state, *arguments):
        function(config, state, *arguments)
        vars(state).update(fields)

    return election, function_name, run_and_modify


MUTATIONS = {
    "unhealthy members leave the election": (
        2,
        (election, "_is_participating", lambda _config, state: not (state.maintenance or state.check_error)),
    ),
    "an unhealthy master has no advantage": (2, (priorities, "MASTER_BONUS", 0)),
    "a successor does not repeat its check": (2, patch_state_after("_start_confirmation", awaits_check=False)),
    "a failed takeover has no back-off": (3, patch_state_after("_fail_takeover", backoff_until=0.0)),
    "writes are not gated": (4, (GcePlanner, "can_write", lambda *_arguments: True)),
    "a master keeps its configured priority": (5, (election, "_get_master_priority", lambda *_arguments: None)),
    "an isolated member does not probe": (5, patch_state_after("_start_confirmation", awaits_probe=False)),
    "the loss of a master is not confirmed": (5, patch_state_after("_start_confirmation", confirm_at=0.0)),
    "a new master does not outrank its predecessor": (5, (election, "_get_decay_step", lambda *_arguments: 9)),
}


@pytest.mark.parametrize(("invariant", "mutation"), MUTATIONS.values(), ids=MUTATIONS)
def test_removed_guard_violates_its_invariant(monkeypatch, invariant, mutation):
    monkeypatch.setattr(*mutation)
    assert any(error.invariant == invariant for _seed, error in iter_violations())
