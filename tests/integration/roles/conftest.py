import pytest

from tests.support.ansible import ROOT
from tests.support.clouds import Clouds


@pytest.fixture
def clouds():
    with Clouds() as clouds:
        yield clouds


@pytest.fixture
def ansible(ansible_for, clouds):
    ansible = ansible_for(*clouds)
    ansible.environment["ANSIBLE_INVENTORY"] = str(ROOT / "demo/inventory.yml")
    return ansible


@pytest.fixture
def run_role(ansible):
    """Run the collection's playbook of that name. The variables are given without the role's prefix."""

    def run_role(role, *flags, fails=False, **variables):
        extra = ansible.write("extra.yml", {f"{role}_{name}": value for name, value in variables.items()})
        return ansible.run_playbook(f"cloudnet.failover.{role}", "-e", f"@{extra}", *flags, fails=fails)

    return run_role
