"""Instances and their interfaces, and the search for the holder of an internal address."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .._core.errors import TaskError
from .._core.parallel import map_concurrently
from .._core.plan import Change, Json, Request
from .client import ComputeClient
from .fingerprinted_list import FingerprintedList
from .resource_paths import ResourcePath, get_zone_region

with suppress(ImportError):
    import netaddr

INSTANCE_FIELDS = "selfLink,status,networkInterfaces"
_ASSIGNMENT_FIELDS = "selfLink,status,networkInterfaces(name,subnetwork,networkIP,fingerprint,aliasIpRanges)"
# More names would make the URL too long for a filter.
_MAX_FILTERED_NAMES = 50
# The status that this package gives an instance in a zone that is down.
UNREACHABLE = "UNREACHABLE"
FIRST_INTERFACE = "nic0"


@dataclass(frozen=True)
class AccessConfig:
    """An interface's external IPv4 address, or the first address of its external IPv6 range."""

    name: str
    # None for the ephemeral address of a stopped instance.
    address: str | None
    tier: str = "PREMIUM"
    # None for Google's default name.
    rdns: str | None = None
    is_ipv6: bool = False

    @classmethod
    def parse(cls, fields: Json, *, is_ipv6: bool) -> AccessConfig:
        address = fields.get("externalIpv6" if is_ipv6 else "natIP")
        rdns = (fields.get("publicPtrDomainName") or "").lower().removesuffix(".")
        is_custom = rdns and (is_ipv6 or fields.get("setPublicPtr")) and not rdns.endswith(".googleusercontent.com")
        return cls(
            fields["name"],
            str(netaddr.IPAddress(address)) if address else None,
            fields.get("networkTier") or "PREMIUM",
            rdns if is_custom else None,
            is_ipv6,
        )


@dataclass(eq=False)
class Nic:
    instance: ResourcePath
    status: str
    name: str
    fingerprint: str
    network_link: str | None
    # None in a legacy network.
    subnetwork: ResourcePath | None
    primary_address: str | None
    # As the API returned them, because an update must resend retained entries unchanged.
    alias_entries: Sequence[Json]
    access_config: AccessConfig | None
    ipv6_access_config: AccessConfig | None

    @classmethod
    def parse(cls, instance: ResourcePath, status: str, fields: Json) -> Nic:
        ipv4_configs, ipv6_configs = fields.get("accessConfigs"), fields.get("ipv6AccessConfigs")
        return cls(
            instance,
            status,
            fields["name"],
            fields["fingerprint"],
            fields.get("network"),
            ResourcePath.from_link(fields["subnetwork"]) if fields.get("subnetwork") else None,
            fields.get("networkIP"),
            fields.get("aliasIpRanges") or [],
            # An interface has at most one of each.
            AccessConfig.parse(ipv4_configs[0], is_ipv6=False) if ipv4_configs else None,
            AccessConfig.parse(ipv6_configs[0], is_ipv6=True) if ipv6_configs else None,
        )

    def __str__(self) -> str:
        return f"{self.instance.name} ({self.name}, {self.instance.location})"

    @property
    def location(self) -> Json:
        return {"instance": self.instance.name, "zone": self.instance.location, "interface": self.name}

    @cached_property
    def aliases(self) -> dict[netaddr.IPNetwork, Json]:
        """The alias entries, sorted by address."""
        entries = {netaddr.IPNetwork(entry["ipCidrRange"]): entry for entry in self.alias_entries}
        return {cidr: entries[cidr] for cidr in sorted(entries)}

    @property
    def alias_list(self) -> FingerprintedList:
        patch_request = self.build_request("PATCH", "updateNetworkInterface")
        return FingerprintedList(patch_request, self.fingerprint, "aliasIpRanges", self.alias_entries)

    @property
    def external_address(self) -> str | None:
        return self.access_config.address if self.access_config else None

    def build_add_change(self, resource: str) -> Change:
        return Change(resource, None, self.location, scope=self.instance.project)

    def build_remove_change(self, resource: str) -> Change:
        return Change(resource, self.location, None, scope=self.instance.project)

    def build_request(self, method: str, action: str, body: Json | None = None, **query: str) -> Request:
        return Request(method, (*self.instance.segments, action), body, {"networkInterface": self.name, **query})

    def get_range_name(self, alias: netaddr.IPNetwork) -> str | None:
        return self.aliases[alias].get("subnetworkRangeName") or None

    def check_accepts_writes(self, resource: str) -> None:
        """A detached address would have no holder until this instance accepts writes again."""
        if self.status in ("STOPPING", "SUSPENDING", "REPAIRING"):
            message = f"{self.instance.name} is {self.status}, so no address is moved to it; try again later."
            raise TaskError(message, resource=resource)

    def iter_assignments(self) -> Iterator[AddressAssignment]:
        if self.primary_address:
            yield AddressAssignment(self, netaddr.IPNetwork(self.primary_address), is_alias=False)
        yield from (AddressAssignment(self, cidr, is_alias=True) for cidr in self.aliases)


@dataclass(frozen=True)
class Instance:
    path: ResourcePath
    status: str
    # Empty if the status is UNREACHABLE.
    nics: Sequence[Nic]

    @classmethod
    def parse(cls, fields: Json) -> Instance:
        path, status = ResourcePath.from_link(fields["selfLink"]), fields["status"]
        return cls(path, status, [Nic.parse(path, status, nic) for nic in fields["networkInterfaces"]])

    def select_nic(self, name: str) -> Nic:
        for nic in self.nics:
            if nic.name == name.strip().lower():
                return nic
        names = ", ".join(nic.name for nic in self.nics)
        raise TaskError(f"Instance {self.path.name} has no interface {name!r}; use one of {names}.")


class AddressAssignment(NamedTuple):
    """An alias or a primary address."""

    nic: Nic
    cidr: netaddr.IPNetwork
    is_alias: bool

    def __str__(self) -> str:
        return f"the {f'alias {self.cidr}' if self.is_alias else f'primary address {self.cidr.ip}'} of {self.nic}"


@dataclass
class AssignmentSearch:
    assignments: list[AddressAssignment] = field(default_factory=list)
    unreachable_zones: set[str] = field(default_factory=set)

    def list_unreachable_zones(self, regions: Collection[str]) -> list[str]:
        """Return the zones of `regions`, or of any region if it is empty, that could not be searched."""
        return sorted(zone for zone in self.unreachable_zones if not regions or get_zone_region(zone) in regions)


def get_instance(client: ComputeClient, path: ResourcePath) -> Instance:
    return get_instances(client, [path])[0]


def get_instances(client: ComputeClient, paths: Sequence[ResourcePath]) -> list[Instance]:
    """Read each instance from its zone. One listing finds all instances whose zone is not given."""
    paths_without_zone = [path for path in paths if not path.location]
    listed = dict(zip(paths_without_zone, list_instances(client, paths_without_zone, None), strict=True))
    return map_concurrently(lambda path: listed.get(path) or Instance.parse(client.get(*path.segments)), paths)


def list_instances(
    client: ComputeClient, paths: Sequence[ResourcePath], unreachable_zones: set[str] | None
) -> list[Instance]:
    """Find the instances without calling a zone, so that a zone outage causes no wait.

    Adds the zones that are down to `unreachable_zones`. If that is None, an instance in such a zone is an error.
    """
    unreachable = set() if unreachable_zones is None else unreachable_zones
    candidates = defaultdict(list)
    for project in dict.fromkeys(path.project for path in paths):
        names = {path.name for path in paths if path.project == project}
        query = {"filter": f'name eq "({"|".join(sorted(names))})"'} if len(names) <= _MAX_FILTERED_NAMES else {}
        for fields in client.list_aggregated(project, "instances", INSTANCE_FIELDS, unreachable, **query):
            if (name := fields["selfLink"].rpartition("/")[2]) in names:
                candidates[project, name].append(Instance.parse(fields))

    def select_instance(path: ResourcePath) -> Instance:
        matches = [match for match in candidates[path.project, path.name] if path.location in ("", match.path.location)]
        if len(matches) > 1:
            zones = f"{matches[0].path.location} and {matches[1].path.location}"
            raise TaskError(f"There is an instance {path.name} in both {zones}; give its zone.")
        if matches:
            return matches[0]
        possible_zones = sorted(zone for zone in unreachable if path.location in ("", zone))
        if possible_zones and unreachable_zones is not None:
            return Instance(path, UNREACHABLE, ())
        caveat = f", though {', '.join(possible_zones)} did not answer" if possible_zones else ""
        raise TaskError(f"Project {path.project} has no instance {path.name}{caveat}; check the name and the project.")

    return [select_instance(path) for path in paths]


def search_assignments(
    client: ComputeClient,
    project: str,
    subnetworks: Collection[ResourcePath],
    cidrs: Sequence[netaddr.IPNetwork] | None,
) -> AssignmentSearch:
    """Find the assignments that overlap `cidrs` (None: all) in `subnetworks` (empty: the whole project).

    The API has no lookup by alias, so this pages through the instances until every CIDR is found.
    """
    search = AssignmentSearch()
    # Integers, because every address of the project is compared with every CIDR.
    intervals = [(cidr.first, cidr.last) for cidr in cidrs or ()]
    remaining = set(intervals)
    for fields in client.list_aggregated(project, "instances", _ASSIGNMENT_FIELDS, search.unreachable_zones):
        nics = [nic for nic in Instance.parse(fields).nics if not subnetworks or nic.subnetwork in subnetworks]
        for assignment in (assignment for nic in nics for assignment in nic.iter_assignments()):
            first, last = assignment.cidr.first, assignment.cidr.last
            if cidrs is None or any(low <= last and first <= high for low, high in intervals):
                search.assignments.append(assignment)
                remaining.discard((first, last))
        # Another subnetwork can have the same address.
        if intervals and not remaining and len(subnetworks) == 1:
            break
    return search
