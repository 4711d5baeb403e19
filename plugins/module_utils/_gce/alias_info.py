"""The read function of gce_alias_ip_info: instances' addresses, and the holders of addresses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import TYPE_CHECKING

from .._core.errors import ApiError, TaskError
from .._core.parallel import map_concurrently, run_concurrently
from .._core.plan import Json
from .client import ComputeClient
from .forwarding_rules import (
    ForwardingRule,
    TargetInstance,
    build_target_path,
    list_forwarding_rules,
    parse_target_location,
)
from .instances import AddressAssignment, Instance, Nic, get_instances, list_instances, search_assignments
from .list_options import MAX_INFO_ITEMS, parse_mappings, parse_strings
from .networks import is_overlapping, parse_ipv4_address, parse_ipv4_network
from .reserved_addresses import ReservedAddress, find_holder, find_reserved_addresses, list_address_projects
from .resource_paths import (
    ResourcePath,
    get_zone_region,
    parse_instance_path,
    parse_location,
    parse_project,
    parse_subnetwork_path,
)
from .subnetworks import Subnetwork, get_subnetwork

if TYPE_CHECKING:
    from netaddr import IPNetwork

LIST_OPTIONS = ("instances", "aliases", "external_addresses", "forwarded_addresses")

# By address, as the task wrote it. None means that the address has no holder.
Holders = dict[str, Json | None]


def read_alias_info(client: ComputeClient, params: Json) -> Json:
    aliases = {text: parse_ipv4_network(text) for text in parse_strings("aliases", params["aliases"])}
    external, forwarded = (
        {text: parse_ipv4_address(text) for text in parse_strings(option, params[option])}
        for option in ("external_addresses", "forwarded_addresses")
    )
    reader = _HolderReader(client, params)
    subnetworks, rule_holders, reserved = run_concurrently(
        reader.read_subnetworks,
        lambda: reader.find_rule_holders(forwarded),
        lambda: reader.find_reserved_addresses(external),
    )
    # An address has one holder, so those with a rule need no search.
    alias_holders, external_holders = run_concurrently(
        lambda: reader.find_alias_holders({text: cidr for text, cidr in aliases.items() if text not in rule_holders}),
        lambda: reader.find_external_holders(
            {text: item for text, item in reserved.items() if text not in rule_holders}
        ),
    )
    if all(params[option] is None for option in LIST_OPTIONS):
        holders = reader.list_alias_holders()
    else:
        holders = {
            text: rule_holders.get(text) or external_holders.get(text) or alias_holders.get(text)
            for text in (*aliases, *external, *forwarded)
        }
    return {
        "instances": [_describe_instance(instance, subnetworks) for instance in reader.instances],
        "holders": holders,
        "not_reserved": [text for text in external if text not in reserved],
        "unreachable_zones": sorted(reader.unreachable_zones),
    }


class _HolderReader:
    """Reads the task's instances, which determine the project, regions and subnetworks to search."""

    def __init__(self, client: ComputeClient, params: Json) -> None:
        self._client, self._params = client, params
        self._ignores_unreachable = params["ignore_unreachable"]
        self.unreachable_zones: set[str] = set()
        items = parse_mappings("instances", params["instances"] or (), ("name", "zone"), MAX_INFO_ITEMS)
        paths = [
            parse_instance_path(item["name"], item.get("zone") or params["zone"], client.project) for item in items
        ]
        self.instances = (
            list_instances(client, paths, self.unreachable_zones)
            if self._ignores_unreachable
            else get_instances(client, paths)
        )
        self._nics = [nic for instance in self.instances for nic in instance.nics]
        self._project = self.instances[0].path.project if self.instances else parse_project(client.project)
        self._regions = self._list_regions()
        self._subnetwork_paths = self._search_scope = [*dict.fromkeys(filter(None, (n.subnetwork for n in self._nics)))]
        if params["subnetwork"] is not None:
            path = parse_subnetwork_path(params["subnetwork"], next(iter(self._regions), None), self._project)
            # The response has the project's id, even if the task gave its number.
            self._search_scope = [get_subnetwork(client, path).path]

    def _list_regions(self) -> list[str]:
        if self._params["region"]:
            return [parse_location("region", self._params["region"])]
        if regions := [instance.path.region for instance in self.instances if instance.path.location]:
            return list(dict.fromkeys(regions))
        return [get_zone_region(parse_location("zone", self._params["zone"]))] if self._params["zone"] else []

    def _require_regions(self, option: str) -> list[str]:
        if not self._regions:
            raise TaskError(f"The region of {option} is not known; set region, zone or instances.")
        return self._regions

    def read_subnetworks(self) -> dict[ResourcePath, Subnetwork]:
        subnetworks = map_concurrently(lambda path: get_subnetwork(self._client, path), self._subnetwork_paths)
        return dict(zip(self._subnetwork_paths, subnetworks, strict=True))

    def find_alias_holders(self, aliases: Mapping[str, IPNetwork]) -> Holders:
        if not aliases:
            return {}
        assignments, unreachable_zones = self._search_assignments(list(aliases.values()))
        holders: Holders = {}
        for text, cidr in aliases.items():
            matches = [assignment for assignment in assignments if is_overlapping(assignment.cidr, cidr)]
            if len(matches) > 1:
                raise TaskError(f"{cidr} overlaps both {matches[0]} and {matches[1]}; set subnetwork, or narrow it.")
            if not matches:
                self._check_zones_reachable(unreachable_zones)
            holders[text] = _describe_assignment(matches[0]) if matches else None
        return holders

    def list_alias_holders(self) -> Holders:
        assignments, unreachable_zones = self._search_assignments(None)
        self._check_zones_reachable(unreachable_zones)
        holders: Holders = {}
        for assignment in sorted(assignments, key=lambda assignment: assignment.cidr):
            holder = _describe_assignment(assignment)
            if assignment.is_alias and holders.setdefault(str(assignment.cidr), holder) != holder:
                raise TaskError(f"{assignment.cidr} is held in more than one network; set subnetwork.")
        return holders

    def _search_assignments(self, cidrs: Sequence[IPNetwork] | None) -> tuple[list[AddressAssignment], list[str]]:
        search = search_assignments(self._client, self._project, self._search_scope, cidrs)
        self.unreachable_zones |= search.unreachable_zones
        return search.assignments, search.list_unreachable_zones({path.location for path in self._search_scope})

    def _check_zones_reachable(self, unreachable_zones: Sequence[str]) -> None:
        if unreachable_zones and not self._ignores_unreachable:
            raise TaskError(
                f"Zone {unreachable_zones[0]} did not answer, so its aliases are not known; "
                "try again later, or set ignore_unreachable."
            )

    def find_reserved_addresses(self, addresses: Mapping[str, str]) -> dict[str, ReservedAddress]:
        projects = [self._project, *(project for nic in self._nics for project in list_address_projects(nic))]
        reserved: dict[str, ReservedAddress] = {}
        for region in self._require_regions("external_addresses") if addresses else ():
            reserved |= find_reserved_addresses(self._client, set(addresses.values()), projects, region)
        return {text: reserved[address] for text, address in addresses.items() if address in reserved}

    def find_external_holders(self, reserved: Mapping[str, ReservedAddress]) -> Holders:
        return dict(zip(reserved, map_concurrently(self._find_external_holder, reserved.values()), strict=True))

    def _find_external_holder(self, reserved: ReservedAddress) -> Json | None:
        if reserved.other_user:
            return _describe_other_user(reserved.other_user)
        fields = {"kind": "external", "cidr": f"{reserved.address}/32"}
        nic = next((nic for nic in self._nics if nic.external_address == reserved.address), None)
        if not nic and (path := reserved.instance) and self._ignores_unreachable:
            return {"instance": path.name, "zone": path.location, "interface": None, "status": None, **fields}
        nic = nic or find_holder(self._client, reserved)
        return {**nic.location, "status": nic.status, **fields} if nic else None

    def find_rule_holders(self, addresses: Mapping[str, str]) -> dict[str, Json]:
        """Return only the addresses that have a forwarding rule."""
        rules: list[ForwardingRule] = []
        for region in self._require_regions("forwarded_addresses") if addresses else ():
            try:
                rules += list_forwarding_rules(self._client, self._project, region)
            except ApiError as error:
                if error.status != HTTPStatus.FORBIDDEN or not self._params["ignore_forbidden_rules"]:
                    raise
        holders = {}
        for text, address in addresses.items():
            matches = [rule for rule in rules if rule.address == address]
            matches = [rule for rule in matches if not self._nics or rule.is_in_networks(self._nics)]
            if len({rule.target for rule in matches}) > 1:
                names = f"{matches[0].path.name} and {matches[-1].path.name}"
                raise TaskError(f"{address} has the forwarding rules {names}, so it has no single holder.")
            if matches:
                holders[text] = self._describe_rule_holder(matches[0])
        return holders

    def _describe_rule_holder(self, rule: ForwardingRule) -> Json:
        if not (target := rule.target):
            return _describe_other_user(str(rule.path))
        location = next((nic.location for nic in self._nics if build_target_path(nic) == target), None)
        if not (location := location or parse_target_location(target)):
            fields = None if self._ignores_unreachable else self._client.get(*target.segments)
            name = TargetInstance.parse(fields).instance.name if fields else None
            location = {"instance": name, "zone": target.location, "interface": None}
        cidr = f"{rule.address}/32"
        return {**location, "status": None, "kind": "forwarding_rule", "cidr": cidr, "rule": rule.path.name}


def _describe_instance(instance: Instance, subnetworks: Mapping[ResourcePath, Subnetwork]) -> Json:
    path = instance.path
    return {
        "name": path.name,
        "zone": path.location or None,
        "region": path.region or None,
        "project": path.project,
        "status": instance.status,
        "interfaces": [_describe_nic(nic, subnetworks) for nic in instance.nics],
    }


def _describe_nic(nic: Nic, subnetworks: Mapping[ResourcePath, Subnetwork]) -> Json:
    return {
        "name": nic.name,
        "subnetwork": str(nic.subnetwork) if nic.subnetwork else None,
        "private_google_access": subnetworks[nic.subnetwork].has_private_google_access if nic.subnetwork else False,
        "address": nic.primary_address,
        "aliases": [{"cidr": str(cidr), "range_name": nic.get_range_name(cidr)} for cidr in nic.aliases],
        "external_address": nic.external_address,
        "external_ipv6": nic.ipv6_access_config.address if nic.ipv6_access_config else None,
        "rdns": nic.access_config.rdns if nic.access_config else None,
    }


def _describe_assignment(assignment: AddressAssignment) -> Json:
    nic, cidr, is_alias = assignment
    return {**nic.location, "status": nic.status, "kind": "alias" if is_alias else "primary", "cidr": str(cidr)}


def _describe_other_user(path: str) -> Json:
    return {"instance": None, "kind": "other", "user": path}
