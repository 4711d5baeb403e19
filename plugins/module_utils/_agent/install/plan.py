"""Compares a member's facts with the desired state. It does no I/O, so the controller runs it too."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import paths
from ..config import AddressConfig, GroupConfig
from ..member import MemberFacts, MemberSpec
from . import files, templates
from .firewall import FirewallChange, plan_firewall_changes


@dataclass(frozen=True)
class InstallPlan:
    # All groups after the run. Those that the spec does not name are redacted.
    groups: list[GroupConfig]
    # The addresses that no group has after the run.
    removed_addresses: list[AddressConfig]
    # The content of each new or modified file. It contains secrets.
    written_files: dict[Path, str]
    removed_files: list[Path]
    firewall_changes: list[FirewallChange]
    installs_agent: bool
    # Whether a service has to be started or reloaded even if no file changes.
    repairs_services: bool

    @property
    def has_changes(self) -> bool:
        file_changes = self.written_files or self.removed_files
        return bool(file_changes or self.firewall_changes or self.installs_agent or self.repairs_services)

    @property
    def uses_frr(self) -> bool:
        return any(group.provider == "linode" for group in self.groups)


def plan_install(spec: MemberSpec, facts: MemberFacts, agent_digest: str) -> InstallPlan:
    groups = spec.merge_groups(facts.groups)
    addresses = {address for group in groups for address in group.address_list}
    removed_addresses = [entry for group in facts.groups for entry in group.addresses if entry.address not in addresses]

    desired_files = _render_shared_files(groups, facts.python, agent_digest) if groups else {}
    desired_files |= {paths.get_config_file(group.name): group.to_json() for group in spec.groups}
    for entry in removed_addresses:
        if entry.address in spec.retained_addresses and not entry.kind:
            unit = templates.render_address_unit(entry.address, entry.prefix)
            desired_files[files.get_address_unit_file(entry.address)] = unit

    current_paths = [Path(path) for path in facts.checksums]
    # An address unit that an earlier removal left belongs to the host, until its address fails over again.
    stored_addresses = addresses | {entry.address for entry in removed_addresses}
    kept_paths = {path for path in current_paths if files.is_address_unit(path)}
    kept_paths -= {files.get_address_unit_file(address) for address in stored_addresses}
    kept_paths |= {*desired_files, *(paths.get_config_file(group.name) for group in groups)}
    if files.FRR_DAEMONS in desired_files:
        kept_paths.add(files.FRR_CONFIG)

    return InstallPlan(
        groups=groups,
        removed_addresses=removed_addresses,
        written_files={
            path: text
            for path, text in desired_files.items()
            if templates.compute_checksum(text) != facts.checksums.get(str(path))
        },
        removed_files=files.sort_for_removal(set(current_paths) - kept_paths),
        firewall_changes=plan_firewall_changes(facts.firewalls, groups),
        # Damaged code can be why an agent does not run.
        installs_agent=bool(groups) and (facts.agent_digest != agent_digest or bool(facts.status.agent_error)),
        repairs_services=bool(groups) and not facts.is_loaded,
    )


def _render_shared_files(groups: Sequence[GroupConfig], python: str, agent_digest: str) -> dict[Path, str]:
    linode_groups = [group for group in groups if group.provider == "linode"]
    contents = {
        paths.EXECUTABLE: templates.render_launcher(python, agent_digest),
        files.AGENT_UNIT_FILE: templates.render_agent_unit(bool(linode_groups)),
        files.KEEPALIVED_UNIT_FILE: templates.KEEPALIVED_UNIT,
        files.SYSCTL_CONFIG: templates.SYSCTL_CONFIG,
        templates.KEEPALIVED_CONFIG: templates.render_keepalived_config(groups),
    }
    if linode_groups:
        contents |= {files.FRR_DAEMONS: templates.FRR_DAEMONS_BLOCK, files.FRR_DROP_IN: templates.FRR_DROP_IN}
    # Format 1 does not store the id. If only such groups remain, the installed frr.conf stays.
    if datacenter_ids := [group.datacenter_id for group in linode_groups if group.datacenter_id is not None]:
        contents[files.FRR_CONFIG] = templates.render_frr_config(linode_groups, datacenter_ids[0])
    return contents
