import pytest

from tests.unit.gce.sample_project import create_gce_project


@pytest.fixture
def behavior_flags():
    return {}


@pytest.fixture
def gce(behavior_flags):
    with create_gce_project(**behavior_flags) as gce:
        yield gce
