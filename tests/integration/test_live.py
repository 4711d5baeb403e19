"""Runs the live test against simulators whose behaviour flags all have their alternate values."""

import os
from unittest import mock

import pytest

from tests.support.clouds import Clouds
from tools.live.parts import PARTS, SIMULATED_VARIABLES, seed_simulators
from tools.live.session import Session

EXPECTED_FLAG_COUNTS = {
    "cloud_dns": 6,
    "cloudflare": 5,
    "gce": 4,
    "linode": 5,
    "linode_dns": 11,
}


@pytest.mark.parametrize("part", PARTS)
def test_live_part_reports_behavior_flags_and_restores_state(ansible_for, part):
    with Clouds(alternate=True) as clouds:
        seed_simulators(clouds)
        before, ansible = clouds.get_snapshot(), ansible_for(*clouds)
        with mock.patch.dict(os.environ, ansible.environment, clear=True):
            observed = dict(PARTS[part].observe_behavior(Session(ansible), SIMULATED_VARIABLES))
        assert clouds.get_snapshot() == before
    assert len(observed) == EXPECTED_FLAG_COUNTS[part]
    assert observed.items() <= clouds.get_behavior_flags().items()
