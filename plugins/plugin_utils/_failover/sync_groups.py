"""Partitions the addresses into sync groups, the units of election, and gives each its VRRP identity."""

from __future__ import annotations

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...module_utils._agent.config import AddressConfig, GroupConfig
from ...module_utils._agent.paths import format_file_name
from ...module_utils._core.errors import TaskError
from .group_spec import GroupSpec
from .group_state import GroupFacts
from .topology import FailoverAddress, Topology

VRIDS = list(range(1, 256))


@dataclass(frozen=True)
class SyncGroup:
    name: str
    vrid: int
    # The addresses that this run names.
    addresses: list[FailoverAddress]
    # The stored entries of all its addresses, including those that this run does not name.
    stored_entries: dict[str, AddressConfig]
    # The names of other stored groups that become part of this one.
    merged_groups: list[str]
    # The member that is expected to be master after the run.
    master: str


def plan_sync_groups(
    spec: GroupSpec, topology: Topology, facts: GroupFacts, targets: Collection[str]
) -> list[SyncGroup]:
    stored_groups = list({group.name: group for group in facts.stored_groups}.values())
    used_vrids = {group.vrid for group in stored_groups}
    used_vrids.update(vrid for member in facts.members.values() for vrid in member.reserved_vrids)
    groups = []
    for addresses in [topology.addresses] if spec.sync_group else [[address] for address in topology.addresses]:
        sources = _list_source_groups(spec, addresses, stored_groups)
        stored_entries = {entry.address: entry for group in sources for entry in group.addresses}
        if sources and (len(sources) > 1 or any(item.address not in stored_entries for item in addresses)):
            _check_all_members_included(spec, facts, targets)
        vrid = sources[0].vrid if sources else _allocate_vrid(addresses[0].address, used_vrids)
        used_vrids.add(vrid)
        name = sources[0].name if sources else format_file_name(addresses[0].address)
        master = _select_expected_master(spec, facts, addresses, next(iter(stored_entries), None))
        groups.append(SyncGroup(name, vrid, addresses, stored_entries, [group.name for group in sources[1:]], master))
    return groups


def _list_source_groups(
    spec: GroupSpec, addresses: Sequence[FailoverAddress], stored_groups: Sequence[GroupConfig]
) -> list[GroupConfig]:
    """Return the stored groups that the sync group consists of. The first one keeps its identity."""
    sources = {group.name: group for group in stored_groups if spec.sync_group and group.sync_group == spec.sync_group}
    for address in addresses:
        for group in stored_groups:
            if address.address not in group.address_list:
                continue
            is_renamed = spec.sync_group and {*group.address_list} <= {*spec.addresses}
            if group.sync_group != spec.sync_group and len(group.addresses) > 1 and not is_renamed:
                raise TaskError(
                    f"{address.address} is in the sync group {group.sync_group}; set failover_host_sync_group to "
                    "that name, or remove the group with state absent to separate its addresses."
                )
            sources.setdefault(group.name, group)
    return list(sources.values())


def _check_all_members_included(spec: GroupSpec, facts: GroupFacts, targets: Collection[str]) -> None:
    for host in spec.members:
        if host not in targets or host in facts.unreachable:
            raise TaskError(
                f"{host} would keep the old addresses of the sync group {spec.sync_group}; "
                "change them in one run that reaches all members, without --limit or serial."
            )


def _allocate_vrid(address: str, used_vrids: Collection[int]) -> int:
    """The result depends on the address, so that members which are set up in separate runs agree."""
    start = zlib.crc32(address.encode()) % len(VRIDS)
    for vrid in VRIDS[start:] + VRIDS[:start]:
        if vrid not in used_vrids:
            return vrid
    raise TaskError(f"The members use all {len(VRIDS)} virtual router ids; put {address} in a sync group.")


def _select_expected_master(
    spec: GroupSpec, facts: GroupFacts, addresses: Sequence[FailoverAddress], stored_address: str | None
) -> str:
    state = facts.state
    current = [*state.list_masters(stored_address), *state.list_candidates(stored_address)] if stored_address else []
    holders = [address.holder for address in addresses if address.holder]
    return min((*current, *holders, *facts.members, *spec.members), key=facts.is_in_maintenance)
