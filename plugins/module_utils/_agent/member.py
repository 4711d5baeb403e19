"""The data that the controller exchanges with the modules that inspect and install a member."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from . import paths
from .config import GroupConfig, Provider, parse_config
from .errors import AgentError
from .status import AGENT_VERSION, AgentStatus, parse_status

DEFAULT_PYTHON = "/usr/bin/python3"


@dataclass(frozen=True)
class FirewallFacts:
    """An installed host firewall that the installer can manage."""

    name: Literal["ufw", "firewalld"]
    is_active: bool
    # The source addresses of the VRRP rules that the installer added, and of equal rules that the user added.
    managed_peers: list[str] = field(default_factory=list)
    unmanaged_peers: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class MemberFacts:
    """The result of `internal_inspect_member` and of `cloudnet-failover inspect`. It contains no secret."""

    # None on an unsupported distribution.
    package_manager: Literal["apt", "dnf"] | None = "apt"
    # The interpreter for the agent. On RHEL 9 its package may still be missing.
    python: str = DEFAULT_PYTHON
    # Only those that `list_missing_packages` can return.
    installed_packages: list[str] = field(default_factory=list)
    # The addresses of each network interface.
    interfaces: dict[str, list[str]] = field(default_factory=dict)
    # The local address of Ansible's SSH connection.
    ssh_address: str | None = None
    # FRR configuration that the installer did not write, or that was edited since.
    unmanaged_frr_files: list[str] = field(default_factory=list)
    # The virtual router ids of the host's own keepalived.
    reserved_vrids: list[int] = field(default_factory=list)
    # The SHA-256 of each managed file, by path.
    checksums: dict[str, str] = field(default_factory=dict)
    # The stored groups, of any format, redacted.
    groups: tuple[GroupConfig, ...] = ()
    status: AgentStatus = field(
        default_factory=lambda: AgentStatus(AGENT_VERSION, agent_error="the agent is not running")
    )
    # The digest of the installed agent archive; None for release 1.1.0.
    agent_digest: str | None = None
    # Every service is enabled and running, and has loaded the files that are installed.
    is_loaded: bool = False
    firewalls: tuple[FirewallFacts, ...] = ()

    @property
    def has_agent(self) -> bool:
        return str(paths.EXECUTABLE) in self.checksums

    def get_group(self, address: str) -> GroupConfig | None:
        return next((group for group in self.groups if address in group.address_list), None)

    def find_interface(self, address: str) -> str | None:
        return next((name for name, addresses in self.interfaces.items() if address in addresses), None)

    def list_missing_packages(self, provider: Provider) -> list[str]:
        """Return the packages that must be installed before `internal_install_member` runs."""
        if self.package_manager is None:
            raise AgentError("The distribution is not supported. Use Debian 12+, Ubuntu 22.04+ or RHEL 9+.")
        packages = ["keepalived", "frr"] if provider == "linode" else ["keepalived"]
        if self.python != DEFAULT_PYTHON:
            packages.append(self.python.rpartition("/")[2])
        return [package for package in packages if package not in self.installed_packages]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"groups": [group.to_dict() for group in self.groups], "status": self.status.to_dict()}

    @classmethod
    def from_dict(cls, document: dict[str, Any]) -> MemberFacts:
        nested: dict[str, Any] = {
            "groups": tuple(map(parse_config, document["groups"])),
            "status": parse_status(document["status"]),
            "firewalls": tuple(FirewallFacts(**firewall) for firewall in document["firewalls"]),
        }
        return cls(**document | nested)


@dataclass(frozen=True)
class MemberSpec:
    """What one run changes on a member. Stored groups that it does not name stay as they are."""

    # Each replaces the stored group of the same name.
    groups: tuple[GroupConfig, ...] = ()
    # Group names: groups to remove, and groups that were merged into one of `groups`.
    # Removing the last group uninstalls the agent.
    removed_groups: tuple[str, ...] = ()
    # Linode: the addresses of removed groups that stay on `lo`, also after a reboot.
    retained_addresses: tuple[str, ...] = ()

    def merge_groups(self, stored_groups: tuple[GroupConfig, ...]) -> list[GroupConfig]:
        """Return all groups that the member has after the run."""
        groups = {group.name: group for group in stored_groups if group.name not in self.removed_groups}
        groups.update((group.name, group) for group in self.groups)
        return [groups[name] for name in sorted(groups)]

    def to_json(self) -> str:
        """The result contains secrets."""
        return json.dumps(asdict(self) | {"groups": [group.to_dict() for group in self.groups]})

    @classmethod
    def from_json(cls, text: str) -> MemberSpec:
        document = json.loads(text)
        groups = tuple(map(parse_config, document["groups"]))
        return cls(groups, tuple(document["removed_groups"]), tuple(document["retained_addresses"]))


@dataclass(frozen=True)
class InstallResult:
    """The result of `internal_install_member`. It is the same in check mode, and contains no secret."""

    # One line for each change, such as "create /etc/frr/frr.conf" or "reload cloudnet-failover.service".
    changes: list[str] = field(default_factory=list)
    # The text for --diff: a summary of the new and removed files, and a unified diff of each modified file.
    diff: str = ""
