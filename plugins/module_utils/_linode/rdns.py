"""Sets and resets reverse DNS."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._core.errors import ApiError, ResourceNotReadyError, TaskError
from .._core.parsing import list_unallocated_warnings
from .._core.plan import Change, Json, Plan, Step
from .._core.rdns_options import RdnsNames, parse_rdns_options
from .addresses import find_containing_range, is_ipv6, is_private
from .api_requests import build_rdns_request
from .client import LinodeClient
from .model import Address
from .queries import find_addresses, list_range_regions
from .rdns_names import get_custom_name, get_default_name
from .reconciler import LinodeReconciler
from .validation import build_not_in_account_error

INITIAL_RETRY_DELAY = 2.0
# Added to each retry delay, so that many pending addresses use only a small part of the rate limit.
DELAY_PER_ADDRESS = 0.15

# Linode's reasons, including a misspelling that it has used.
_NO_FORWARD_RECORD = re.compile(r"unable to (perform|preform) a lookup|No match was found")


@dataclass(frozen=True)
class RdnsSpec:
    names: RdnsNames
    is_present: bool
    missing_prerequisites: Sequence[str]


# Those of the task's addresses that are in the account.
RdnsState = Mapping[str, Address]


def plan_rdns(spec: RdnsSpec, state: RdnsState) -> Plan:
    unknown_addresses = [address for address in spec.names if address not in state]
    if spec.is_present and unknown_addresses:
        raise build_not_in_account_error(unknown_addresses[0])
    steps, results, missing_prerequisites = [], [], [*spec.missing_prerequisites]
    for address, item in state.items():
        name, rdns = spec.names[address], item.rdns
        if spec.is_present and item.reserved and not item.linode_id:
            missing_prerequisites.append(f"{address} is on no Linode, so it cannot have reverse DNS; assign it first.")
        desired = get_custom_name(address, name) if spec.is_present else None
        if desired != get_custom_name(address, rdns) and (spec.is_present or name in (None, rdns)):
            rdns = desired or get_default_name(address)
            change = Change(address, {"rdns": item.rdns}, {"rdns": rdns})
            steps.append(Step(build_rdns_request(address, desired), [change], address))
        results.append({"address": address, "rdns": rdns})
    warnings = [f"{address} is not in this Linode account, so it was skipped." for address in unknown_addresses]
    return Plan({"addresses": results}, steps, missing_prerequisites=missing_prerequisites, warnings=warnings)


def create_rdns_reconciler(client: LinodeClient, params: Json) -> RdnsReconciler:
    names = parse_rdns_options(params)
    if private := next(filter(is_private, names), None):
        raise TaskError(f"{private} is private, and only public addresses have reverse DNS; omit it.", resource=private)
    return RdnsReconciler(client, RdnsSpec(names, params["state"] == "present", list_unallocated_warnings(params)))


class RdnsReconciler(LinodeReconciler[RdnsState]):
    def __init__(self, client: LinodeClient, spec: RdnsSpec) -> None:
        self.client = client
        self._spec = spec
        # One for each write since the last read that was rejected for a missing forward record.
        self._pending_errors: list[ResourceNotReadyError] = []

    def read(self) -> RdnsState:
        self._wait_before_retry()
        items = find_addresses(self.client, self._spec.names)
        if missing_ipv6 := [address for address in self._spec.names if is_ipv6(address) and address not in items]:
            regions = list_range_regions(self.client)
            for address in missing_ipv6:
                if cidr := find_containing_range(address, regions):
                    items[address] = Address(address, regions[cidr])
        return {address: items[address] for address in self._spec.names if address in items}

    def plan(self, state: RdnsState) -> Plan:
        return plan_rdns(self._spec, state)

    def classify_error(self, step: Step, error: ApiError) -> TaskError:
        if not any(_NO_FORWARD_RECORD.search(str(reason)) for reason in error.codes):
            return super().classify_error(step, error)
        address = step.changes[0].resource
        record = f"{'AAAA' if is_ipv6(address) else 'A'} record of {self._spec.names[address]}"
        message = f"Linode finds no {record} that points to {address}; create it, unproxied, or raise wait_timeout."
        self._pending_errors.append(not_ready := ResourceNotReadyError(message, f"the {record}", INITIAL_RETRY_DELAY))
        return not_ready

    def get_resources(self, plan: Plan, responses: Sequence[Json]) -> Json | None:
        applied = [{"rdns": Address.parse(response).rdns} for response in responses]
        return plan.resources if applied == [change.after for change in plan.changes] else None

    def _wait_before_retry(self) -> None:
        errors, self._pending_errors = self._pending_errors, []
        if errors:
            delay = min(len(errors) * DELAY_PER_ADDRESS, self.client.deadline.remaining / 2)
            self.client.deadline.wait(delay, errors[0].wait_reason, errors[0])
