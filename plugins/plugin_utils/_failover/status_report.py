"""Reads and formats the state of every group for failover_status."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

from ...module_utils._core.plan import Json
from .._action.member_connection import MemberPool, Response
from .agent_client import NOT_INSTALLED, read_status
from .group_state import GroupState
from .summary import build_summary, format_name_list
from .variable_names import check_variable_names
from .variables import RoleContext

COLUMNS = ("ADDRESS", "MASTER", "MEMBER", "STATE", "SINCE", "VERSION", "REASON")


@dataclass(frozen=True)
class MemberRow:
    host: str
    # Those of one sync group. Empty if the host reports no group, and no other member names it.
    addresses: list[str]
    state: str
    reason: str
    serving: bool = False
    seconds_since_change: int | None = None
    version: str | None = None


def report_status(context: RoleContext, pool: MemberPool) -> Json:
    """The result's `errors` fail the next task, because a failed task cannot publish stats."""
    check_variable_names(context, "failover_status")
    hosts, require_standby = (
        context.get_hosts("failover_status_hosts"),
        context.get_bool("failover_status_require_standby"),
    )
    timeout = context.get_float("failover_status_reach_timeout", 1, 3600)

    def is_sufficient(responses: Mapping[str, Response]) -> bool:
        """Every pending host belongs to a group that has a serving master, so a dead zone causes no long wait."""
        state = GroupState.from_responses(responses)
        members = {host for address in state.addresses for host in _list_members(state, address, hosts)}
        return all(map(state.is_served, state.addresses)) and {*hosts} <= {*responses, *members}

    responses = pool.run(hosts, read_status, timeout, is_sufficient)
    state = GroupState.from_responses(responses)
    rows = list(_iter_rows(state, responses))
    masters = {address: state.list_masters(address) for address in state.addresses}
    errors = [error for address in masters if (error := _find_error(state, address, require_standby))]
    if not masters:
        errors.append(f"No failover address was found on {format_name_list(hosts)}.")
    elif unknown_hosts := [row.host for row in rows if not row.addresses and _may_have_addresses(state, row.host)]:
        errors.append(f"The addresses of {format_name_list(unknown_hosts)} are not known, so they may have no master.")
    result = {
        "masters": {address: names[0] if len(names) == 1 else None for address, names in masters.items()},
        "members": [asdict(row) for row in rows],
    }
    return build_summary(_format_table(rows, masters), {"failover_status_result": result}) | {"errors": errors}


def _may_have_addresses(state: GroupState, host: str) -> bool:
    """For a host that reports no group and that no other member lists, as when its whole group is down."""
    return host in state.errors or state.statuses[host].agent_error not in (None, NOT_INSTALLED)


def _list_members(state: GroupState, address: str, hosts: Sequence[str]) -> list[str]:
    groups = {host: group for host, status in state.statuses.items() if (group := status.get_group(address))}
    names = {*groups, *(name for group in groups.values() for name in group.members)}
    return [host for host in hosts if host in names]


def _iter_rows(state: GroupState, responses: Mapping[str, Response]) -> Iterator[MemberRow]:
    groups = dict.fromkeys(group.addresses for status in state.statuses.values() for group in status.groups)
    members = [
        (list(addresses), host) for addresses in groups for host in _list_members(state, addresses[0], [*responses])
    ]
    members += [([], host) for host in responses if all(host != member for _addresses, member in members)]
    for addresses, host in members:
        if error := responses[host].error:
            yield MemberRow(host, addresses, "unreachable" if responses[host].is_unreachable else "unknown", error)
            continue
        agent = state.statuses[host]
        if not addresses:
            yield MemberRow(
                host, [], "fault", agent.agent_error or "no failover address", version=agent.version or None
            )
            continue
        status = state.get_statuses(addresses[0])[host]
        age = max(round(time.time() - status.state_changed_at), 0) if status.state_changed_at else None
        yield MemberRow(host, addresses, status.state, status.reason, status.serving, age, agent.version or None)


def _find_error(state: GroupState, address: str, require_standby: bool) -> str | None:
    masters, statuses = state.list_masters(address), state.get_statuses(address)
    if not masters:
        return f"{address} has no master{' among the reachable members' if state.errors else ''}."
    if len(masters) > 1:
        return f"{address} has {len(masters)} masters: {format_name_list(masters)}."
    if error := statuses[masters[0]].health_check_error:
        return f"{masters[0]}, the master of {address}, fails its check: {error}."
    if not statuses[masters[0]].serving:
        return f"{masters[0]}, the master of {address}, does not serve it: {statuses[masters[0]].reason}."
    if require_standby and not any(status.state == "standby" for status in statuses.values()):
        return f"{address} has no standby."
    return None


def _format_table(rows: Sequence[MemberRow], masters: Mapping[str, Sequence[str]]) -> list[str]:
    table = [COLUMNS] + [
        (
            ",".join(row.addresses) or "-",
            ",".join(masters[row.addresses[0]] if row.addresses else ()) or "-",
            row.host,
            row.state,
            _format_duration(row.seconds_since_change),
            row.version or "-",
            row.reason,
        )
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, cells, widths, strict=True)).rstrip() for cells in table]


def _format_duration(seconds: int | None) -> str:
    if seconds is None:
        return "-"
    units = (("d", 86400), ("h", 3600), ("min", 60))
    return next((f"{seconds // size} {unit}" for unit, size in units if seconds >= 2 * size), f"{seconds} s")
