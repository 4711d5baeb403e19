"""The desired state that a role's variables describe."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from ...module_utils._agent.config import CheckConfig, Provider
from ...module_utils._core.plan import Json
from .run_directory import RunDirectory

GceMethod = Literal["interface", "forwarding_rule"]


@dataclass(frozen=True)
class Instance:
    """A host's Linode label or GCE instance name."""

    name: str
    zone: str | None = None


@dataclass(frozen=True)
class GroupSpec:
    role: str
    provider: Provider
    addresses: list[str]
    members: list[str]
    retired: list[str]
    # For the members and the retired members.
    instances: dict[str, Instance]
    is_present: bool
    configure_hosts: bool
    has_dns: bool
    sync_group: str | None
    # None selects the method that each address already uses.
    gce_method: GceMethod | None
    check_mode: bool
    directory: RunDirectory
    # The arguments of the provider's info module.
    query: Json = field(default_factory=dict)
    # Overrides the credentials in the play's `environment`, for tasks that run on members.
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def manages_cloud(self) -> bool:
        return self.role == "failover_ip"


@dataclass(frozen=True)
class MemberSettings:
    """The fields of GroupConfig that may differ between members. They can contain secrets."""

    sticky: bool
    fail_open: bool
    advert_interval: float
    hold_time: int
    check: CheckConfig
    notify_command: tuple[str, ...]
    promote_command: tuple[str, ...]
    promote_timeout: float
    webhook_url: str | None
    metrics_file: str | None
    manage_firewall: bool
