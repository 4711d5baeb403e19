import pytest

from tests.support.clouds import Clouds
from tests.unit.failover.fake_group import FakeGroup


@pytest.fixture
def group():
    with Clouds() as clouds:
        yield FakeGroup(clouds)
