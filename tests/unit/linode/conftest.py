import pytest

from tests.simulator.linode import ALTERNATE_BEHAVIOR
from tests.simulator.linode.sample import create_sample_account


@pytest.fixture
def linode():
    with create_sample_account() as linode:
        yield linode


@pytest.fixture(params=[{}, ALTERNATE_BEHAVIOR], ids=["default", "alternate"])
def behavior_flags(request):
    return request.param


@pytest.fixture
def linode_variant(behavior_flags):
    """The sample account, once with the default and once with the alternate behaviour flags."""
    with create_sample_account(**behavior_flags) as linode:
        yield linode
