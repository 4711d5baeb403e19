"""Plans the release of IPv4 addresses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from .._core.errors import TaskError
from .._core.plan import Change, Plan, Request, Step
from .ipv4_plan import Ipv4Spec, Ipv4State
from .model import Linode, LinodeAddresses, PublicInterface
from .paths import INSTANCES, RESERVED
from .validation import check_not_in_nat, check_not_shared


def plan_ipv4_release(spec: Ipv4Spec, state: Ipv4State) -> Plan:
    """A reserved address is detached first. If it were only unreserved, it could stay attached, billed and untagged."""
    steps, deferred_changes = [], []
    detachments: dict[int, dict[str, Change]] = defaultdict(dict)
    for address, item in {item.address: item for item in state.addresses.values()}.items():
        spec.check_location(item)
        if spec.reserved not in (None, item.reserved):
            raise TaskError(
                f"{address} is {'reserved' if item.reserved else 'not reserved'}, but the task has "
                f"reserved={str(spec.reserved).lower()}; to release it permanently, omit reserved.",
                resource=address,
            )
        check_not_in_nat(item)
        check_not_shared(address, state.sharers.get(address))
        release = Change(address, {"region": item.region}, None)
        if not item.linode_id:
            steps.append(Step(Request("DELETE", (*RESERVED, address)), [release], address))
            continue
        before = {"linode": state.owners[item.linode_id].linode.label}
        detachments[item.linode_id][address] = Change(address, before, {"linode": None} if item.reserved else None)
        if item.reserved:
            deferred_changes.append(release)
    for linode_id, changes in detachments.items():
        steps += _build_detach_steps(state.owners[linode_id], changes, state.public_interfaces.get(linode_id))
    return Plan({"addresses": []}, steps, deferred_changes, spec.missing_prerequisites)


def _build_detach_steps(
    owner: LinodeAddresses, changes: Mapping[str, Change], interface: PublicInterface | None
) -> list[Step]:
    linode, first = owner.linode, next(iter(changes))
    if owner.public and owner.public.keys() <= changes.keys():
        raise TaskError(
            f"{linode.label} would lose its last public IPv4 address with {first}; give it another first.",
            resource=first,
        )
    if not linode.has_interfaces:
        return [
            Step(Request("DELETE", (*INSTANCES, linode.id, "ips", address)), [change], linode.label)
            for address, change in changes.items()
        ]
    if not interface or changes.keys() - owner.public.keys():
        raise TaskError(
            f"{first} is not on a public interface of {linode.label}; remove it in Cloud Manager.", resource=first
        )
    if not linode.is_offline:
        raise TaskError(
            f"{linode.label} uses Linode interfaces, so {first} can be removed only while it is offline; power it off.",
            resource=first,
        )
    return [Step(_build_interface_request(linode, interface, changes), list(changes.values()), linode.label)]


def _build_interface_request(linode: Linode, interface: PublicInterface, removed: Collection[str]) -> Request:
    retained = [address for address in interface.ipv4 if address not in removed]
    body = {
        "ipv4": {"addresses": [{"address": address, "primary": address == retained[0]} for address in retained]},
        "ipv6": {"ranges": [{"range": cidr} for cidr in interface.ranges]},
    }
    return Request("PUT", (*INSTANCES, linode.id, "interfaces", interface.id), {"public": body})
