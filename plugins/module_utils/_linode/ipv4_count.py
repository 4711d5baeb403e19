"""Allocates IPv4 addresses until a Linode has a given number of them."""

from __future__ import annotations

import json
from contextlib import AbstractContextManager
from dataclasses import dataclass

from .._core.errors import TaskError
from .._core.plan import UNKNOWN, Change, Json, Plan, Request, Step
from .client import LinodeClient
from .model import Address, LinodeAddresses
from .options import parse_linode
from .paths import IPS
from .queries import get_linode_addresses, get_linodes
from .reconciler import LinodeReconciler

# Addresses are billed, so a typing error must not allocate thousands.
MAX_ALLOCATIONS = 100


@dataclass(frozen=True)
class Ipv4CountSpec:
    linode_name: str
    count: int
    public: bool
    reserved: bool


def parse_ipv4_count_spec(params: Json) -> Ipv4CountSpec:
    count, public, reserved = params["count"], params["public"], bool(params["reserved"])
    if params["state"] == "absent":
        raise TaskError("count does not specify which address to release; give address or tag.")
    if count not in range(MAX_ALLOCATIONS + 1):
        raise TaskError(f"count is {json.dumps(count)}; give a number from 0 to {MAX_ALLOCATIONS}.")
    if not public and (count > 1 or reserved):
        raise TaskError("A Linode has at most one private address, never reserved; give count=1 without reserved.")
    return Ipv4CountSpec(parse_linode(params["linode"]), count, public, reserved)


def plan_ipv4_count(spec: Ipv4CountSpec, state: LinodeAddresses) -> Plan:
    linode = state.linode
    items = [
        item for item in (state.public if spec.public else state.private).values() if item.reserved or not spec.reserved
    ]
    category = "reserved" if spec.reserved else "public" if spec.public else "private"
    if linode.has_interfaces and len(items) < spec.count:
        remedy = "replace count with tag, which reserves an address and assigns it" if spec.public else "use a VPC"
        raise TaskError(
            f"{linode.label} uses Linode interfaces, so count cannot allocate a {category} address for it; {remedy}.",
            resource=linode.label,
        )
    body = {"type": "ipv4", "public": spec.public, "linode_id": linode.id} | (
        {"reserved": True} if spec.reserved else {}
    )
    # The steps form one sequence, so that after a lost response the numbers identify the unconfirmed allocation.
    steps = [
        Step(
            Request("POST", IPS, body),
            [Change(f"{category} IPv4 {number} of {linode.label}", None, {})],
            at_most_once=True,
        )
        for number in range(len(items) + 1, spec.count + 1)
    ]
    items += [Address(UNKNOWN, linode.region, linode.id, public=spec.public, reserved=spec.reserved)] * len(steps)
    return Plan({"addresses": [item.to_result() for item in items]}, steps)


class Ipv4CountReconciler(LinodeReconciler[LinodeAddresses]):
    def __init__(self, client: LinodeClient, spec: Ipv4CountSpec) -> None:
        self.client = client
        self._spec = spec
        [self._linode] = get_linodes(client, [spec.linode_name])

    def lock(self) -> AbstractContextManager[None]:
        return self.lock_linodes([self._linode.id])

    def read(self) -> LinodeAddresses:
        return get_linode_addresses(self.client, [self._linode])[self._linode.id]

    def plan(self, state: LinodeAddresses) -> Plan:
        return plan_ipv4_count(self._spec, state)
