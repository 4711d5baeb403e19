"""Reserved (static) external addresses, and the resources that use them."""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass

from .._core.plan import Json
from .client import ComputeClient
from .instances import Instance, Nic
from .resource_paths import ResourcePath, split_link

_FIELDS = "selfLink,address,addressType,networkTier,users"


@dataclass(frozen=True)
class ReservedAddress:
    path: ResourcePath
    address: str
    tier: str
    # At most one of these is set. `other_user` is the path of a resource such as a forwarding rule or a router.
    instance: ResourcePath | None
    other_user: str | None

    @classmethod
    def parse(cls, fields: Json) -> ReservedAddress:
        user = split_link(fields["users"][0]) if fields.get("users") else None
        is_instance = user is not None and user[-2] == "instances"
        return cls(
            ResourcePath.from_link(fields["selfLink"]),
            fields["address"],
            fields.get("networkTier") or "PREMIUM",
            ResourcePath(*user[1:]) if user and is_instance else None,
            "/".join(user) if user and not is_instance else None,
        )


def list_address_projects(nic: Nic) -> list[str]:
    """In a Shared VPC, an instance can also use the addresses of the host project."""
    return [nic.instance.project, (nic.subnetwork or nic.instance).project]


def find_reserved_addresses(
    client: ComputeClient, keys: Set[str], projects: Iterable[str], region: str
) -> dict[str, ReservedAddress]:
    """Map those `keys`, which are addresses or names, that are reserved. Later projects are read only if needed."""
    found: dict[str, ReservedAddress] = {}
    for project in dict.fromkeys(projects):
        path = ("projects", project, "regions", region, "addresses")
        for fields in client.list_resources(*path, fields=_FIELDS):
            if fields.get("addressType") != "INTERNAL":
                for key in {fields["address"], fields["selfLink"].rpartition("/")[2]} & keys:
                    found.setdefault(key, ReservedAddress.parse(fields))
            if len(found) == len(keys):
                return found
    return found


def list_reserved_addresses(client: ComputeClient, project: str) -> dict[str, ReservedAddress]:
    """Return the regional external addresses of all regions, by address."""
    return {
        fields["address"]: ReservedAddress.parse(fields)
        for fields in client.list_aggregated(project, "addresses", _FIELDS, unreachable=set())
        if fields.get("addressType") != "INTERNAL" and "/regions/" in fields["selfLink"]
    }


def find_holder(client: ComputeClient, reserved: ReservedAddress) -> Nic | None:
    fields = client.find(*reserved.instance.segments) if reserved.instance else None
    nics = Instance.parse(fields).nics if fields else ()
    return next((nic for nic in nics if nic.external_address == reserved.address), None)
