"""The members and the addresses as the cloud has them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ...module_utils._agent.config import GceConfig
from ...module_utils._core.errors import TaskError
from .group_spec import GceMethod


@dataclass(frozen=True)
class Member:
    # Its label or name in the cloud.
    instance: str
    # Empty if its zone does not respond.
    vrrp_address: str
    linode_id: int | None = None
    gce: GceConfig | None = None
    external_address: str | None = None
    has_google_access: bool = False


@dataclass(frozen=True)
class FailoverAddress:
    address: str
    prefix: str
    # The member that owns it on Linode, or holds it on GCE.
    holder: str | None
    # It belongs to a retired member, and has to move to a current one.
    is_orphaned: bool = False
    # Linode: the members, retired ones included, that it is shared to.
    shared_to: tuple[str, ...] = ()
    # GCE only.
    kind: Literal["alias", "external"] | None = None
    method: GceMethod = "interface"


@dataclass(frozen=True)
class Topology:
    region: str
    members: dict[str, Member]
    addresses: list[FailoverAddress]
    # The retired members that still exist.
    retired: dict[str, Member] = field(default_factory=dict)
    subnetwork: str | None = None

    def __post_init__(self) -> None:
        hosts_by_address: dict[str, str] = {}
        for host, member in self.members.items():
            if member.vrrp_address and (other := hosts_by_address.setdefault(member.vrrp_address, host)) != host:
                raise TaskError(f"{other} and {host} are both {member.instance}; correct failover_host_instance.")


def require_same_value(attribute: str, values: Mapping[str, str]) -> str:
    (first_name, value), *others = values.items()
    for name, other_value in others:
        if other_value != value:
            raise TaskError(
                f"{first_name} is in the {attribute} {value} but {name} is in {other_value}; "
                f"failover stays within one {attribute}."
            )
    return value
