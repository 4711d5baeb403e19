"""Protocol forwarding: a regional forwarding rule names a zonal target instance, which names an instance."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from .._core.plan import Json
from .client import ComputeClient
from .instances import Nic
from .resource_paths import ResourcePath

MANAGED_DESCRIPTION = "Managed by cloudnet.failover"
TARGET_COLLECTION = "targetInstances"
TARGET_FIELDS = "selfLink,instance,network,description"
_MAX_NAME_LENGTH = 63
_TARGET_NAME = re.compile(r"(?P<instance>.+)-(?P<interface>nic\d+(?:-\d+)?)")


@dataclass(frozen=True)
class TargetInstance:
    path: ResourcePath
    instance: ResourcePath
    # None for the network of the instance's first interface.
    network_link: str | None
    is_managed: bool

    @classmethod
    def parse(cls, fields: Json) -> TargetInstance:
        path, instance = map(ResourcePath.from_link, (fields["selfLink"], fields["instance"]))
        return cls(path, instance, fields.get("network"), fields.get("description") == MANAGED_DESCRIPTION)


@dataclass(frozen=True)
class ForwardingRule:
    path: ResourcePath
    address: str | None
    is_internal: bool
    network_link: str | None
    # None unless the target is a target instance.
    target: ResourcePath | None

    @classmethod
    def parse(cls, fields: Json) -> ForwardingRule:
        target = fields.get("target") or ""
        return cls(
            ResourcePath.from_link(fields["selfLink"]),
            fields.get("IPAddress"),
            (fields.get("loadBalancingScheme") or "").startswith("INTERNAL"),
            fields.get("network"),
            ResourcePath.from_link(target) if f"/{TARGET_COLLECTION}/" in target else None,
        )

    def is_in_networks(self, nics: Iterable[Nic]) -> bool:
        """Another VPC network can have an unrelated rule for the same internal address."""
        return not self.is_internal or any(nic.network_link == self.network_link for nic in nics)


def list_forwarding_rules(client: ComputeClient, project: str, region: str) -> list[ForwardingRule]:
    path = ("projects", project, "regions", region, "forwardingRules")
    fields = "selfLink,IPAddress,loadBalancingScheme,network,target"
    return [ForwardingRule.parse(rule) for rule in client.list_resources(*path, fields=fields)]


def build_target_path(nic: Nic) -> ResourcePath:
    """The name encodes the instance and interface, so a rule's holder is known without a call to its zone."""
    name = f"{nic.instance.name}-{nic.name.replace('.', '-')}"
    if len(name) > _MAX_NAME_LENGTH:
        name = f"{name[: _MAX_NAME_LENGTH - 9]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return nic.instance._replace(collection=TARGET_COLLECTION, name=name)


def parse_target_location(target: ResourcePath) -> Json | None:
    """Invert `build_target_path`. Returns None for a shortened name, or one that another tool chose."""
    if not (match := _TARGET_NAME.fullmatch(target.name)):
        return None
    return {"instance": match["instance"], "zone": target.location, "interface": match["interface"].replace("-", ".")}
