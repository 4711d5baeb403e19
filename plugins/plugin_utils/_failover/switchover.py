"""Moves addresses for failover_switch, through keepalived or through the cloud's API."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ...module_utils._core.errors import TaskError
from ...module_utils._core.plan import Change, Json
from .._action.member_connection import MemberConnection, MemberPool, Response
from .agent_client import check_responses, parse_timeouts, read_status, run_agent
from .group_spec import GroupSpec
from .group_state import GroupFacts, GroupState
from .probes import parse_probe, select_healthy_site, wait_until_healthy
from .summary import build_summary, format_changes, format_name_list
from .variable_names import check_variable_names
from .variables import RoleContext
lazy from ...module_utils._core.result import describe
lazy from .group_variables import parse_group_spec
lazy from .providers.registry import PROVIDERS

ROLE = "failover_switch"
STEP_ASIDE_TIMEOUT = 5


@dataclass(frozen=True)
class SwitchSpec:
    # Names the task file.
    method: Literal["keepalived", "api", "dns"]
    addresses: list[str]
    hosts: list[str]
    # The hosts that may get the traffic, in order of preference.
    candidates: list[str]
    has_probe: bool
    # For a move through the API.
    group: GroupSpec | None = None


@dataclass(frozen=True)
class SwitchPlan:
    to: str
    # The previous holder of each address that moves, or None.
    sources: dict[str, str | None]
    # The addresses that a rollback cannot return, with the reason.
    irreversible: dict[str, str] = field(default_factory=dict)
    # For a move through the API: the arguments of the provider's task file.
    moves: Json = field(default_factory=dict)
    rollback_moves: Json = field(default_factory=dict)


def parse_switch(context: RoleContext) -> SwitchSpec:
    check_variable_names(context, ROLE)
    addresses, has_name = context.get_addresses("failover_switch_address"), context.get_text("failover_switch_name")
    if bool(addresses) == bool(has_name):
        raise TaskError(
            "Set either failover_switch_address, to move an address, or failover_switch_name, to repoint DNS."
        )
    hosts, target = context.get_hosts("failover_switch_hosts"), context.get_text("failover_switch_to")
    if not (candidates := [host for host in hosts if not target or host.lower() == target.lower()]):
        raise TaskError(f"failover_switch_to is {target}; set it to one of {', '.join(hosts)}.")
    parse_timeouts(context, ROLE)
    context.get_float("failover_switch_verify_timeout", 0, 3600)
    spec = SwitchSpec("dns", addresses, hosts, candidates, parse_probe(context).is_configured)
    if has_name:
        return spec
    if context.get_bool("failover_switch_keepalived"):
        return replace(spec, method="keepalived")
    return replace(spec, method="api", group=parse_group_spec(context, ROLE))


def plan_keepalived_switch(context: RoleContext, pool: MemberPool, spec: SwitchSpec) -> SwitchPlan:
    def is_sufficient(responses: Mapping[str, Response]) -> bool:
        """A dead member must not delay the switch."""
        state = GroupState.from_responses(responses)
        if len(spec.candidates) == 1:
            return spec.candidates[0] in responses
        return all(map(state.is_served, spec.addresses))

    timeout = context.get_float("failover_switch_reach_timeout", 1, 3600)
    state = GroupState.from_responses(pool.run(spec.hosts, read_status, timeout, is_sufficient))
    masters = state.list_masters(spec.addresses[0])
    errors = {
        host: _find_member_error(state, host, spec.addresses) for host in _sort_candidates(context, spec, masters)
    }
    if not (target := next((host for host, error in errors.items() if not error), None)):
        reasons = "; ".join(f"{host}: {error}" for host, error in errors.items())
        raise TaskError(
            f"No host in failover_switch_hosts is eligible ({reasons}), so nothing was changed. "
            "Fix the cause, or set failover_switch_to to another host."
        )
    sources: dict[str, str | None] = {}
    for address in spec.addresses:
        status, masters = state.get_statuses(address)[target], state.list_masters(address)
        if masters != [target] or not status.serving:
            # The addresses of a sync group move together.
            sources |= dict.fromkeys(status.addresses, next((host for host in masters if host != target), None))
    return SwitchPlan(target, sources)


def plan_api_switch(context: RoleContext, spec: SwitchSpec, group: GroupSpec, cloud: Json) -> SwitchPlan:
    provider, probe = PROVIDERS[group.provider], parse_probe(context)
    topology = provider.parse_topology(context, group, cloud, GroupFacts({}, {}))
    ranked_hosts = _sort_candidates(context, spec, [address.holder for address in topology.addresses if address.holder])
    if not (candidates := [host for host in ranked_hosts if topology.members[host].vrrp_address]):
        raise TaskError(
            f"The zone of {format_name_list(ranked_hosts)} does not respond; switch to a host in another zone."
        )
    if probe.is_configured:
        sites = {host: context.get_host_addresses(host, "failover_switch_host_addresses") for host in candidates}
        target = select_healthy_site(probe, sites)
    elif context.get_text("failover_switch_to"):
        target = candidates[0]
    else:
        raise TaskError("Nothing tells which host is healthy; set failover_switch_to, or a check port or URL.")
    moving = [address for address in topology.addresses if address.holder != target]
    reversible = [(item, item.holder) for item in moving if item.holder and topology.members[item.holder].vrrp_address]
    return SwitchPlan(
        target,
        {address.address: address.holder for address in moving},
        {
            address.address: "whose previous zone does not respond" if address.holder else "which nobody held"
            for address in moving
            if (address, address.holder) not in reversible
        },
        provider.build_moves(topology, [(address, target) for address in moving]),
        provider.build_moves(topology, reversible),
    )


def take_over(context: RoleContext, pool: MemberPool, spec: SwitchSpec, plan: SwitchPlan) -> Json:
    """Only the new master is contacted. It raises its VRRP priority, so no API and no other host is needed."""
    if not context.check_mode:
        wait_option, timeout = parse_timeouts(context, ROLE)
        check_responses(
            pool.run([plan.to], lambda member: run_agent(member, "take", wait_option, *spec.addresses), timeout)
        )
    changes = [Change(address, {"master": source}, {"master": plan.to}) for address, source in plan.sources.items()]
    return {"changed": bool(changes), "diff": {"prepared": "".join(f"{describe(change)}\n" for change in changes)}}


def roll_back_takeover(context: RoleContext, pool: MemberPool, plan: SwitchPlan) -> Json:
    """A previous master that the controller cannot reach may be alive, and wins when the new one steps aside."""
    wait_option, timeout = parse_timeouts(context, ROLE)

    def restore_addresses(member: MemberConnection) -> None:
        addresses = [address for address, source in plan.sources.items() if (source or plan.to) == member.host]
        if member.host == plan.to:
            run_agent(member, "step-aside", f"--timeout={STEP_ASIDE_TIMEOUT}", *addresses)
        else:
            run_agent(member, "take", wait_option, *addresses)

    hosts = dict.fromkeys(source or plan.to for source in plan.sources.values())
    check_responses(pool.run(hosts, restore_addresses, timeout))
    return {"changed": bool(hosts)}


def verify_switch(context: RoleContext, spec: SwitchSpec) -> Json:
    timeout = context.get_float("failover_switch_verify_timeout", 0, 3600)
    if not context.check_mode and (error := wait_until_healthy(parse_probe(context), spec.addresses, timeout)):
        raise TaskError(error)
    return {}


def summarize_switch(context: RoleContext, spec: SwitchSpec, plan: SwitchPlan, error: str | None = None) -> Json:
    went_back = bool(error and plan.sources.keys() - plan.irreversible.keys())
    moves = [{"address": address, "from": source} for address, source in plan.sources.items()]
    if error:
        lines = [f"The switch to {plan.to} failed{' and was undone' if went_back else ''}: {error}"]
        lines += [f"{plan.to} keeps {address}, {reason}." for address, reason in plan.irreversible.items()]
    else:
        changes = [
            f"move {format_name_list([address for address, host in plan.sources.items() if host == source])} "
            f"{f'from {source} ' if source else ''}to {plan.to}"
            for source in dict.fromkeys(plan.sources.values())
        ]
        addresses = ", ".join(dict.fromkeys([*spec.addresses, *plan.sources]))
        lines = [format_changes(changes, check_mode=context.check_mode), f"{addresses}: master {plan.to}"]
    return build_summary(lines, {"failover_switch_result": {"to": plan.to, "moves": moves, "went_back": went_back}})


def _sort_candidates(context: RoleContext, spec: SwitchSpec, current_hosts: Sequence[str]) -> list[str]:
    is_sticky = context.get_bool("failover_switch_sticky")
    return sorted(spec.candidates, key=lambda host: not (is_sticky and host in current_hosts))


def _find_member_error(state: GroupState, host: str, addresses: Sequence[str]) -> str | None:
    if host in state.errors:
        return state.errors[host]
    for address in addresses:
        if host not in state.list_candidates(address):
            status = state.get_statuses(address)[host]
            return "in maintenance" if status.maintenance else status.health_check_error or status.reason
    return None
