"""The reconciler of gce_forwarding_rule. It calls no zone but the task's own, except to write a standby's target."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .._core.addresses import parse_network
from .._core.errors import TaskError
from .._core.parallel import run_concurrently
from .._core.plan import Plan
from .client import ComputeClient
from .forwarding_rule_plan import (
    AddressUsage,
    ForwardingRuleSpec,
    ForwardingRuleState,
    find_rule,
    plan_forwarding_rules,
)
from .forwarding_rules import TARGET_COLLECTION, TARGET_FIELDS, TargetInstance, list_forwarding_rules
from .instances import UNREACHABLE, AssignmentSearch, Instance, Nic, get_instance, list_instances, search_assignments
from .list_options import parse_mappings, parse_strings
from .networks import parse_ipv4_address
from .reconciler import ComputeReconciler, Permissions
from .reserved_addresses import find_reserved_addresses, list_address_projects
from .resource_paths import ResourcePath, parse_instance_path, parse_resource_name
from .subnetworks import get_subnetwork

MAX_ADDRESSES = 500
MAX_STANDBY_INSTANCES = 100


class _Standby(NamedTuple):
    path: ResourcePath
    interface: str | None


class ForwardingRuleReconciler(ComputeReconciler[ForwardingRuleState]):
    def __init__(
        self,
        client: ComputeClient,
        *,
        instance: str,
        addresses: Sequence[str],
        zone: str | None = None,
        interface: str | None = None,
        standby_instances: Sequence[Any] | None = None,
        name: str | None = None,
        state: str = "present",
        move: bool = False,
    ) -> None:
        self.client = client
        self._instance_path = parse_instance_path(instance, zone, client.project)
        self._interface = interface
        items = parse_mappings(
            "standby_instances", standby_instances or (), ("name", "zone", "interface"), MAX_STANDBY_INSTANCES
        )
        self._standbys = [
            _Standby(
                parse_instance_path(item["name"], item.get("zone"), self._instance_path.project), item.get("interface")
            )
            for item in items
        ]
        parsed = list(dict.fromkeys(map(parse_ipv4_address, parse_strings("addresses", addresses, MAX_ADDRESSES))))
        if name is not None and len(parsed) != 1:
            raise TaskError(f"name identifies one rule, but addresses has {len(parsed)} items; give one, or omit name.")
        rule_name = None if name is None else parse_resource_name("rule name", name)
        self._spec = ForwardingRuleSpec(parsed, rule_name, state == "present", move)

    def read_once(self) -> ForwardingRuleState:
        if not self._instance_path.location:
            self._instance_path = get_instance(self.client, self._instance_path).path
        path = self._instance_path
        instance, rules, targets, standbys = run_concurrently(
            lambda: get_instance(self.client, path),
            lambda: list_forwarding_rules(self.client, path.project, path.region),
            self._list_targets,
            lambda: list_instances(self.client, [standby.path for standby in self._standbys], set()),
        )
        nic = instance.nics[0] if self._interface is None else instance.select_nic(self._interface)
        standby_nics = {
            standby.path: _select_standby_nic(standby, interface, nic)
            for standby, (_path, interface) in zip(standbys, self._standbys, strict=True)
            if standby.status != UNREACHABLE and standby.path != nic.instance
        }
        unreachable = [standby.path for standby in standbys if standby.status == UNREACHABLE]
        state = ForwardingRuleState(nic, list(standby_nics.values()), unreachable, rules, targets)
        new_addresses = [address for address in self._spec.addresses if not find_rule(self._spec, state, address)]
        if not new_addresses or not self._spec.present:
            return state
        return replace(state, usage=self._read_address_usage(nic, new_addresses))

    def _list_targets(self) -> list[TargetInstance]:
        path = self._instance_path._replace(collection=TARGET_COLLECTION)
        if self._standbys:
            targets = self.client.list_aggregated(path.project, TARGET_COLLECTION, TARGET_FIELDS, set())
        else:
            targets = self.client.list_resources(*path.collection_segments, fields=TARGET_FIELDS)
        return [TargetInstance.parse(fields) for fields in targets]

    def _read_address_usage(self, nic: Nic, addresses: Sequence[str]) -> AddressUsage:
        subnetwork = get_subnetwork(self.client, nic.subnetwork) if nic.subnetwork else None
        ranges = subnetwork.ranges.values() if subnetwork else ()
        internal = [cidr for cidr in map(parse_network, addresses) if any(cidr in outer for outer in ranges)]
        external = set(addresses) - {str(cidr.ip) for cidr in internal}
        projects = list_address_projects(nic) if external else []
        reserved, search = run_concurrently(
            lambda: find_reserved_addresses(self.client, external, projects, nic.instance.region),
            lambda: (
                search_assignments(self.client, nic.instance.project, [subnetwork.path], internal)
                if subnetwork and internal
                else AssignmentSearch()
            ),
        )
        return AddressUsage(subnetwork, reserved, search)

    def plan(self, state: ForwardingRuleState) -> Plan:
        return plan_forwarding_rules(self._spec, state)

    def get_attach_permissions(self, state: ForwardingRuleState) -> Permissions:
        # The API has no permission test for forwarding rules.
        return {target.path: ["compute.targetInstances.use"] for target in state.list_targets(state.nic)[:1]}


def _select_standby_nic(standby: Instance, interface: str | None, nic: Nic) -> Nic:
    if (standby.path.project, standby.path.region) != (nic.instance.project, nic.instance.region):
        raise TaskError(
            f"Standby instance {standby.path} is not in the project and region of {nic}; "
            "a forwarding rule cannot point at it."
        )
    if interface is not None:
        return standby.select_nic(str(interface))
    return next((other for other in standby.nics if other.network_link == nic.network_link), standby.nics[0])
