"""VPC networks and subnetworks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .._core.plan import Json, Request
from .client import ComputeClient
from .fingerprinted_list import FingerprintedList
from .resource_paths import ResourcePath, split_link

with suppress(ImportError):
    import netaddr

WITH_UTILIZATION = {"views": "WITH_UTILIZATION"}
_FIELDS = "selfLink,network,fingerprint,ipCidrRange,secondaryIpRanges,utilizationDetails"


class Utilization(NamedTuple):
    allocated: int
    free: int


@dataclass(frozen=True)
class VpcNetwork:
    is_auto_mode: bool
    # The links of the network and its peers, whose ranges must not overlap.
    connected_links: frozenset[str]


@dataclass(frozen=True)
class Subnetwork:
    path: ResourcePath
    network_link: str
    fingerprint: str
    # None in an IPv6-only subnetwork.
    primary_range: netaddr.IPNetwork | None
    # By range name, as the API returned them, because an update must resend retained entries unchanged.
    range_entries: Mapping[str, Json]
    has_private_google_access: bool
    # Of each secondary IPv4 range, if read WITH_UTILIZATION.
    utilization: Mapping[str, Utilization]

    @classmethod
    def parse(cls, fields: Json) -> Subnetwork:
        utilizations = (fields.get("utilizationDetails") or {}).get("ipv4Utilizations") or ()
        return cls(
            ResourcePath.from_link(fields["selfLink"]),
            fields["network"],
            fields["fingerprint"],
            netaddr.IPNetwork(fields["ipCidrRange"]) if fields.get("ipCidrRange") else None,
            {entry["rangeName"]: entry for entry in fields.get("secondaryIpRanges") or ()},
            bool(fields.get("privateIpGoogleAccess")),
            {
                entry["rangeName"]: Utilization(
                    int(entry.get("totalAllocatedIp") or 0), int(entry.get("totalFreeIp") or 0)
                )
                for entry in utilizations
                if entry.get("rangeName")
            },
        )

    @cached_property
    def secondary_ranges(self) -> dict[str, netaddr.IPNetwork]:
        return {name: netaddr.IPNetwork(self.range_entries[name]["ipCidrRange"]) for name in sorted(self.range_entries)}

    @property
    def ranges(self) -> dict[str | None, netaddr.IPNetwork]:
        """By range name. The primary range's name is None, as in an alias."""
        named_ranges = [(None, self.primary_range), *self.secondary_ranges.items()]
        return {name: cidr for name, cidr in named_ranges if cidr is not None}

    @property
    def range_list(self) -> FingerprintedList:
        patch_request = Request("PATCH", self.path.segments)
        return FingerprintedList(patch_request, self.fingerprint, "secondaryIpRanges", [*self.range_entries.values()])

    def describe_range(self, name: str | None) -> str:
        label = f"range {name}" if name else "the primary range"
        return f"{label} ({self.ranges[name]}) of subnetwork {self.path.name} in {self.path.location}"


def get_vpc_network(client: ComputeClient, link: str) -> VpcNetwork:
    fields = client.get(*split_link(link))
    peer_links = [peering["network"] for peering in fields.get("peerings") or ()]
    return VpcNetwork(bool(fields.get("autoCreateSubnetworks")), frozenset([fields["selfLink"], *peer_links]))


def get_subnetwork(client: ComputeClient, path: ResourcePath, **query: Any) -> Subnetwork:
    return Subnetwork.parse(client.get(*path.segments, **query))


def list_subnetworks(client: ComputeClient, project: str, unreachable: set[str], **query: Any) -> Iterator[Subnetwork]:
    return map(Subnetwork.parse, client.list_aggregated(project, "subnetworks", _FIELDS, unreachable, **query))
