"""Takes members out of their elections for failover_maintenance, and back in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...module_utils._agent.status import parse_status
from ...module_utils._core.errors import TaskError
from ...module_utils._core.plan import Change, Json
from ...module_utils._core.result import describe
from .._action.member_connection import MemberConnection, MemberPool, Response
from .agent_client import check_responses, has_current_commands, iter_attempts, parse_timeouts, read_status, run_agent
from .group_state import GroupState, format_roster
from .run_directory import RunDirectory
from .summary import build_summary, format_changes, format_name_list
from .variable_names import check_variable_names
from .variables import RoleContext

ROLE = "failover_maintenance"
PARTICIPATION_TOPIC = "maintenance"


@dataclass(frozen=True)
class MaintenanceSpec:
    members: list[str]
    is_present: bool
    force: bool
    directory: RunDirectory


@dataclass(frozen=True)
class MaintenancePlan:
    # The members that run the role.
    targets: list[str]
    # Those whose state changes.
    changing: list[str]
    addresses: list[str]
    # Each member's expected state, by address.
    descriptions: dict[str, dict[str, str]]


def parse_maintenance(context: RoleContext) -> MaintenanceSpec:
    """Runs for each host, to record which of the play's hosts run the role."""
    check_variable_names(context, ROLE)
    parse_timeouts(context, ROLE)
    spec = MaintenanceSpec(
        context.get_hosts("failover_maintenance_hosts"),
        context.get_choice("failover_maintenance_state", "present", "absent") == "present",
        context.get_bool("failover_maintenance_force"),
        RunDirectory.create(context),
    )
    spec.directory.write(str(context.get_text("inventory_hostname")), PARTICIPATION_TOPIC, spec.members)
    return spec


def plan_maintenance(context: RoleContext, pool: MemberPool, spec: MaintenanceSpec) -> MaintenancePlan:
    participants = spec.directory.list_participants(context, PARTICIPATION_TOPIC)
    if any(spec.directory.read(host, PARTICIPATION_TOPIC) != spec.members for host in participants):
        raise TaskError("The play's hosts differ in failover_maintenance_hosts; run one play for each set of members.")
    if not (targets := [host for host in spec.members if host in participants]):
        raise TaskError("No host of failover_maintenance_hosts is among the play's hosts; run the play on a member.")
    state = _read_state(context, pool, spec, targets)
    for host in targets:
        _check_target(state, host)
    groups = {host: state.statuses[host].groups for host in targets}
    addresses = list(
        dict.fromkeys(address for host in targets for group in groups[host] for address in group.addresses)
    )
    descriptions = {address: state.describe_members(address) for address in addresses}
    for address, states in descriptions.items():
        successors = [host for host in state.list_candidates(address) if host not in targets]
        if spec.is_present and not successors and not spec.force:
            others = "; ".join(f"{host}: {text}" for host, text in states.items() if host not in targets)
            raise TaskError(
                f"No other member can serve {address} ({others or 'all are in this batch'}), so "
                f"{format_name_list(targets)} stays in the election; use --limit or serial, repair another member, "
                "or set failover_maintenance_force to accept the outage."
            )
        for host in targets:
            if spec.is_present or states[host] == "maintenance":
                states[host] = "maintenance" if spec.is_present else "standby"
        if spec.is_present and successors:
            states[successors[0]] = "master"
    changing = [host for host in targets if any(group.maintenance != spec.is_present for group in groups[host])]
    return MaintenancePlan(targets, changing, addresses, descriptions)


def set_maintenance(context: RoleContext, pool: MemberPool, spec: MaintenanceSpec, plan: MaintenancePlan) -> Json:
    """Runs for each host. `join` also runs when nothing changes, because it waits until the host is healthy."""
    host = str(context.get_text("inventory_hostname"))
    wait_option, timeout = parse_timeouts(context, ROLE)

    def leave_elections(member: MemberConnection) -> None:
        run_agent(member, "leave", wait_option, *["--force"] * spec.force)

    def join_elections(member: MemberConnection) -> None:
        # After a reboot, SSH can be up before the agent.
        for _attempt in iter_attempts(context.get_float("failover_maintenance_timeout", 0, 3600)):
            if not parse_status(read_status(member)).agent_error:
                break
        run_agent(member, "join", wait_option)

    if host in plan.targets and not context.check_mode:
        check_responses(pool.run([host], leave_elections if spec.is_present else join_elections, 2 * timeout))
    if host not in plan.changing:
        return {}
    change = Change(host, {"maintenance": not spec.is_present}, {"maintenance": spec.is_present})
    return {"changed": True, "diff": {"prepared": f"{describe(change)}\n"}}


def verify_maintenance(context: RoleContext, pool: MemberPool, spec: MaintenanceSpec, plan: MaintenancePlan) -> Json:
    """Wait until a healthy master serves each address, and return the summary."""
    descriptions = plan.descriptions if context.check_mode else _wait_for_masters(context, pool, spec, plan)
    template = "put {} into maintenance" if spec.is_present else "end the maintenance of {}"
    changes = [template.format(format_name_list(plan.changing))] if plan.changing else []
    masters = {
        address: next((host for host, text in states.items() if text.startswith("master")), None)
        for address, states in descriptions.items()
    }
    result = {"state": "present" if spec.is_present else "absent", "hosts": plan.targets, "masters": masters}
    lines = [format_changes(changes, check_mode=context.check_mode), *format_roster(descriptions)]
    return build_summary(lines, {"failover_maintenance_result": result})


def _wait_for_masters(
    context: RoleContext, pool: MemberPool, spec: MaintenanceSpec, plan: MaintenancePlan
) -> dict[str, dict[str, str]]:
    for _attempt in iter_attempts(context.get_float("failover_maintenance_timeout", 0, 3600)):
        state = _read_state(context, pool, spec, plan.targets)
        descriptions = {address: state.describe_members(address) for address in plan.addresses}
        unserved = {address: states for address, states in descriptions.items() if not state.is_served(address)}
        # The master of a rejoined standby may be one that the controller cannot reach.
        if not unserved or spec.force or (not spec.is_present and state.errors):
            return descriptions
    raise TaskError(f"No healthy master serves {format_roster(unserved)[0]}. Check the other members before you go on.")


def _read_state(context: RoleContext, pool: MemberPool, spec: MaintenanceSpec, targets: Sequence[str]) -> GroupState:
    def is_sufficient(responses: Mapping[str, Response]) -> bool:
        state = GroupState.from_responses(responses)
        return responses.keys() >= {*targets} and all(
            {*state.list_candidates(item)} - {*targets} for item in state.addresses
        )

    timeout = context.get_float("failover_maintenance_reach_timeout", 1, 3600)
    return GroupState.from_responses(pool.run(spec.members, read_status, timeout, is_sufficient))


def _check_target(state: GroupState, host: str) -> None:
    if host in state.errors:
        raise TaskError(f"{host} cannot be read ({state.errors[host]}); run again when it is reachable.")
    status = state.statuses[host]
    if not has_current_commands(status):
        cause = status.agent_error or f"it runs release {status.version}"
        raise TaskError(f"{host} cannot store maintenance ({cause}); run failover_ip or failover_host on it first.")
