"""The collection as users get it."""

import shutil
import subprocess
import tarfile

import pytest
import yaml

from ansible_collections.cloudnet.failover.plugins.module_utils._agent.status import AGENT_VERSION
from ansible_collections.cloudnet.failover.plugins.module_utils._core.transport import USER_AGENT
from tests.support.ansible import ROOT, Ansible
from tests.support.clouds import Clouds

VERSION = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]


@pytest.fixture
def checkout(tmp_path):
    """A repository of the working tree as it is now."""
    copy = shutil.copytree(ROOT, tmp_path / "checkout", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--message=Test"]):
        subprocess.run(["git", *command], cwd=copy, check=True, capture_output=True)
    return copy


@pytest.mark.parametrize("source", ["tarball", "git"])
def test_collection_installed_outside_checkout_runs_demo(checkout, tmp_path, source):
    with Clouds() as clouds:
        ansible = Ansible(tmp_path, *clouds)
        del ansible.environment["ANSIBLE_COLLECTIONS_PATH"]
        if source == "tarball":
            ansible.run_command("ansible-galaxy", "collection", "build", checkout)
        origin = f"cloudnet-failover-{VERSION}.tar.gz" if source == "tarball" else f"git+file://{checkout}"
        ansible.run_command("ansible-galaxy", "collection", "install", "--offline", origin)
        ansible.run_playbook("-i", checkout / "demo/inventory.yml", checkout / "demo/site.yml")
        assert clouds.linode.rdns == {"192.0.2.50": "www.example.com"}
        assert clouds.gce.get_holder("10.20.0.5") == "app-1"


def test_tarball_has_only_user_files_and_builds_execution_environment(tmp_path):
    ansible = Ansible(tmp_path)
    ansible.run_command("ansible-galaxy", "collection", "build", ROOT)
    with tarfile.open(tmp_path / f"cloudnet-failover-{VERSION}.tar.gz") as tarball:
        names = tarball.getnames()
        tarball.extractall(tmp_path / "ansible_collections/cloudnet/failover", filter="data")
    assert {name.split("/")[0] for name in names} == {
        *("MANIFEST.json", "FILES.json", "README.md", "CHANGELOG.rst", "CODE_OF_CONDUCT.md", "COPYING"),
        *("requirements.txt", "awx", "changelogs", "docs", "extensions", "meta", "playbooks", "plugins", "roles"),
    }
    assert not [name for name in names if "pycache" in name]

    shutil.copy(ROOT / "awx/execution-environment.yml", tmp_path)
    ansible.run_command("ansible-builder", "create")
    assert (tmp_path / f"context/_build/collections/cloudnet-failover-{VERSION}.tar.gz").exists()
    found = ansible.run_command("ansible-builder", "introspect", tmp_path).output
    assert all(requirement in found for requirement in (ROOT / "requirements.txt").read_text().split())


def test_user_agent_and_agent_version_match_release():
    assert USER_AGENT.endswith(f"/{VERSION}")
    assert AGENT_VERSION == VERSION
