"""Linode: an address is shared to every member, and the master announces it over BGP."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ....module_utils._agent.config import AddressConfig, GroupConfig
from ....module_utils._agent.member import MemberFacts
from ....module_utils._core.addresses import parse_network
from ....module_utils._core.errors import TaskError
from ....module_utils._core.plan import Json
from ..group_spec import GroupSpec
from ..group_state import GroupFacts
from ..summary import format_name_list
from ..topology import FailoverAddress, Member, Topology, require_same_value
from ..variables import RoleContext
from .base import CloudPlan, CloudProvider

# Linode's API does not give the number that its route servers' addresses are made from.
DATACENTER_IDS = {
    "us-central": 2, "us-west": 3, "us-southeast": 4, "us-east": 6, "eu-west": 7, "ap-south": 9, "eu-central": 10,
    "ap-northeast": 11, "ap-west": 14, "ca-central": 15, "ap-southeast": 16, "us-iad": 17, "us-ord": 18, "fr-par": 19,
    "us-sea": 20, "br-gru": 21, "nl-ams": 22, "se-sto": 23, "es-mad": 24, "in-maa": 25, "jp-osa": 26, "it-mil": 27,
    "us-mia": 28, "id-cgk": 29, "us-lax": 30, "gb-lon": 44, "au-mel": 45, "in-bom-2": 46, "de-fra-2": 47,
    "sg-sin-2": 48, "jp-tyo-3": 49, "fr-par-2": 53,
}  # fmt: skip


class LinodeProvider(CloudProvider):
    driver_error_remedy = "allow its BGP (TCP 179 out, on IPv6), and check failover_host_datacenter_id"

    def build_query(self, spec: GroupSpec) -> Json:
        labels = [instance.name for instance in spec.instances.values()]
        return {"linode": labels, "address": spec.addresses, "ignore_missing": bool(spec.retired)}

    def parse_topology(self, context: RoleContext, spec: GroupSpec, cloud: Json, facts: GroupFacts) -> Topology:
        missing_labels = cloud["missing_linodes"]
        for host in spec.members:
            if (label := spec.instances[host].name) in missing_labels:
                raise TaskError(f"No Linode is named {label}; correct failover_host_instance, or retire {host}.")
        for address in cloud["missing_addresses"]:
            raise TaskError(
                f"{address} is not in this Linode account; an address that is not reserved is released with its owner."
            )
        hosts = [host for host, instance in spec.instances.items() if instance.name not in missing_labels]
        linodes = dict(zip(hosts, cloud["linodes"], strict=True))
        entries = dict(zip(spec.addresses, cloud["addresses"], strict=True))
        regions = {name: item["region"] for name, item in (linodes | entries).items() if name not in spec.retired}
        members = {host: Member(item["label"], item["slaac"], linode_id=item["id"]) for host, item in linodes.items()}
        return Topology(
            require_same_value("region", regions),
            {host: members[host] for host in spec.members},
            [_parse_address(spec, address, entry, linodes, facts) for address, entry in entries.items()],
            retired={host: members[host] for host in spec.retired if host in members},
        )

    def check_setup(self, context: RoleContext, spec: GroupSpec, topology: Topology, facts: GroupFacts) -> list[str]:
        for address in topology.addresses:
            if address.is_orphaned and not spec.manages_cloud:
                raise TaskError(f"{address.address} belongs to a retired member; run failover_ip, which moves it.")
        stored_members = {host for group in facts.stored_groups for host in group.members}
        return [
            f"No Linode is named {spec.instances[host].name}, so it counts as deleted. If it exists under another "
            "label, add that label to failover_host_retired to remove its shares."
            for host in spec.retired
            if host in stored_members and host not in topology.retired and spec.manages_cloud
        ]

    def check_files(self, host: str, facts: MemberFacts) -> None:
        for path in facts.unmanaged_frr_files:
            raise TaskError(f"{path} on {host} holds configuration that this role did not write; move it away first.")

    def select_owner(self, address: FailoverAddress, stored_owner: str | None, master: str) -> str | None:
        # Linode may not name the owner of a range that is shared.
        return master if address.is_orphaned else address.holder or stored_owner

    def add_driver_config(
        self, context: RoleContext, topology: Topology, host: str, config: GroupConfig
    ) -> GroupConfig:
        datacenter_id = context.get_optional_int("failover_host_datacenter_id", 2, 9999)
        if not (datacenter_id := datacenter_id or DATACENTER_IDS.get(topology.region)):
            raise TaskError(
                f"The data-centre id of {topology.region} is not known; "
                "set failover_host_datacenter_id to the number in Linode's failover guide."
            )
        return replace(config, datacenter_id=datacenter_id)

    def is_retained(self, host: str, address: AddressConfig) -> bool:
        # If the owner is unknown, every member keeps the address, because one of them gets its traffic.
        return address.owner in (host, None)

    def plan_cloud(
        self, context: RoleContext, spec: GroupSpec, topology: Topology, facts: GroupFacts, masters: Mapping[str, str]
    ) -> CloudPlan:
        linode_ids = {host: member.linode_id for host, member in (topology.members | topology.retired).items()}
        orphans = [address for address in topology.addresses if address.is_orphaned and spec.is_present]
        others = [address for address in topology.addresses if address not in orphans]
        new_shares = [
            (host, address)
            for address in (others if spec.is_present else ())
            for host in _list_missing_sharers(topology, address)
        ]
        obsolete_shares = [
            (host, address)
            for address in others
            for host in address.shared_to
            if host in spec.retired or not spec.is_present
        ]
        for _host, address in new_shares:
            _check_interruption(context, address, facts)
        arguments = {
            "linodes": [linode_ids[host] for host in spec.members],
            "prefixes": [address.prefix for address in others],
            "assignments": [
                {"address": address.prefix, "linode": linode_ids[masters[address.address]]} for address in orphans
            ],
            "new_shares": [{"linode": linode_ids[host], "prefix": address.prefix} for host, address in new_shares],
            "obsolete_sharers": list(dict.fromkeys(linode_ids[host] for host, _address in obsolete_shares)),
        }
        changes = [f"move {address.prefix} to {masters[address.address]}" for address in orphans]
        changes += _describe_shares("share {} to {}", new_shares) + _describe_shares(
            "unshare {} from {}", obsolete_shares
        )
        return CloudPlan(arguments, changes)

    def build_moves(self, topology: Topology, targets: Iterable[tuple[FailoverAddress, str]]) -> Json:
        assignments = []
        for address, host in targets:
            if address.shared_to:
                raise TaskError(
                    f"{address.address} is shared, so only the hosts' BGP can move it; switch through keepalived."
                )
            assignments.append({"address": address.prefix, "linode": topology.members[host].linode_id})
        return {"assignments": assignments}


def _parse_address(
    spec: GroupSpec, address: str, entry: Json, linodes: Mapping[str, Json], facts: GroupFacts
) -> FailoverAddress:
    if ":" in address and not entry["range"]:
        raise TaskError(f"{address} is a host's own SLAAC address, which VRRP uses; give one from a routed range.")
    prefix = parse_network(entry["range"] or address)
    shared_to = tuple(host for host, linode in linodes.items() if prefix in map(parse_network, linode["shared"]))
    owner = next((host for host, linode in linodes.items() if linode["id"] == entry["linode_id"]), None)
    if owner in spec.members:
        return FailoverAddress(address, str(prefix), owner, shared_to=shared_to)
    is_orphaned = owner is not None or facts.find_stored_owner(address) in spec.retired
    # A reserved address loses its owner when that Linode is deleted.
    is_orphaned |= bool(spec.retired) and not entry["linode_id"] and not entry["range"]
    if not is_orphaned and (entry["linode_id"] or not shared_to):
        raise TaskError(
            f"{address} does not belong to a member; list its owner, or name that host in failover_host_retired "
            "to move the address to the master."
        )
    return FailoverAddress(address, str(prefix), None, is_orphaned, shared_to)


def _list_missing_sharers(topology: Topology, address: FailoverAddress) -> list[str]:
    """Only a range is shared to its owner. The owner is last, because a rollback must unshare in this order."""
    hosts = sorted(topology.members, key=lambda host: host == address.holder)
    return [
        host for host in hosts if host not in address.shared_to and (host != address.holder or ":" in address.prefix)
    ]


def _check_interruption(context: RoleContext, address: FailoverAddress, facts: GroupFacts) -> None:
    if (
        not address.shared_to
        and _is_in_service(address, facts)
        and not context.get_bool("failover_ip_allow_interruption")
    ):
        raise TaskError(
            f"{address.address} is in service on {address.holder}, and sharing it cuts its traffic until BGP is "
            "up, which can take 20 s; set failover_ip_allow_interruption to accept that."
        )


def _is_in_service(address: FailoverAddress, facts: GroupFacts) -> bool:
    if not facts.members:
        return False
    if (owner := facts.members.get(address.holder or "")) is None:
        return True
    network = parse_network(address.prefix)
    return any(
        parse_network(local_address) in network and not (interface == "lo" and owner.get_group(local_address))
        for interface, local_addresses in owner.interfaces.items()
        for local_address in local_addresses
    )


def _describe_shares(template: str, shares: list[tuple[str, FailoverAddress]]) -> list[str]:
    hosts = sorted({host for host, _address in shares})
    prefixes = list(dict.fromkeys(address.prefix.removesuffix("/32") for _host, address in shares))
    return [template.format(format_name_list(prefixes), format_name_list(hosts))] if shares else []
