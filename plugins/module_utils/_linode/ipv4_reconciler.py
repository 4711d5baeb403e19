"""The reconciler of linode_ip."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager

from .._core.errors import TaskError
from .._core.parallel import run_concurrently
from .._core.parsing import check_size, list_unallocated_warnings
from .._core.plan import Json, Plan
from .addresses import is_ipv6
from .client import LinodeClient
from .ipv4_count import MAX_ALLOCATIONS, Ipv4CountReconciler, parse_ipv4_count_spec
from .ipv4_plan import Ipv4Spec, Ipv4State, plan_ipv4
from .ipv4_release_plan import plan_ipv4_release
from .model import Address, parse_address_items
from .options import parse_addresses, parse_linode
from .paths import RESERVED
from .queries import (
    find_addresses,
    find_linodes,
    find_shared_error,
    get_ipv4_sharers,
    get_linode_addresses,
    get_linodes,
    get_linodes_by_id,
    get_public_interfaces,
    get_region,
)
from .reconciler import LinodeReconciler
from .validation import build_linode_not_found_error

TAG_LENGTHS = range(3, 51)


def create_ipv4_reconciler(client: LinodeClient, params: Json) -> Ipv4CountReconciler | Ipv4Reconciler:
    if params["address"] is params["tag"] is None:
        return Ipv4CountReconciler(client, parse_ipv4_count_spec(params))
    by_tag, is_present = params["tag"] is not None, params["state"] == "present"
    if not params["public"]:
        raise TaskError("public=false is valid only with count; omit it.")
    if by_tag and params["reserved"] is False:
        raise TaskError("Only a reserved address has a tag; omit reserved, or name the address.")
    names = _parse_tags(params["tag"]) if by_tag else _parse_ipv4_addresses(params["address"])
    linode_name = None if params["linode"] is None else parse_linode(params["linode"])
    linode = (get_linodes if is_present else find_linodes)(client, [linode_name])[0] if linode_name else None
    linode_region = linode.region if linode else None
    spec = Ipv4Spec(
        names=names,
        by_tag=by_tag,
        is_present=is_present,
        linode=linode,
        region=linode_region if params["region"] is None else get_region(client, params["region"]),
        reserved=params["reserved"],
        deleted_linode_name=None if linode else linode_name,
        missing_prerequisites=list_unallocated_warnings(params),
    )
    return Ipv4Reconciler(client, spec)


class Ipv4Reconciler(LinodeReconciler[Ipv4State]):
    def __init__(self, client: LinodeClient, spec: Ipv4Spec) -> None:
        self.client = client
        self._spec = spec

    def lock(self) -> AbstractContextManager[None]:
        return self.lock_names(["ipv4"])

    def read(self) -> Ipv4State:
        client, spec = self.client, self._spec
        addresses = self._find_tagged_addresses() if spec.by_tag else find_addresses(client, spec.names)
        if addresses and spec.deleted_linode_name:
            raise build_linode_not_found_error(spec.deleted_linode_name)
        released = [] if spec.is_present else list(addresses.values())
        attached = [item for item in addresses.values() if spec.linode and not item.linode_id]
        regions = [item.region for item in released or attached]

        def read_owners() -> list[object]:
            owners = get_linodes_by_id(client, [item.linode_id for item in released])
            return run_concurrently(
                lambda: get_linode_addresses(client, owners),
                lambda: get_public_interfaces(client, filter(None, [spec.linode, *owners])),
            )

        (owners, interfaces), sharers = run_concurrently(
            read_owners,
            # Linode rejects attaching a shared address, but may accept releasing one that a standby is serving.
            lambda: get_ipv4_sharers(client, regions, skip_large_regions=spec.is_present),
        )
        return Ipv4State(addresses, owners, interfaces, sharers)

    def plan(self, state: Ipv4State) -> Plan:
        return (plan_ipv4 if self._spec.is_present else plan_ipv4_release)(self._spec, state)

    def validate_plan(self, state: Ipv4State, plan: Plan) -> str | None:
        is_attaching = self._spec.is_present and self._spec.linode
        unassigned = [item for item in state.addresses.values() if is_attaching and not item.linode_id]
        return find_shared_error(self.client, unassigned)

    def get_resources(self, plan: Plan, responses: Sequence[Json]) -> Json | None:
        """The response to a change of reservation is the updated address."""
        if not self._spec.is_present or any(step.request.method != "PUT" for step in plan.steps):
            return None
        planned = {result["address"]: result for result in plan.resources["addresses"]}
        is_confirmed = all(planned.get(item.address) == item.to_result() for item in map(Address.parse, responses))
        return plan.resources if is_confirmed else None

    def _find_tagged_addresses(self) -> dict[str, Address]:
        reserved = parse_address_items(self.client.list_all(*RESERVED)).values()
        addresses = {}
        for tag in self._spec.names:
            matches = [item for item in reserved if tag.lower() in map(str.lower, item.tags)]
            if len(matches) > 1:
                listing = ", ".join(item.address for item in matches)
                raise TaskError(f"The tag {tag!r} is on several addresses ({listing}); name one by address.")
            if matches:
                addresses[tag] = matches[0]
        return addresses


def _parse_tags(values: Sequence[str]) -> list[str]:
    check_size("tag", len(values), MAX_ALLOCATIONS)
    tags: dict[str, str] = {}
    for tag in map(str.strip, values):
        if not tag:
            raise TaskError("tag is blank; give a tag, or [] for none.")
        if len(tag) not in TAG_LENGTHS or not tag.isprintable():
            raise TaskError(f"{tag!r} cannot be a tag; use 3 to 50 characters on one line.")
        tags.setdefault(tag.lower(), tag)
    return list(tags.values())


def _parse_ipv4_addresses(values: Sequence[str]) -> list[str]:
    addresses = list(dict.fromkeys(parse_addresses("address", values)))
    if ipv6 := next(filter(is_ipv6, addresses), None):
        raise TaskError(f"{ipv6} is not an IPv4 address; for IPv6, use linode_ipv6_range.", resource=ipv6)
    return addresses
