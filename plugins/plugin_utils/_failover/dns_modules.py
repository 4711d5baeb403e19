"""The DNS modules that the roles call: their names, their results and their `records` items."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ...module_utils._core.errors import TaskError, add_error_context
from ...module_utils._core.names import parse_name
from ...module_utils._core.plan import Json
from .variables import Variables

ADDRESS_TYPES = ("A", "AAAA")
RDNS_MODULES = {"linode": "cloudnet.failover.linode_rdns", "gce": "cloudnet.failover.gce_rdns"}

_RECORD_MODULES = {"cloudflare": "cf_record", "gce": "gce_dns_record", "linode": "linode_dns_record"}
# Linode has no TTL of 60 seconds.
_FAILOVER_TTLS = {"cloudflare": 60, "gce": 60, "linode": 30}


@dataclass(frozen=True)
class DnsZone:
    """Where a role's records are. Without `name`, the modules find the zone of each full name."""

    name: str | None
    record_module: str
    info_module: str
    # The TTL of a new record that may be switched.
    failover_ttl: int


@dataclass(frozen=True)
class DnsName:
    zone: DnsZone
    name: str


@dataclass(frozen=True)
class Record:
    """One record, as the `_info` modules return it. Only Cloudflare has `proxied` and the fields after it."""

    name: str
    type: str
    value: str
    ttl: int
    owner: str = ""
    switched: bool = False
    proxied: bool | None = None
    comment: str | None = None
    tags: list[str] | None = None
    settings: Json | None = None


@dataclass(frozen=True)
class WriteResult:
    """The registered result of a module that writes. A skipped task has the defaults."""

    # Only a failed task has one.
    msg: str = ""
    error: Json = field(default_factory=dict)
    changes: list[Json] = field(default_factory=list)
    # Present when `changes` is truncated.
    counts: dict[str, int] = field(default_factory=dict)
    plan_id: str = ""

    def count_changes(self) -> Counter[str]:
        return Counter(self.counts or (change["action"] for change in self.changes))

    def describe_changes(self) -> list[str]:
        counts = sorted(self.count_changes().items())
        return [f"{action} {count:,} record{'s' * (count != 1)}" for action, count in counts]


def parse_dns_zone(variables: Variables, prefix: str) -> DnsZone:
    provider_variable, zone_variable = f"{prefix}_dns_provider", f"{prefix}_zone"
    is_set = variables.get_text(provider_variable)
    provider = variables.get_choice(provider_variable, *_RECORD_MODULES) if is_set else "cloudflare"
    with add_error_context(zone_variable):
        name = None if (text := variables.get_text(zone_variable)) is None else parse_name(text)
    module = f"cloudnet.failover.{_RECORD_MODULES[provider]}"
    return DnsZone(name, module, f"{module}_info", _FAILOVER_TTLS[provider])


def parse_dns_name(variables: Variables, prefix: str) -> DnsName:
    zone = parse_dns_zone(variables, prefix)
    if (name := variables.get_dns_name(f"{prefix}_name", zone.name)) is None:
        raise TaskError(f"{prefix}_name is not set; the DNS record and reverse DNS need a name.")
    return DnsName(zone, name)


def get_address_type(address: str) -> str:
    return "AAAA" if ":" in address else "A"


def filter_addresses(addresses: Iterable[str], record_type: str) -> list[str]:
    return sorted(address for address in addresses if get_address_type(address) == record_type)


def filter_records(records: Iterable[Record], *record_types: str) -> list[Record]:
    return [record for record in records if record.type in record_types]


def list_values(records: Iterable[Record]) -> list[str]:
    return sorted(record.value for record in records)


def check_not_proxied(name: str, address: str, records: Iterable[Record], remedy: str) -> None:
    if any(record.proxied for record in records):
        raise TaskError(
            f"{name} is proxied, so it does not resolve to {address} as reverse DNS requires; "
            f"turn the proxy off, or {remedy}."
        )


def build_replace_item(target: DnsName, addresses: Sequence[str], records: Sequence[Record]) -> Json:
    """Return the item that makes `addresses` the only ones of their family. An existing set keeps its TTL."""
    record_type = get_address_type(addresses[0])
    item = {"name": f"{target.name}.", "type": record_type, "value": list(addresses), "exclusive": True}
    return item if filter_records(records, record_type) else item | {"ttl": target.zone.failover_ttl}


def build_delete_items(records: Iterable[Record]) -> list[Json]:
    return [
        {"name": f"{record.name}.", "type": record.type, "value": record.value, "state": "absent"} for record in records
    ]
