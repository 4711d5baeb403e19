from contextlib import ExitStack

import pytest

from tests.simulator.cloudflare import ALTERNATE_BEHAVIOR, Cloudflare


@pytest.fixture
def start_simulator():
    """Return a function that takes the arguments of `Cloudflare` and starts the simulator."""
    with ExitStack() as stack:
        yield lambda *zones, **options: stack.enter_context(Cloudflare(*zones, **options))


@pytest.fixture
def cloudflare(start_simulator):
    return start_simulator("example.com", plan="pro")


@pytest.fixture(params=[{}, ALTERNATE_BEHAVIOR], ids=["default", "alternate"])
def behavior_flags(request):
    return request.param


@pytest.fixture
def cloudflare_variant(start_simulator, behavior_flags):
    """The simulator with default and with alternate behavior flags."""
    return start_simulator("example.com", plan="pro", **behavior_flags)
