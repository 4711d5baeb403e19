"""The README's example on each supported Debian release, and a change of the members' Python version."""

import shutil

import pytest

from tests.lab.gce import ALIAS, SECONDARY_RANGE, GceLab
from tests.lab.lab import DEBIAN_SUITES, IMAGE_DIRECTORY
from tests.lab.linode import IPV4, MAX_OUTAGE, OTHER_IPV4, LinodeLab
from tests.lab.machine import wait_until
from tests.lab.scenarios import assert_failover
from tests.support.docs import get_yaml_blocks


@pytest.fixture
def lab(request, tmp_path):
    lab_class, options = request.param
    with lab_class(tmp_path, **options) as lab:
        yield lab


def build_readme_playbook(**overrides):
    (play,) = get_yaml_blocks("../README.md")[0]
    play["roles"][0] |= overrides
    return [play]


@pytest.mark.parametrize(
    "lab",
    [(LinodeLab, {"debian": 13, "pipelining": False}), (LinodeLab, {"debian": 12})],
    ids=["debian13-without-pipelining", "debian12"],
    indirect=True,
)
def test_readme_example_sets_up_fails_over_and_tears_down(lab):
    lab.variables.clear()
    lab.uninstall_packages()
    lab.run_playbook(build_readme_playbook(), "--check", "--diff")
    assert not lab.linode.writes + lab.cloudflare.writes
    lab.run_playbook(build_readme_playbook())
    assert lab.restore_all_hosts(IPV4) == ("web-1", "web-2")
    assert lab.cloudflare.resolve("www.example.com") == {IPV4}

    second_address = {"failover_ip_address": OTHER_IPV4, "failover_ip_name": "api.example.com"}
    with lab.probe_address(IPV4) as probe:
        lab.run_playbook(build_readme_playbook(**second_address))
        assert not lab.run_playbook(build_readme_playbook() + build_readme_playbook(**second_address)).changed
    assert (probe.lost_count, probe.servers) == (0, ["web-1"])

    assert lab.wait_for_steady_state(IPV4) == lab.wait_for_steady_state(OTHER_IPV4) == ("web-1", "web-2")
    assert assert_failover(lab, IPV4, "web-1", "web-2") < MAX_OUTAGE
    assert lab.restore_all_hosts(IPV4) == lab.restore_all_hosts(OTHER_IPV4) == ("web-2", "web-1")

    absent = {"failover_ip_state": "absent"}
    lab.run_playbook(build_readme_playbook(**absent, **second_address) + build_readme_playbook(**absent))
    wait_until(lambda: lab.get_responding_host(IPV4) == lab.get_responding_host(OTHER_IPV4) == "web-1")
    assert not lab.cloudflare.records()
    assert not any(host.has_file("/usr/local/bin/cloudnet-failover") for host in lab.hosts.values())


@pytest.mark.parametrize("lab", [(GceLab, {})], ids=["gce"], indirect=True)
def test_takeover_works_after_python_minor_version_changed(lab):
    old_image = IMAGE_DIRECTORY / DEBIAN_SUITES[12]
    host = lab.hosts["web-2"]
    shutil.copy(old_image / "usr/bin/python3.11", host.root / "usr/bin")
    shutil.copytree(old_image / "usr/lib/python3.11", host.root / "usr/lib/python3.11", symlinks=True)
    host.run("ln", "-sf", "python3.11", "/usr/bin/python3")
    lab.run_role("failover_ip", failover_ip_address=ALIAS, failover_ip_secondary_range=SECONDARY_RANGE)
    assert lab.restore_all_hosts(ALIAS) == ("web-1", "web-2")

    host.run_shell("ln -sf python3.13 /usr/bin/python3; rm -r /usr/bin/python3.11 /usr/lib/python3.11")
    # The running agent must not depend on modules that it has not imported yet, and the next one must start.
    assert_failover(lab, ALIAS, "web-1", "web-2")
    lab.restore_all_hosts(ALIAS)
    lab.power_off_host("web-2", gracefully=True)
    assert lab.restore_all_hosts(ALIAS) == ("web-1", "web-2")
    assert_failover(lab, ALIAS, "web-1", "web-2")
