"""Creates and deletes routed IPv6 ranges."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from .._core.addresses import parse_network
from .._core.errors import TaskError
from .._core.parsing import list_unallocated_warnings
from .._core.plan import UNKNOWN, Change, Json, Plan, Request, Step
from .addresses import is_ipv6, sort_addresses, strip_prefix_length
from .client import LinodeClient
from .model import LinodeAddresses, Range
from .options import parse_addresses_and_ranges, parse_linodes
from .paths import RANGES
from .queries import find_ranges, get_linode_addresses, get_linodes
from .reconciler import LinodeReconciler
from .validation import check_not_shared, find_named_range


@dataclass(frozen=True)
class Ipv6RangeSpec:
    # The Linodes that should each have a range of `prefix_length`.
    linode_names: Sequence[str]
    prefix_length: int
    ranges_to_delete: Sequence[str]
    missing_prerequisites: Sequence[str]


@dataclass(frozen=True)
class Ipv6RangeState:
    linode_addresses: Sequence[LinodeAddresses]
    ranges: Mapping[str, Range]


def plan_ipv6_range(spec: Ipv6RangeSpec, state: Ipv6RangeState) -> Plan:
    steps, results = _build_delete_steps(spec, state), []
    for addresses in state.linode_addresses:
        linode = addresses.linode
        owner_ids = {
            cidr: state.ranges[cidr].linode_id if cidr in state.ranges else None
            for cidr in sort_addresses(addresses.ranges)
            if cidr.endswith(f"/{spec.prefix_length}")
        }
        # A shared range whose owner is not known may belong to this Linode, so it counts.
        owned = {cidr: owner_id for cidr, owner_id in owner_ids.items() if owner_id in (linode.id, None)}
        if not owned:
            request = Request("POST", RANGES, {"linode_id": linode.id, "prefix_length": spec.prefix_length})
            change = Change(f"/{spec.prefix_length} range of {linode.label}", None, {"region": linode.region})
            steps.append(Step(request, [change], linode.label, at_most_once=True))
            owned = {UNKNOWN: linode.id}
        results += [{"range": cidr, "region": linode.region, "linode_id": owner_id} for cidr, owner_id in owned.items()]
    return Plan({"ranges": results}, steps, missing_prerequisites=spec.missing_prerequisites)


def _build_delete_steps(spec: Ipv6RangeSpec, state: Ipv6RangeState) -> list[Step]:
    steps = []
    for item in dict.fromkeys(filter(None, (find_named_range(text, state.ranges) for text in spec.ranges_to_delete))):
        check_not_shared(item.address, item.shared_with)
        request = Request("DELETE", (*RANGES, strip_prefix_length(item.address)))
        steps.append(Step(request, [Change(item.address, {"region": item.region}, None)], item.address))
    return steps


def create_ipv6_range_reconciler(client: LinodeClient, params: Json) -> Ipv6RangeReconciler:
    ranges = parse_addresses_and_ranges("range", params["range"] or ())
    if ipv4 := next((text for text in ranges if not is_ipv6(text)), None):
        raise TaskError(f"{ipv4} is not an IPv6 range; for IPv4, use linode_ip.", resource=ipv4)
    linode_names = parse_linodes(params["linode"] or ())
    spec = Ipv6RangeSpec(linode_names, int(params["prefix_length"]), ranges, list_unallocated_warnings(params))
    return Ipv6RangeReconciler(client, spec)


class Ipv6RangeReconciler(LinodeReconciler[Ipv6RangeState]):
    def __init__(self, client: LinodeClient, spec: Ipv6RangeSpec) -> None:
        self.client = client
        self._spec = spec
        self._linodes = get_linodes(client, spec.linode_names)

    def lock(self) -> AbstractContextManager[None]:
        return self.lock_linodes(linode.id for linode in self._linodes) if self._linodes else nullcontext()

    def read(self) -> Ipv6RangeState:
        linode_addresses = list(get_linode_addresses(self.client, self._linodes).values())
        cidrs = [cidr for addresses in linode_addresses for cidr in addresses.ranges]
        return Ipv6RangeState(linode_addresses, find_ranges(self.client, [*self._spec.ranges_to_delete, *cidrs]))

    def plan(self, state: Ipv6RangeState) -> Plan:
        return plan_ipv6_range(self._spec, state)

    def get_resources(self, plan: Plan, responses: Sequence[Json]) -> Json | None:
        if self._spec.ranges_to_delete:
            return None
        created = (str(parse_network(response["range"])) for response in responses)
        planned = plan.resources["ranges"]
        return {"ranges": [item | {"range": next(created)} if item["range"] == UNKNOWN else item for item in planned]}
