"""Builds the desired state of each member."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...module_utils._agent.config import FIRST_MEMBER_PRIORITY, MEMBER_PRIORITY_STEP, AddressConfig, GroupConfig
from ...module_utils._agent.member import MemberFacts, MemberSpec
from ...module_utils._core.errors import TaskError
from .group_spec import GroupSpec, MemberSettings
from .providers.registry import PROVIDERS
from .sync_groups import SyncGroup
from .topology import Topology
from .variables import RoleContext


@dataclass(frozen=True)
class MemberSpecBuilder:
    context: RoleContext
    spec: GroupSpec
    topology: Topology
    groups: Sequence[SyncGroup]
    # The reverse DNS names that a new master restores, by address.
    ptr_names: Mapping[str, str]

    def build(self, host: str, facts: MemberFacts, settings: MemberSettings) -> MemberSpec:
        member = self.topology.members[host]
        interface = facts.find_interface(member.vrrp_address)
        if interface is None or not re.fullmatch(r"[\w.-]+", interface, re.ASCII):
            raise TaskError(
                f"{host} has no usable interface with {member.vrrp_address}, the address of {member.instance} in the "
                "cloud; correct failover_host_instance for it, or its network configuration."
            )
        merged_groups = {name for group in self.groups for name in group.merged_groups}
        return MemberSpec(
            tuple(self._build_config(host, interface, settings, group) for group in self.groups),
            tuple(group.name for group in facts.groups if group.name in merged_groups),
        )

    def _build_config(self, host: str, interface: str, settings: MemberSettings, group: SyncGroup) -> GroupConfig:
        own_address = self.topology.members[host].vrrp_address
        config = GroupConfig(
            name=group.name,
            addresses=self._build_entries(group),
            members={name: member.vrrp_address for name, member in self.topology.members.items()},
            vrid=group.vrid,
            marker=f"fe80::c10d:{group.vrid}" if ":" in own_address else f"127.112.0.{group.vrid}",
            interface=interface,
            own_address=own_address,
            priority=FIRST_MEMBER_PRIORITY - MEMBER_PRIORITY_STEP * self.spec.members.index(host),
            sync_group=self.spec.sync_group,
            **vars(settings),
        )
        return PROVIDERS[self.spec.provider].add_driver_config(self.context, self.topology, host, config)

    def _build_entries(self, group: SyncGroup) -> tuple[AddressConfig, ...]:
        entries = dict(group.stored_entries)
        for address in group.addresses:
            stored = entries.get(address.address, AddressConfig(address.address, address.prefix))
            stored_owner = None if stored.owner in self.spec.retired else stored.owner
            entries[address.address] = replace(
                stored,
                owner=PROVIDERS[self.spec.provider].select_owner(address, stored_owner, group.master),
                kind=address.kind,
                ptr_name=self.ptr_names.get(address.address) if self.spec.manages_cloud else stored.ptr_name,
            )
        return tuple(replace(entry, ptr_name=None) if entry.kind != "external" else entry for entry in entries.values())


def build_removal_spec(spec: GroupSpec, host: str, facts: MemberFacts) -> MemberSpec:
    groups = [group for group in facts.groups if {*group.address_list} & {*spec.addresses}]
    provider = PROVIDERS[spec.provider]
    # A retired owner loses its address to the master.
    entries = [entry for group in groups for entry in group.addresses if host not in spec.retired]
    return MemberSpec(
        removed_groups=tuple(group.name for group in groups),
        retained_addresses=tuple(entry.address for entry in entries if provider.is_retained(host, entry)),
    )
