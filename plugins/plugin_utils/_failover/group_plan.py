"""Inspects the members, checks the safety rules, and plans a run of failover_ip or failover_host."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ...module_utils._agent.member import MemberFacts, MemberSpec
from ...module_utils._core.errors import TaskError
from ...module_utils._core.plan import Json
from .._action.member_connection import MemberPool
from . import preflight
from .agent_archive import build_install_arguments, needs_install
from .agent_client import check_reachable_responses, has_current_commands, inspect_member
from .group_spec import GroupSpec, MemberSettings
from .group_state import GroupFacts, format_roster
from .group_variables import load_member_settings
from .member_specs import MemberSpecBuilder, build_removal_spec
from .providers.base import CloudPlan
from .providers.registry import PROVIDERS
from .summary import format_name_list
from .sync_groups import SyncGroup, plan_sync_groups
from .topology import Topology
from .variables import RoleContext
from .verification import Election, describe_election, find_group_error

INSTALL_TOPIC = "install"
# A retired member is often dead, and its replacement urgent.
RETIRED_MEMBER_TIMEOUT = 10.0


@dataclass(frozen=True)
class Installation:
    """A member that the install module changes. The module's arguments are in the run directory."""

    packages: list[str] = field(default_factory=list)
    package_manager: str | None = None
    # The addresses whose elections the member leaves before its files are removed.
    standby_addresses: list[str] = field(default_factory=list)
    master_addresses: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class GroupPlan:
    # Names the task file that applies the plan.
    phase: Literal["present", "absent", "converged"]
    installations: dict[str, Installation] = field(default_factory=dict)
    # The retired members that still run failover.
    retirements: dict[str, Installation] = field(default_factory=dict)
    # The addresses that each member joins the election for.
    enrollments: dict[str, list[str]] = field(default_factory=dict)
    # The master of the groups that are merged into one.
    merge_master: str | None = None
    # The VRRP addresses of the reachable members that run this release's agent after the installation.
    peers: dict[str, str] = field(default_factory=dict)
    unreachable_members: dict[str, str] = field(default_factory=dict)
    cloud: CloudPlan = field(default_factory=CloudPlan)
    # The current election if the group is converged, or else the expected one.
    election: Election = field(default_factory=Election)
    changes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def plan_group(
    context: RoleContext, pool: MemberPool, spec: GroupSpec, cloud: Json, dns: Json | None = None
) -> GroupPlan:
    """`cloud` is the result of the provider's info module, and `dns` that of the DNS plan."""
    settings, provider = load_member_settings(context, spec), PROVIDERS[spec.provider]
    timeout = context.get_float("failover_host_reach_timeout", 1, 3600)
    facts = _inspect(pool, spec.members if spec.configure_hosts else [], timeout)
    topology = provider.parse_topology(context, spec, cloud, facts)
    plan, groups = GroupPlan("present" if spec.is_present else "absent"), []
    if spec.is_present:
        groups = plan_sync_groups(spec, topology, facts, settings)
    if spec.configure_hosts and spec.is_present:
        preflight.check_setup(context, spec, topology, facts, settings)
        warnings = provider.check_setup(context, spec, topology, facts)
        ptr_names = dict.fromkeys(dns["rdns"], str(dns["name"])) if dns else {}
        builder = MemberSpecBuilder(context, spec, topology, groups, ptr_names)
        plan = replace(_plan_setup(builder, facts, settings), warnings=warnings)
    elif spec.configure_hosts:
        preflight.check_removal(spec, topology, facts, settings)
        installations = _plan_removals(spec, {host: facts.members[host] for host in settings if host in facts.members})
        plan = replace(plan, installations=installations, changes=_describe("remove failover from {}", installations))
    retirements, retirement_warnings = _plan_retirements(context, pool, spec, topology, facts)
    plan = replace(plan, warnings=plan.warnings + retirement_warnings)
    masters = {address.address: group.master for group in groups for address in group.addresses}
    cloud_plan = provider.plan_cloud(context, spec, topology, facts, masters) if spec.manages_cloud else CloudPlan()
    changes = _describe("remove failover from {}", retirements) + plan.changes + cloud_plan.changes
    plan = replace(
        plan, retirements=retirements, unreachable_members=facts.unreachable, cloud=cloud_plan, changes=changes
    )
    if spec.is_present and not changes and _is_converged(spec, facts):
        election = describe_election(facts.state, spec.addresses) if spec.configure_hosts else Election()
        return replace(plan, phase="converged", election=election, warnings=plan.warnings + election.warnings)
    return plan


def _inspect(pool: MemberPool, hosts: Sequence[str], timeout: float) -> GroupFacts:
    responses = pool.run(hosts, inspect_member, timeout)
    check_reachable_responses(responses)
    return GroupFacts(
        {host: MemberFacts.from_dict(response.value) for host, response in responses.items() if not response.error},
        {host: response.error for host, response in responses.items() if response.error},
    )


def _plan_setup(builder: MemberSpecBuilder, facts: GroupFacts, settings: Mapping[str, MemberSettings]) -> GroupPlan:
    spec, groups = builder.spec, builder.groups
    installations, enrollments = {}, {}
    for host in filter(facts.members.__contains__, settings):
        member_facts = facts.members[host]
        if member_facts.package_manager is None:
            raise TaskError(
                f"{host} runs a system that the role does not know; use Debian 12+, Ubuntu 22.04+ or RHEL 9+."
            )
        if _store_installation(spec, host, builder.build(host, member_facts, settings[host]), member_facts):
            packages = member_facts.list_missing_packages(spec.provider)
            installations[host] = Installation(packages, member_facts.package_manager)
        if addresses := [
            address.address
            for group in groups
            if not any(facts.is_joined(host, stored_address) for stored_address in group.stored_entries)
            for address in group.addresses
        ]:
            enrollments[host] = addresses
    packages = list(dict.fromkeys(package for item in installations.values() for package in item.packages))
    merge_master = next((group.master for group in groups if group.merged_groups), None)
    return GroupPlan(
        "present",
        installations,
        enrollments=enrollments,
        merge_master=merge_master,
        peers={
            host: builder.topology.members[host].vrrp_address
            for host, member_facts in facts.members.items()
            if host in settings or _has_current_agent(spec, member_facts)
        },
        election=_compute_expected_election(facts, groups, enrollments),
        changes=[
            *_describe("install {}", packages),
            *_describe("configure {}", installations),
            *_describe("add {} to the election", enrollments),
        ],
    )


def _has_current_agent(spec: GroupSpec, facts: MemberFacts) -> bool:
    status = facts.status
    return has_current_commands(status) and not status.agent_error and all(map(status.get_group, spec.addresses))


def _compute_expected_election(
    facts: GroupFacts, groups: Sequence[SyncGroup], enrollments: Mapping[str, list[str]]
) -> Election:
    descriptions, masters = {}, {}
    for group in groups:
        for address in (item.address for item in group.addresses):
            states = facts.state.describe_members(next(iter(group.stored_entries), address))
            states |= {
                host: "maintenance" if facts.is_in_maintenance(host) else "standby"
                for host, addresses in enrollments.items()
                if address in addresses
            }
            if states[group.master] == "standby":
                states[group.master] = "master"
            descriptions[address], masters[address] = states, group.master
    return Election(dict(masters), format_roster(descriptions))


def _plan_removals(spec: GroupSpec, members: Mapping[str, MemberFacts]) -> dict[str, Installation]:
    installations = {}
    for host, facts in members.items():
        if facts.has_agent and _store_installation(spec, host, build_removal_spec(spec, host, facts), facts):
            addresses = [address for address in spec.addresses if facts.get_group(address)]
            mastered = {address for group in facts.status.groups if group.vrrp_master for address in group.addresses}
            installations[host] = Installation(
                standby_addresses=[address for address in addresses if address not in mastered],
                master_addresses=[address for address in addresses if address in mastered],
            )
    return installations


def _plan_retirements(
    context: RoleContext, pool: MemberPool, spec: GroupSpec, topology: Topology, facts: GroupFacts
) -> tuple[dict[str, Installation], list[str]]:
    """Return the removals and warnings. A retired member is contacted only while the others still list it."""
    configs = [config for address in spec.addresses for config in facts.get_configs(address).values()]
    vrrp_addresses = {member.vrrp_address for member in topology.members.values()}
    peers = {
        host: peer
        for config in configs
        for host, peer in config.members.items()
        if host in spec.retired and peer not in vrrp_addresses
    }
    inspected = _inspect(pool, [host for host in peers if host in context.groups["all"]], RETIRED_MEMBER_TIMEOUT)
    # The inventory address of a deleted host may lead to another one by now.
    members = {host: item for host, item in inspected.members.items() if item.find_interface(peers[host])}
    warnings = [
        f"{host} was not reached, so failover stays installed on it. Delete it or keep it off: it would start as a "
        "second master."
        for host in peers
        if host not in members
    ]
    return _plan_removals(spec, members), warnings


def _store_installation(spec: GroupSpec, host: str, member_spec: MemberSpec, facts: MemberFacts) -> bool:
    """Return whether the member needs the install module, and store its arguments if so."""
    PROVIDERS[spec.provider].check_files(host, facts)
    if is_needed := needs_install(member_spec, facts):
        spec.directory.write(host, INSTALL_TOPIC, build_install_arguments(member_spec, facts))
    return is_needed


def _is_converged(spec: GroupSpec, facts: GroupFacts) -> bool:
    """Whether waiting could not change the result of the verification."""
    statuses = [status for address in spec.addresses for status in facts.state.get_statuses(address).values()]
    return not spec.configure_hosts or (
        all(status.converged for status in statuses) and not find_group_error(spec, facts.state)
    )


def _describe(template: str, names: Sequence[str] | Mapping[str, object]) -> list[str]:
    return [template.format(format_name_list(list(names)))] if names else []
