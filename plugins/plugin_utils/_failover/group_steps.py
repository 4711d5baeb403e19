"""The steps that apply a GroupPlan to the members, each on all of them at once."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._agent.status import parse_status
from ...module_utils._core.errors import TaskError
from ...module_utils._core.plan import Json
from .._action.member_connection import MemberConnection, MemberPool
from .agent_client import (
    INSTALL_MODULE,
    check_reachable_responses,
    check_responses,
    iter_attempts,
    parse_timeouts,
    raise_errors,
    read_status,
    run_agent,
    run_agent_with_status,
)
from .group_plan import INSTALL_TOPIC, GroupPlan, Installation
from .group_spec import GroupSpec
from .group_state import GroupState
from .summary import build_summary, format_changes
from .variables import RoleContext
from .verification import Election, describe_election, find_election_error, find_group_error

ELECTION_GRACE_PERIOD = 3.0


def prepare_members(context: RoleContext, pool: MemberPool, spec: GroupSpec, plan: GroupPlan) -> Json:
    """Make the changes whose order matters, before the members are configured in parallel."""
    if spec.check_mode:
        return {"changed": True}
    wait_option, timeout = parse_timeouts(context, "failover_host")
    _leave_elections(context, pool, plan.retirements | ({} if spec.is_present else plan.installations))
    hosts = list(plan.retirements)
    if master := plan.merge_master:
        check_responses(pool.run([master], lambda member: _take_stored(member, wait_option, spec), timeout))
        # If the master dropped a merged VRRP instance first, a standby would take that instance's address.
        hosts += [host for host in plan.installations if host != master]
    check_responses(pool.run(hosts, lambda member: _install(member, spec), timeout))
    return {"changed": True}


def activate_group(context: RoleContext, pool: MemberPool, spec: GroupSpec, plan: GroupPlan) -> Json:
    """Test the firewalls and hold a trial election, which moves nothing. Then enroll the new members."""
    if spec.check_mode:
        return {"changed": bool(plan.enrollments)}
    wait_option, timeout = parse_timeouts(context, "failover_host")

    def run_trial(member: MemberConnection) -> Json:
        if member.host not in plan.peers:
            return read_status(member)
        if peer_addresses := [address for host, address in plan.peers.items() if host != member.host]:
            run_agent(member, "probe-vrrp", *peer_addresses)
        return run_agent_with_status(member, "trial", wait_option, *spec.addresses)

    responses = pool.run([host for host in spec.members if host not in plan.unreachable_members], run_trial, timeout)
    check_responses(responses)
    raise_errors(f"{host}: {error}" for host in plan.peers if (error := responses[host].value["error"]))
    state = GroupState(GroupState.from_responses(responses).statuses, plan.unreachable_members)
    for address in dict.fromkeys(address for addresses in plan.enrollments.values() for address in addresses):
        if error := find_election_error(state, address, is_trial=True):
            raise TaskError(error)

    def enroll_member(member: MemberConnection) -> None:
        run_agent(member, "enroll", wait_option, *plan.enrollments[member.host])

    check_responses(pool.run(plan.enrollments, enroll_member, timeout))
    return {"changed": bool(plan.enrollments)}


def verify_group(context: RoleContext, pool: MemberPool, spec: GroupSpec, plan: GroupPlan) -> Election:
    """Wait until the group has converged, and raise TaskError unless each address has one healthy master."""
    if spec.check_mode or not spec.configure_hosts:
        return plan.election
    wait_option, timeout = parse_timeouts(context, "failover_host")

    def wait_for_status(member: MemberConnection) -> Json:
        if member.host in plan.peers and spec.manages_cloud:
            return run_agent_with_status(member, "wait", wait_option, *spec.addresses)
        return read_status(member)

    hosts = [host for host in spec.members if host not in plan.unreachable_members]
    responses = pool.run(hosts, wait_for_status, timeout)
    # The members respond at different times, so an election in progress can look like an error.
    for _attempt in iter_attempts(ELECTION_GRACE_PERIOD):
        responses = responses or pool.run(hosts, read_status, timeout)
        check_reachable_responses(responses)
        state = GroupState.from_responses(responses)
        state.errors.update(plan.unreachable_members)
        if not (error := find_group_error(spec, state)):
            return describe_election(state, spec.addresses)
        responses = {}
    raise TaskError(str(error))


def deactivate_group(context: RoleContext, pool: MemberPool, plan: GroupPlan) -> Json:
    """Undo the enrollments, so that the next run starts with the owner again."""
    installations = {
        host: Installation(
            standby_addresses=[address for address in addresses if plan.election.masters[address] != host],
            master_addresses=[address for address in addresses if plan.election.masters[address] == host],
        )
        for host, addresses in plan.enrollments.items()
    }
    _leave_elections(context, pool, installations)
    return {"changed": bool(installations)}


def summarize_group(
    spec: GroupSpec,
    plan: GroupPlan,
    election: Election,
    other_changes: dict[str, bool] | None = None,
    dns: Json | None = None,
) -> Json:
    """`other_changes` tells for each task outside the plan whether it changed something."""
    changes = plan.changes + [change for change, is_changed in (other_changes or {}).items() if is_changed]
    result = {
        "state": "present" if spec.is_present else "absent",
        "masters": election.masters,
        "unreachable": list(plan.unreachable_members),
    }
    if spec.manages_cloud:
        dns = dns or {"name": None, "published": []}
        result |= {"addresses": spec.addresses, "name": dns["name"], "published": dns["published"]}
    lines = [format_changes(changes, check_mode=spec.check_mode), *election.roster]
    return build_summary(lines, {f"{spec.role}_result": result})


def _leave_elections(context: RoleContext, pool: MemberPool, installations: Mapping[str, Installation]) -> None:
    """The standbys leave first, or one of them would take over."""
    wait_option, timeout = parse_timeouts(context, "failover_host")

    def reset(addresses: Mapping[str, list[str]]) -> None:
        hosts = [host for host in addresses if addresses[host]]
        check_responses(
            pool.run(hosts, lambda member: run_agent(member, "reset", wait_option, *addresses[member.host]), timeout)
        )

    reset({host: item.standby_addresses for host, item in installations.items()})
    reset({host: item.master_addresses for host, item in installations.items()})


def _take_stored(member: MemberConnection, wait_option: str, spec: GroupSpec) -> None:
    """The agent does not know an address that this run adds."""
    status = parse_status(read_status(member))
    run_agent(member, "take", wait_option, *filter(status.get_group, spec.addresses))


def _install(member: MemberConnection, spec: GroupSpec) -> None:
    member.run_module(INSTALL_MODULE, spec.directory.read(member.host, INSTALL_TOPIC))
