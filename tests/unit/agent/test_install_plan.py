"""The installer's decisions, which need no host."""

import io
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._agent import paths
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.config import CheckConfig
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.errors import AgentError
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.install import files, firewall, templates
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.install.inspection import Inspection
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.install.plan import plan_install
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.install.report import build_result
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.member import (
    FirewallFacts,
    MemberFacts,
    MemberSpec,
)
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.status import AgentStatus
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover import agent_archive
from tests.support.member import create_group

DIGEST = "0123456789abcdef"
PEER = "2001:db8::2"


def simulate_install(*groups, digest=DIGEST):
    """Return the inspection of a member on which `groups` were installed."""
    contents = plan_install(MemberSpec(groups), MemberFacts(), digest).written_files
    facts = MemberFacts(
        checksums={str(path): templates.compute_checksum(text) for path, text in contents.items()},
        groups=tuple(group.redact() for group in groups),
        agent_digest=digest,
        status=AgentStatus("2.0.0"),
        is_loaded=True,
    )
    return Inspection(facts, contents, groups, {}, {})


def create_group_with_secrets(secret):
    check = CheckConfig(url=f"http://localhost/?token={secret}", command=("check", secret))
    commands = {"notify_command": ("notify", secret), "promote_command": ("promote", secret)}
    return create_group(check=check, webhook_url=f"https://chat.example.com/{secret}", **commands)


@pytest.mark.parametrize("provider", ["linode", "gce"])
def test_needs_install_is_false_only_for_unchanged_and_loaded_member(provider):
    group, other = create_group(provider=provider), create_group(51, provider)
    facts = simulate_install(group, other, digest=agent_archive.compute_agent_digest(provider)).facts
    spec = MemberSpec((group,))
    assert not agent_archive.needs_install(spec, facts)
    assert "agent_archive" not in agent_archive.build_install_arguments(spec, facts)
    assert agent_archive.needs_install(MemberSpec((replace(group, webhook_url="http://a/"),)), facts)
    assert agent_archive.needs_install(spec, replace(facts, is_loaded=False))
    assert agent_archive.needs_install(spec, replace(facts, firewalls=(FirewallFacts("ufw", True),)))
    assert "agent_archive" in agent_archive.build_install_arguments(spec, replace(facts, agent_digest=None))
    for path in facts.checksums.keys() - {str(paths.get_config_file(other.name))}:
        assert agent_archive.needs_install(spec, replace(facts, checksums=facts.checksums | {path: "edited"})), path


def test_plan_adds_one_file_per_address():
    groups = tuple(create_group(number) for number in range(1, 51))
    assert len(simulate_install(*groups).contents) == len(simulate_install(groups[0]).contents) + 49


def test_plan_for_last_group_removes_every_file_and_executable_last():
    inspection = simulate_install(group := create_group())
    plan = plan_install(MemberSpec((), (group.name,), group.address_list), inspection.facts, DIGEST)
    assert set(plan.removed_files) == set(inspection.contents)
    assert plan.removed_files[-1] == paths.EXECUTABLE
    assert list(plan.written_files) == [files.get_address_unit_file("192.0.2.50")]


def test_plan_keeps_retained_address_unit_until_address_is_added_again():
    unit = files.get_address_unit_file("192.0.2.50")
    facts = MemberFacts(checksums={str(unit): "any"})
    assert not plan_install(MemberSpec(removed_groups=("192-0-2-50",)), facts, DIGEST).has_changes
    assert plan_install(MemberSpec((create_group(51),)), facts, DIGEST).removed_files == []
    assert plan_install(MemberSpec((create_group(50),)), facts, DIGEST).removed_files == [unit]


def test_plan_for_merged_groups_removes_config_but_no_address():
    first, second = create_group(50), create_group(51)
    spec = MemberSpec((replace(first, addresses=first.addresses + second.addresses),), (second.name,))
    plan = plan_install(spec, simulate_install(first, second).facts, DIGEST)
    assert (plan.removed_files, plan.removed_addresses) == ([paths.get_config_file(second.name)], [])


@pytest.mark.parametrize(
    ("overrides", "expected"), [({}, "only a hidden value"), ({"sticky": False}, '+    "sticky": false')]
)
def test_diff_and_facts_contain_no_secret(overrides, expected):
    inspection = simulate_install(create_group_with_secrets("old-secret"))
    spec = MemberSpec((replace(create_group_with_secrets("new-secret"), **overrides),))
    plan = plan_install(spec, inspection.facts, DIGEST)
    result = build_result(plan, inspection, [])
    assert expected in result.diff
    assert "-secret" not in f"{result} {inspection.facts.to_dict()}"
    assert [path for path, text in inspection.contents.items() if "-secret" in text] == list(plan.written_files)


def test_facts_and_spec_survive_serialization():
    facts = replace(simulate_install(create_group()).facts, firewalls=(FirewallFacts("ufw", True, [PEER]),))
    assert MemberFacts.from_dict(facts.to_dict()) == facts
    spec = MemberSpec((create_group_with_secrets("secret"),), ("a",), ("192.0.2.1",))
    assert MemberSpec.from_json(spec.to_json()) == spec


def test_missing_packages_depend_on_provider_and_distribution():
    rhel_9 = MemberFacts("dnf", "/usr/bin/python3.12", ["keepalived"])
    assert rhel_9.list_missing_packages("linode") == ["frr", "python3.12"]
    assert MemberFacts().list_missing_packages("gce") == ["keepalived"]
    with pytest.raises(AgentError, match="not supported"):
        MemberFacts(None).list_missing_packages("gce")


@pytest.mark.parametrize(
    ("facts", "manage_firewall", "expected"),
    [
        (FirewallFacts("ufw", True, ["2001:db8::9"], ["2001:db8::8"]), True, [([PEER], ["2001:db8::9"])]),
        (FirewallFacts("ufw", True, [], [PEER]), True, []),
        (FirewallFacts("ufw", False), True, []),
        (FirewallFacts("ufw", True), False, []),
        (FirewallFacts("ufw", True, [PEER]), False, []),
    ],
)
def test_firewall_plan_changes_only_own_rules_of_active_firewall(facts, manage_firewall, expected):
    changes = firewall.plan_firewall_changes([facts], [create_group(manage_firewall=manage_firewall)])
    assert [(change.added_peers, change.removed_peers) for change in changes] == expected


@pytest.mark.parametrize(
    ("peer", "interface", "expected"),
    [(PEER, "eth0", "internal"), ("10.0.0.2", "eth0", "public"), ("10.0.0.2", "eth2", None)],
)
def test_firewalld_zone_prefers_source_to_interface(peer, interface, expected):
    zones = "public (default)\n  interfaces: eth1 eth0\ninternal\n  sources: ipset:a 00:11:22:33:44:55 2001:db8::/64\n"
    assert firewall.find_zone(zones, peer, interface) == expected


def test_frr_checksum_detects_edit():
    text = templates.render_frr_config([create_group()], 6)
    assert templates.has_valid_checksum(text)
    assert not templates.has_valid_checksum(text + "router ospf\n")


@pytest.mark.parametrize(("provider", "driver"), [("linode", "linode_bgp"), ("gce", "gce_api")])
def test_archive_is_reproducible_and_imports_without_site_packages(tmp_path, provider, driver):
    archive = agent_archive.build_agent_archive(provider)
    with zipfile.ZipFile(io.BytesIO(archive)) as zip_file:
        assert zip_file.namelist() == sorted(zip_file.namelist())
        assert {entry.date_time for entry in zip_file.infolist()} == {(1980, 1, 1, 0, 0, 0)}
        zip_file.extractall(tmp_path)
    script = f"import cloudnet._agent.cli, cloudnet._agent.daemon, cloudnet._agent.drivers.{driver}"
    subprocess.run([sys.executable, "-ESWignore", "-c", script], cwd=tmp_path, check=True)
    assert Path(tmp_path, "requests").exists() == (provider == "gce")
