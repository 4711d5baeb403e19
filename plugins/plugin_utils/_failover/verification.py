"""Verifies the outcome of an election: each address has exactly one healthy master."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .group_spec import GroupSpec
from .group_state import GroupState, format_roster
from .providers.registry import PROVIDERS
from .summary import format_name_list


@dataclass(frozen=True)
class Election:
    masters: dict[str, str | None] = field(default_factory=dict)
    # The lines of the summary that give each member's state.
    roster: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def describe_election(state: GroupState, addresses: Sequence[str]) -> Election:
    return Election(
        {address: next(iter(state.list_masters(address)), None) for address in addresses},
        format_roster({address: state.describe_members(address) for address in addresses}),
        [
            f"{host} cannot take over {address} now: {status.health_check_error or status.reason}."
            for address in addresses
            for host, status in state.get_statuses(address).items()
            if status.state == "fault" and address == status.addresses[0]
        ],
    )


def find_group_error(spec: GroupSpec, state: GroupState) -> str | None:
    """Only failover_ip requires the cloud to follow: for failover_host, the address may not be shared yet."""
    errors = (
        (spec.manages_cloud and _find_driver_error(spec, state, address)) or find_election_error(state, address)
        for address in spec.addresses
    )
    return next(filter(None, errors), None)


def find_election_error(state: GroupState, address: str, *, is_trial: bool = False) -> str | None:
    """A trial ignores the health check, so any healthy member suffices; the real election then prefers it."""
    statuses = state.get_statuses(address)
    masters = [host for host, status in statuses.items() if status.vrrp_master]
    if len(masters) > 1:
        return (
            f"{format_name_list(masters)} each became master of {address}, so they do not receive each other's "
            "adverts; allow VRRP (IP protocol 112) between them in every firewall."
        )
    contenders = [host for host, status in statuses.items() if status.name] if is_trial else masters
    if masters and not all(statuses[host].health_check_error for host in contenders):
        return None
    # A standby stays one only while it receives the adverts of a master, which is then an unreachable member.
    if not masters and state.errors and state.list_candidates(address):
        return None
    reasons = [f"{host}: {status.health_check_error or status.reason}" for host, status in statuses.items()]
    reasons += [f"{host}: unreachable" for host in state.errors]
    return f"No healthy member is master of {address} ({'; '.join(reasons)}); start the service, or correct its check."


def _find_driver_error(spec: GroupSpec, state: GroupState, address: str) -> str | None:
    for host, status in state.get_statuses(address).items():
        if status.driver_error and not status.maintenance:
            remedy = PROVIDERS[spec.provider].driver_error_remedy
            return f"{host} cannot serve {address}: {status.driver_error.rstrip('.')}; {remedy}."
        if status.state == "master" and not status.serving:
            return f"{host} is master of {address} but does not serve it; see journalctl -u cloudnet-failover there."
    return None
