"""The stored configuration of one sync group on one member."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from . import paths
from .errors import AgentError

CONFIG_FORMAT = 2
# The file contains secrets (see GroupConfig.redact).
CONFIG_FILE_MODE = 0o600
REDACTED = "(hidden)"

FIRST_MEMBER_PRIORITY = 220
MEMBER_PRIORITY_STEP = 5
MAX_MEMBERS = 32

Provider = Literal["linode", "gce"]


@dataclass(frozen=True)
class CheckConfig:
    port: int | None = None
    url: str | None = None
    command: tuple[str, ...] = ()
    timeout: float = 2.0
    # None selects a default; see `effective_interval`.
    interval: float | None = None
    fall: int = 2
    rise: int = 2

    @property
    def effective_interval(self) -> float:
        """A TCP connection is cheap enough to repeat three times a second. A request or a process is not."""
        return self.interval or (0.3 if self.port and not (self.url or self.command) else 1.0)


@dataclass(frozen=True)
class AddressConfig:
    address: str
    # What the cloud routes, in CIDR notation: the address alone, or its IPv6 range.
    prefix: str
    # The inventory name of the member that has the address without failover.
    owner: str | None = None
    # GCE only. With the forwarding_rule method, "alias" means an internal address.
    kind: Literal["alias", "external"] | None = None
    # GCE only: the PTR that a new master sets on an external address.
    ptr_name: str | None = None


@dataclass(frozen=True)
class GceConfig:
    """This member's instance."""

    project: str
    zone: str
    instance: str
    interface: str = "nic0"
    method: Literal["interface", "forwarding_rule"] = "interface"


@dataclass(frozen=True)
class GroupConfig:
    # Names the config file, the VRRP instance and the priority file: `format_file_name` of one of the addresses.
    # A group that is merged from existing groups keeps the name, vrid and marker of one of them.
    name: str
    addresses: tuple[AddressConfig, ...]
    # Each member's VRRP address, by inventory name.
    members: dict[str, str]
    vrid: int
    # The address that keepalived puts on `lo` while it is in the MASTER state.
    marker: str
    interface: str
    own_address: str
    # FIRST_MEMBER_PRIORITY - MEMBER_PRIORITY_STEP * the member's index.
    priority: int
    sync_group: str | None = None
    sticky: bool = True
    fail_open: bool = True
    advert_interval: float = 0.2
    hold_time: int = 9
    check: CheckConfig = field(default_factory=CheckConfig)
    notify_command: tuple[str, ...] = ()
    promote_command: tuple[str, ...] = ()
    promote_timeout: float = 30.0
    webhook_url: str | None = None
    metrics_file: str | None = None
    manage_firewall: bool = True
    # Linode only: the number in the route servers' addresses. Format 1 did not store it.
    datacenter_id: int | None = None
    gce: GceConfig | None = None

    @property
    def provider(self) -> Provider:
        return "gce" if self.gce else "linode"

    @property
    def address_list(self) -> tuple[str, ...]:
        return tuple(entry.address for entry in self.addresses)

    @property
    def check_addresses(self) -> tuple[str, ...]:
        """Where this member checks its own service. On GCE only the holder has the failover address."""
        return (self.own_address,) if self.gce else self.address_list

    @property
    def peer_addresses(self) -> list[str]:
        return sorted(address for address in self.members.values() if address != self.own_address)

    @property
    def is_owner(self) -> bool:
        """Whether this member owns the group's first address. The owner wins the first election."""
        return self.members.get(self.addresses[0].owner or "") == self.own_address

    @property
    def election_timeout(self) -> float:
        """An upper bound, in seconds, for VRRP to detect a lost master and elect another."""
        return 4 * self.advert_interval + 1

    def redact(self) -> GroupConfig:
        """Return a copy for diffs, results and logs. Any command or URL can contain a credential."""
        check = self.check
        return replace(
            self,
            check=replace(check, url=check.url and REDACTED, command=check.command and (REDACTED,)),
            notify_command=self.notify_command and (REDACTED,),
            promote_command=self.promote_command and (REDACTED,),
            webhook_url=self.webhook_url and REDACTED,
        )

    def to_dict(self) -> dict[str, Any]:
        document: dict[str, Any] = json.loads(self.to_json())
        return document

    def to_json(self) -> str:
        """Return the content of the config file."""
        return json.dumps({"format": CONFIG_FORMAT, **asdict(self)}, indent=4, sort_keys=True) + "\n"


def parse_config(document: dict[str, Any], source: str = "The configuration") -> GroupConfig:
    """Parse any supported format. `source` names the document in errors."""
    try:
        fields = dict(document)
        format_number = fields.pop("format")
        if format_number > CONFIG_FORMAT:
            raise AgentError(
                f"{source} has format {format_number}, but this release reads formats up to {CONFIG_FORMAT}. "
                "Upgrade the cloudnet.failover collection."
            )
        if format_number == 1:
            fields = _convert_format_1(fields)
        fields["addresses"] = tuple(AddressConfig(**entry) for entry in fields["addresses"])
        fields["check"] = CheckConfig(**{**fields["check"], "command": tuple(fields["check"]["command"])})
        fields["gce"] = fields["gce"] and GceConfig(**fields["gce"])
        for key in ("notify_command", "promote_command"):
            fields[key] = tuple(fields.get(key, ()))
        return GroupConfig(**fields)
    except (KeyError, TypeError, ValueError) as error:
        raise AgentError(f"{source} is invalid ({type(error).__name__}: {error}). Run the role again.") from None


def _convert_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Format 1 is a group of one address, with the same name, vrid and marker."""
    gce = dict(fields["gce"] or {})
    address = {key: fields.pop(key) for key in ("address", "prefix", "owner")} | {"kind": gce.pop("kind", None)}
    check = fields["check"] | {key: fields.pop(f"check_{key}") for key in ("interval", "fall", "rise")}
    return fields | {"addresses": [address], "check": check, "gce": gce or None}


def load_configs() -> list[GroupConfig]:
    """Read every group of this member. Requires root."""
    configs = []
    for path in sorted(paths.CONFIG_DIRECTORY.glob("*.json")):
        try:
            document = json.loads(path.read_bytes())
        except ValueError as error:
            raise AgentError(f"{path} is not valid JSON ({error}). Run the role again.") from None
        configs.append(parse_config(document, str(path)))
    return configs
