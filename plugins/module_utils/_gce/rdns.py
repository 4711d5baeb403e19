"""Plans and applies the reverse DNS names of external addresses. A name is a field of the access config."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._core.addresses import parse_address
from .._core.errors import ApiError, ResourceNotReadyError, TaskError
from .._core.plan import Change, Json, Plan, Step
from .._core.rdns_options import RdnsNames, parse_rdns_options
from .client import PTR_NOT_VERIFIED, ComputeClient
from .instances import FIRST_INTERFACE, INSTANCE_FIELDS, AccessConfig, Instance, Nic
from .reconciler import ComputeReconciler
from .reserved_addresses import ReservedAddress, list_reserved_addresses
from .resource_paths import parse_project

INITIAL_RETRY_DELAY = 2.0
UPDATE_ACTION = "updateAccessConfig"


@dataclass(frozen=True)
class RdnsSpec:
    project: str
    names: RdnsNames
    present: bool


class Attachment(NamedTuple):
    nic: Nic
    config: AccessConfig


@dataclass(frozen=True)
class RdnsState:
    attachments: Mapping[str, Attachment]
    unreachable_zones: Sequence[str]
    # Read only for addresses that are not attached.
    reserved: Mapping[str, ReservedAddress]


def plan_rdns(spec: RdnsSpec, state: RdnsState) -> Plan:
    steps, deferred_changes, unattached, addresses = [], [], [], []
    for address, name in spec.names.items():
        if address not in state.attachments:
            unattached.append(_describe_unattached_address(address, spec, state))
            if spec.present:
                deferred_changes.append(_build_change(address, None, name, spec.project))
                addresses.append({"address": address, "rdns": name})
            continue
        nic, config = state.attachments[address]
        desired = name if spec.present else None if name in (None, config.rdns) else config.rdns
        if desired != config.rdns:
            if nic.name != FIRST_INTERFACE:
                message = f"{address} is on {nic}, but only {FIRST_INTERFACE} can have reverse DNS; attach it there."
                raise TaskError(message, resource=address)
            steps.append(build_rdns_step(nic, config, desired))
        addresses.append({"address": address, "rdns": desired})
    if spec.present:
        return Plan({"addresses": addresses}, steps, deferred_changes, missing_prerequisites=unattached)
    return Plan({"addresses": addresses}, steps, warnings=unattached)


def build_rdns_step(nic: Nic, config: AccessConfig, name: str | None) -> Step:
    """A `name` of None restores Google's default."""
    body: Json
    if config.is_ipv6:
        body = {"type": "DIRECT_IPV6", "publicPtrDomainName": f"{name}." if name else ""}
    else:
        body = {"type": "ONE_TO_ONE_NAT", "setPublicPtr": bool(name)}
        body |= {"publicPtrDomainName": f"{name}."} if name else {}
    change = _build_change(str(config.address), config.rdns, name, nic.instance.project)
    return Step(nic.build_request("POST", UPDATE_ACTION, body), [change], sequence_key=str(nic.instance))


def _build_change(address: str, current: str | None, desired: str | None, project: str) -> Change:
    return Change(address, {"rdns": current}, {"rdns": desired}, scope=project)


def _describe_unattached_address(address: str, spec: RdnsSpec, state: RdnsState) -> str:
    """Raises TaskError unless the address needs no reset, or an earlier task could attach it."""
    if state.unreachable_zones:
        message = f"{address} was not found, but zone {state.unreachable_zones[0]} did not answer; try again later."
        raise TaskError(message, resource=address)
    problem = f"{address} is not the external address of an instance in project {spec.project}"
    if not spec.present:
        return f"{problem}, so it has no name to reset."
    if not (reserved := state.reserved.get(address)):
        raise TaskError(f"{problem}; correct it. Of an IPv6 range, give the first address.", resource=address)
    if reserved.other_user:
        message = (
            f"{address} is used by {reserved.other_user}, but only an instance's own address can have reverse DNS."
        )
        raise TaskError(message, resource=address)
    return f"{address} is on no instance, so it cannot have reverse DNS; attach it with gce_external_ip first."


class RdnsReconciler(ComputeReconciler[RdnsState]):
    def __init__(self, client: ComputeClient, params: Json) -> None:
        self.client = client
        self._spec = RdnsSpec(parse_project(client.project), parse_rdns_options(params), params["state"] == "present")

    def read_once(self) -> RdnsState:
        attachments: dict[str, Attachment] = {}
        unreachable_zones: set[str] = set()
        for fields in self.client.list_aggregated(self._spec.project, "instances", INSTANCE_FIELDS, unreachable_zones):
            for nic in Instance.parse(fields).nics:
                for config in (nic.access_config, nic.ipv6_access_config):
                    if config and config.address and config.address in self._spec.names:
                        attachments[config.address] = Attachment(nic, config)
            if len(attachments) == len(self._spec.names):
                break
        needs_reservations = self._spec.present and len(attachments) < len(self._spec.names)
        reserved = list_reserved_addresses(self.client, self._spec.project) if needs_reservations else {}
        return RdnsState(attachments, sorted(unreachable_zones), reserved)

    def plan(self, state: RdnsState) -> Plan:
        return plan_rdns(self._spec, state)

    def write(self, step: Step) -> None:
        try:
            super().write(step)
        except ApiError as error:
            if PTR_NOT_VERIFIED not in error.codes:
                raise
            address = step.changes[0].resource
            record = f"{'AAAA' if parse_address(address).version == 6 else 'A'} record of {self._spec.names[address]}"
            raise ResourceNotReadyError(
                f"Google finds no {record} that points to {address}; create it, unproxied, "
                "or verify the domain for this account in Search Console.",
                f"the {record}",
                INITIAL_RETRY_DELAY,
            ).with_fields_of(error) from None
