"""The safety rules that hold on every cloud. They are checked before any change."""

from __future__ import annotations

import socket
from collections.abc import Collection, Iterable
from contextlib import suppress

from ...module_utils._core.addresses import parse_network
from ...module_utils._core.errors import TaskError
from .group_spec import GroupSpec
from .group_state import GroupFacts
from .summary import format_name_list
from .topology import FailoverAddress, Topology
from .variables import RoleContext


def check_setup(
    context: RoleContext, spec: GroupSpec, topology: Topology, facts: GroupFacts, targets: Collection[str]
) -> None:
    """`targets` are the members that this run may change."""
    if not targets:
        raise TaskError("No member is among the play's hosts; run the play on the members.")
    addresses_by_prefix = {entry.prefix: entry.address for group in facts.stored_groups for entry in group.addresses}
    for address in topology.addresses:
        check_connection_addresses(context, topology, facts, address.address, [address.prefix])
        _check_removed_members(spec, topology, facts, address.address)
        _check_partial_run(topology, facts, address, targets)
        if (other := addresses_by_prefix.setdefault(address.prefix, address.address)) != address.address:
            raise TaskError(
                f"{address.address} cannot move independently of {other}; use one address for each IPv6 range."
            )


def check_removal(spec: GroupSpec, topology: Topology, facts: GroupFacts, targets: Collection[str]) -> None:
    for host in spec.members if spec.manages_cloud else ():
        if host not in targets or host in facts.unreachable:
            raise TaskError(f"{host} would stay on as master; take failover down in one run that reaches all members.")
    for address in topology.addresses:
        _check_removed_members(spec, topology, facts, address.address)
        configs = facts.get_configs(address.address)
        for config in configs.values():
            if others := [other for other in config.address_list if other not in spec.addresses]:
                raise TaskError(
                    f"{address.address} is in the sync group {config.sync_group} with {format_name_list(others)}; "
                    "list all of its addresses to remove it."
                )
        has_successor = any(host not in targets for host in facts.state.list_candidates(address.address))
        if not spec.manages_cloud and address.shared_to and configs.keys() & targets and not has_successor:
            raise TaskError(
                f"{address.address} is shared, and no healthy member would be left to announce it; "
                "use --limit to remove one member, or failover_ip_state=absent to take all of it down."
            )


def check_connection_addresses(
    context: RoleContext,
    topology: Topology,
    facts: GroupFacts,
    address: str,
    prefixes: Iterable[str],
    *,
    resolve_names: bool = False,
) -> None:
    """Raise TaskError if Ansible connects to a member through `prefixes`, which a failover of `address` removes."""
    networks = [parse_network(prefix) for prefix in prefixes]
    for host in topology.members:
        ssh_address = facts.members[host].ssh_address if host in facts.members else None
        for candidate in filter(None, [ssh_address, *_resolve(context.get_connection_target(host), resolve_names)]):
            if any(parse_network(candidate) in network for network in networks):
                raise TaskError(
                    f"Ansible reaches {host} at {candidate}, which a failover of {address} takes away; "
                    "connect through an address that stays."
                )


def _resolve(target: str, resolve_names: bool) -> list[str]:
    with suppress(OSError, UnicodeError):
        results = socket.getaddrinfo(
            target, None, type=socket.SOCK_STREAM, flags=0 if resolve_names else socket.AI_NUMERICHOST
        )
        return [str(result[-1][0]).partition("%")[0] for result in results]
    return []


def _check_removed_members(spec: GroupSpec, topology: Topology, facts: GroupFacts, address: str) -> None:
    """A member that the others no longer list receives no adverts, and becomes a second master."""
    vrrp_addresses = {member.vrrp_address for member in topology.members.values()}
    for config in facts.get_configs(address).values():
        for host, vrrp_address in config.members.items():
            if host not in (*spec.members, *spec.retired) and vrrp_address not in vrrp_addresses:
                raise TaskError(
                    f"{host} is a member for {address} but is missing from {spec.role}_hosts, and would become a "
                    "second master; list it again, or name it in failover_host_retired to remove it."
                )


def _check_partial_run(
    topology: Topology, facts: GroupFacts, address: FailoverAddress, targets: Collection[str]
) -> None:
    configs = facts.get_configs(address.address)
    vrrp_addresses = {host: member.vrrp_address for host, member in topology.members.items()}
    if {*vrrp_addresses.values()} - {peer for config in configs.values() for peer in config.members.values()}:
        for host, reason in facts.unreachable.items():
            raise TaskError(f"{host} is unreachable ({reason}); a new address or member needs every member up.")
    for host, config in configs.items():
        unknown_members = [other for other in targets if vrrp_addresses[other] not in config.members.values()]
        if unknown_members and host not in targets:
            raise TaskError(f"{host} does not know {unknown_members[0]} yet; add a member in one run on all of them.")
    has_started = any(facts.is_joined(host, address.address) for host in configs)
    if address.holder and address.holder not in (*targets, *facts.unreachable) and not has_started:
        raise TaskError(
            f"{address.holder} has {address.address}, and would lose it to a member that is set up first; "
            "include it in this run or batch."
        )
