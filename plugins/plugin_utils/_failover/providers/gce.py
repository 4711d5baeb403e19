"""GCE: the master moves an address to its own interface, or points a forwarding rule at itself."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal

from ....module_utils._agent.config import AddressConfig, GceConfig, GroupConfig
from ....module_utils._agent.member import MemberFacts
from ....module_utils._core.addresses import parse_network
from ....module_utils._core.errors import TaskError, add_error_context
from ....module_utils._core.parsing import from_json
from ....module_utils._core.plan import Json
from ..group_spec import GceMethod, GroupSpec
from ..group_state import GroupFacts
from ..preflight import check_connection_addresses
from ..summary import format_name_list
from ..topology import FailoverAddress, Member, Topology, require_same_value
from ..variables import RoleContext
from .base import CloudPlan, CloudProvider


class GceProvider(CloudProvider):
    driver_error_remedy = "check the permissions of its service account, and its route to the Compute API"

    def build_query(self, spec: GroupSpec) -> Json:
        for address in spec.addresses:
            if ":" in address:
                raise TaskError(f"{address} is an IPv6 address, which cannot fail over on GCE; use IPv4.")
        instances = [spec.instances[host] for host in spec.members]
        return {
            "instances": [{"name": item.name} | ({"zone": item.zone} if item.zone else {}) for item in instances],
            "addresses": spec.addresses,
            "ignore_forbidden_rules": spec.gce_method != "forwarding_rule",
            # A switch is what an operator runs during a zone outage.
            "ignore_unreachable": spec.role == "failover_switch",
        }

    def parse_topology(self, context: RoleContext, spec: GroupSpec, cloud: Json, facts: GroupFacts) -> Topology:
        interface_name = str(context.get_text("failover_host_gce_interface")).lower()
        members, subnetworks = {}, {}
        for host, instance in zip(spec.members, cloud["instances"], strict=True):
            location = GceConfig(instance["project"], instance["zone"], instance["name"], interface_name)
            interface = next((item for item in instance["interfaces"] if item["name"] == interface_name), None)
            if instance["status"] == "UNREACHABLE":
                members[host] = Member(instance["name"], "", gce=location)
                continue
            if not interface:
                raise TaskError(
                    f"{instance['name']} has no interface {interface_name}; correct failover_host_gce_interface."
                )
            subnetworks[host] = interface["subnetwork"]
            members[host] = Member(
                instance["name"],
                interface["address"],
                gce=location,
                external_address=interface["external_address"],
                has_google_access=interface["private_google_access"],
            )
        subnetwork = require_same_value("subnetwork", subnetworks) if subnetworks else None
        addresses = [_parse_address(spec, address, cloud, members, facts) for address in spec.addresses]
        return Topology(cloud["instances"][0]["region"], members, addresses, subnetwork=subnetwork)

    def check_setup(self, context: RoleContext, spec: GroupSpec, topology: Topology, facts: GroupFacts) -> list[str]:
        if len({address.method for address in topology.addresses}) > 1 and spec.sync_group:
            raise TaskError("The addresses of a sync group must all use the same failover_ip_gce_method.")
        attached = [address for address in topology.addresses if address.method == "interface"]
        for address in attached:
            if address.kind == "external":
                _check_access_config(context, topology, facts, address.address)
        zones = sorted({member.gce.zone for member in topology.members.values() if member.gce})
        if attached and len(zones) > 1:
            return [
                f"The members are in {format_name_list(zones)}, but with the interface method a takeover needs the "
                "old master's zone to respond. To survive a zone outage, use failover_ip_gce_method: forwarding_rule."
            ]
        return []

    def check_files(self, host: str, facts: MemberFacts) -> None:
        """The role shares no file with other software on GCE."""

    def select_owner(self, address: FailoverAddress, stored_owner: str | None, master: str) -> str | None:
        # The holder changes with each failover, which must not change the members' files.
        return stored_owner or master

    def add_driver_config(
        self, context: RoleContext, topology: Topology, host: str, config: GroupConfig
    ) -> GroupConfig:
        method = next(address.method for address in topology.addresses if address.address in config.address_list)
        location = topology.members[host].gce
        return replace(config, gce=location and replace(location, method=method))

    def is_retained(self, host: str, address: AddressConfig) -> bool:
        return False

    def plan_cloud(
        self, context: RoleContext, spec: GroupSpec, topology: Topology, facts: GroupFacts, masters: Mapping[str, str]
    ) -> CloudPlan:
        if not spec.is_present:
            return CloudPlan()
        unheld = [address for address in topology.addresses if not address.holder]
        # The task for a forwarding rule also creates the target instance of a new member.
        # The master itself takes an alias or an access config from a retired member.
        targets = [
            (address, address.holder or masters[address.address])
            for address in topology.addresses
            if address.method == "forwarding_rule" or not (address.holder or address.is_orphaned)
        ]
        arguments: Json = self.build_moves(topology, targets) | {
            "secondary_range": _parse_secondary_range(context, topology)
        }
        orphans = {address.address for address in topology.addresses if address.is_orphaned}
        for rule in arguments["forwarding_rule"]:
            rule["move"] = not orphans.isdisjoint(rule["addresses"])
        return CloudPlan(arguments, [f"assign {item.address} to {masters[item.address]}" for item in unheld])

    def build_moves(self, topology: Topology, targets: Iterable[tuple[FailoverAddress, str]]) -> Json:
        """An instance gets all its aliases, or all its rules, in one task."""
        moves: dict[str, dict[str, Json]] = {"alias": {}, "external": {}, "forwarding_rule": {}}
        for address, host in targets:
            module = "forwarding_rule" if address.method == "forwarding_rule" else str(address.kind)
            key = address.address if module == "external" else host
            move = moves[module].setdefault(key, _get_location(topology.members[host]) | {"addresses": []})
            move["addresses"].append(address.address)
        for host, move in moves["forwarding_rule"].items():
            standbys = [_get_location(member) for name, member in topology.members.items() if name != host]
            move["standby_instances"] = [
                {"name": item["instance"], "zone": item["zone"], "interface": item["interface"]} for item in standbys
            ]
        return {module: list(entries.values()) for module, entries in moves.items()}


def _get_location(member: Member) -> Json:
    return {key: getattr(member.gce, key) for key in ("project", "zone", "instance", "interface")}


def _parse_address(
    spec: GroupSpec, address: str, cloud: Json, members: Mapping[str, Member], facts: GroupFacts
) -> FailoverAddress:
    holder, prefix = cloud["holders"][address], f"{address}/32"
    kind: Literal["alias", "external"] = "alias" if address in cloud["not_reserved"] else "external"
    host, is_orphaned = None, False
    if holder:
        host = next((name for name, member in members.items() if _is_holder(member, holder)), None)
        is_orphaned = not host and holder["instance"] in (spec.instances[name].name for name in spec.retired)
        if holder["kind"] == "primary":
            raise TaskError(f"{address} is {holder['instance']}'s own address, which VRRP uses; give a free one.")
        if not host and not is_orphaned:
            user = holder["instance"] or holder.get("user") or holder["rule"]
            raise TaskError(f"{address} is held by {user}, not a member; free it first.")
        if holder["cidr"] != prefix:
            raise TaskError(f"{address} is inside {holder['instance']}'s alias {holder['cidr']}; give one outside it.")
    return FailoverAddress(
        address, prefix, host, is_orphaned, kind=kind, method=_select_method(spec, address, holder, facts)
    )


def _is_holder(member: Member, holder: Json) -> bool:
    """The zone of a member is not known if that zone does not respond."""
    zone = member.gce and member.gce.zone
    return member.instance == holder["instance"] and (not zone or zone == holder["zone"])


def _select_method(spec: GroupSpec, address: str, holder: Json | None, facts: GroupFacts) -> GceMethod:
    current_methods: list[GceMethod] = [
        config.gce.method for config in facts.get_configs(address).values() if config.gce
    ]
    if holder:
        current_methods.append("forwarding_rule" if holder["kind"] == "forwarding_rule" else "interface")
    method = spec.gce_method or (current_methods[0] if current_methods else "interface")
    for current_method in current_methods if spec.is_present else ():
        if current_method != method:
            module = "gce_forwarding_rule" if current_method == "forwarding_rule" else "gce_alias_ip or gce_external_ip"
            raise TaskError(
                f"{address} uses the {current_method} method, and changing it to {method} interrupts its traffic. "
                f"To keep it, set failover_ip_gce_method to {current_method}. To change it: (1) run failover_ip with "
                f"failover_ip_state=absent, (2) detach the address with {module} and state=absent, "
                "(3) run failover_ip with the new method."
            )
    return method


def _check_access_config(context: RoleContext, topology: Topology, facts: GroupFacts, address: str) -> None:
    """An interface has one external address, so taking the static one removes the one that it had."""
    stored = [
        entry.address
        for group in facts.stored_groups
        for entry in group.addresses
        if entry.kind == "external" and group.gce and group.gce.method == "interface"
    ]
    desired = [item.address for item in topology.addresses if item.kind == "external" and item.method == "interface"]
    for other in {*stored, *desired} - {address}:
        raise TaskError(
            f"{address} cannot move independently of {other}, because an interface has one external address; "
            "use failover_ip_gce_method: forwarding_rule, or other instances."
        )
    external_addresses = [member.external_address for member in topology.members.values() if member.external_address]
    # Behind GCE's NAT a host does not see the external address that Ansible connected to, so names are resolved.
    check_connection_addresses(context, topology, facts, address, [address, *external_addresses], resolve_names=True)
    for host, member in topology.members.items():
        if not member.has_google_access and not context.get_bool("failover_host_gce_cloud_nat"):
            raise TaskError(
                f"Without {address}, {host} could not reach the API to take it back; turn on Private "
                "Google Access for the subnetwork, or set failover_host_gce_cloud_nat if it has Cloud NAT."
            )


def _parse_secondary_range(context: RoleContext, topology: Topology) -> Json:
    if not (desired := from_json(context.get_raw("failover_ip_secondary_range"))):
        return {}
    with add_error_context("failover_ip_secondary_range"):
        if not isinstance(desired, Mapping) or {*desired} != {"name", "cidr"}:
            raise TaskError("give a name and a cidr, and nothing else.")
        if topology.addresses[0].method == "forwarding_rule":
            raise TaskError("a forwarding rule's internal address must be in the primary range; leave this out.")
        network = parse_network(desired["cidr"])
        if not any(parse_network(address.prefix) in network for address in topology.addresses):
            raise TaskError(f"{network} does not contain {topology.addresses[0].address}; correct one of them.")
    return {"subnetwork": topology.subnetwork, "name": desired["name"], "cidr": str(network)}
