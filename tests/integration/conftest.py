import pytest

from tests.support.ansible import Ansible


@pytest.fixture
def ansible_for(tmp_path):
    """`ansible_for(simulator, ...)` runs Ansible commands against those simulators."""
    return lambda *simulators: Ansible(tmp_path, *simulators)
