"""Plans the reservation and attachment of IPv4 addresses that a task names by address or by tag."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from .._core.errors import TaskError
from .._core.plan import UNKNOWN, Change, Plan, Request, Step
from .api_requests import build_assign_request
from .model import Address, Linode, LinodeAddresses, PublicInterface
from .paths import IPS, RESERVED
from .validation import build_not_in_account_error, check_can_receive, check_not_shared


@dataclass(frozen=True)
class Ipv4Spec:
    # Addresses, or tags.
    names: Sequence[str]
    by_tag: bool
    is_present: bool
    linode: Linode | None
    region: str | None
    reserved: bool | None
    # The value of the linode option, if no such Linode exists. That is no error once its addresses are released.
    deleted_linode_name: str | None
    missing_prerequisites: Sequence[str]

    def check_location(self, item: Address) -> None:
        """Raise if the address is in another region, or on another Linode, than the task specifies."""
        if self.region not in (None, item.region):
            raise TaskError(
                f"{item.address} is in {item.region}, not {self.region}; correct the region or the Linode.",
                resource=item.address,
            )
        if self.linode and item.linode_id not in (None, self.linode.id):
            raise TaskError(
                f"{item.address} is on Linode {item.linode_id}, not {self.linode.label}; "
                "omit linode, or move it with linode_ip_assign.",
                resource=item.address,
            )


@dataclass(frozen=True)
class Ipv4State:
    # By address, or by tag.
    addresses: Mapping[str, Address]
    # For the Linodes that will lose an address.
    owners: Mapping[int, LinodeAddresses]
    public_interfaces: Mapping[int, PublicInterface]
    # By address, for those that will be attached or released.
    sharers: Mapping[str, set[int]]


def plan_ipv4(spec: Ipv4Spec, state: Ipv4State) -> Plan:
    steps, deferred_changes, results = [], [], []
    # One address can have two of the tags.
    planned: dict[str, Address] = {}
    for name in spec.names:
        resource, item = f"address tagged {name}" if spec.by_tag else name, state.addresses.get(name)
        if item:
            item = planned.get(item.address, item)
            spec.check_location(item)
        elif spec.by_tag and spec.region:
            request = Request("POST", RESERVED, {"region": spec.region, "tags": [name]})
            steps.append(Step(request, [Change(resource, None, {"region": spec.region})], resource, at_most_once=True))
            item = Address(UNKNOWN, spec.region, reserved=True, tags=[name])
        elif spec.by_tag:
            raise TaskError(f"No reserved address is tagged {name!r}; give region or linode to reserve one.")
        else:
            raise build_not_in_account_error(name)

        if spec.linode and not item.linode_id:
            check_not_shared(item.address, state.sharers.get(item.address))
            check_can_receive(item, spec.linode, state.public_interfaces)
            change = Change(resource, {"linode": None}, {"linode": spec.linode.label})
            if name in state.addresses:
                steps.append(
                    Step(build_assign_request(item.region, {item.address: spec.linode.id}), [change], resource)
                )
            else:
                deferred_changes.append(change)
            item = replace(item, linode_id=spec.linode.id)
        if spec.reserved not in (None, item.reserved):
            steps.append(_build_reservation_step(item))
            item = replace(item, reserved=not item.reserved, tags=())
        planned[item.address] = item
        results.append(item.to_result())
    return Plan({"addresses": results}, steps, deferred_changes, spec.missing_prerequisites)


def _build_reservation_step(item: Address) -> Step:
    """Return the step that inverts `item.reserved`."""
    if not item.public:
        raise TaskError(
            f"{item.address} is private, and only a public address can be reserved; omit reserved.",
            resource=item.address,
        )
    if not item.linode_id:
        raise TaskError(
            f"{item.address} is on no Linode, so reserved=false would release it; for that, use state=absent.",
            resource=item.address,
        )
    change = Change(f"reservation of {item.address}", *(({}, None) if item.reserved else (None, {})))
    return Step(Request("PUT", (*IPS, item.address), {"reserved": not item.reserved}), [change], item.address)
