"""Plans the DNS records and the reverse DNS of failover_ip. A routine run never undoes a switch."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ...module_utils._core.errors import TaskError
from ...module_utils._core.plan import Json
from .addresses import is_internal
from .dns_modules import (
    ADDRESS_TYPES,
    RDNS_MODULES,
    DnsName,
    Record,
    build_delete_items,
    build_replace_item,
    check_not_proxied,
    filter_addresses,
    filter_records,
    list_values,
    parse_dns_name,
)
from .summary import format_name_list
from .variables import RoleContext

OWNER = "failover_ip"


@dataclass(frozen=True)
class FailoverDnsPlan:
    name: str
    state: str
    # Items for the record module.
    records: list[Json]
    # The failover addresses that the name resolves to afterwards.
    published: list[str]
    # The addresses whose reverse DNS is set to the name, or with state=absent reset.
    rdns: list[str]
    rdns_module: str = ""
    warnings: list[str] = field(default_factory=list)


def parse_failover_name(context: RoleContext) -> DnsName:
    return parse_dns_name(context, "failover_ip")


def plan_failover_dns(context: RoleContext, target: DnsName, records: list[Record]) -> FailoverDnsPlan:
    provider = context.get_choice("failover_ip_provider", *RDNS_MODULES)
    addresses = context.get_addresses("failover_ip_address")
    is_present = context.get_choice("failover_ip_state", "present", "absent") == "present"
    plan = (
        _plan_present(context, target, addresses, records) if is_present else _plan_absent(target, addresses, records)
    )
    if not context.get_bool("failover_ip_rdns", default=provider == "linode"):
        return replace(plan, rdns=[], rdns_module=RDNS_MODULES[provider])
    if provider == "gce" and (context.get_text("failover_ip_gce_method") or "").lower() == "forwarding_rule":
        raise TaskError("GCE has no reverse DNS for the address of a forwarding rule; set failover_ip_rdns to false.")
    rdns = [address for address in plan.rdns if not is_internal(address)]
    if is_present and rdns:
        check_not_proxied(target.name, rdns[0], records, "set failover_ip_rdns to false")
    return replace(plan, rdns=rdns, rdns_module=RDNS_MODULES[provider])


def _plan_present(
    context: RoleContext, target: DnsName, addresses: list[str], records: list[Record]
) -> FailoverDnsPlan:
    publish_internal, repoint = (
        context.get_bool("failover_ip_publish_internal"),
        context.get_bool("failover_ip_repoint"),
    )
    public_addresses = [address for address in addresses if publish_internal or not is_internal(address)]
    warnings = [
        f"{address} is internal and gets no public record; set failover_ip_publish_internal to publish it."
        for address in addresses
        if address not in public_addresses
    ]
    switched_records = [record for record in records if record.switched and record.value not in addresses]
    items, published = [], []
    for record_type in ADDRESS_TYPES:
        desired = filter_addresses(public_addresses, record_type)
        current = list_values(filter_records(records, record_type, "CNAME"))
        if not desired:
            if repoint and public_addresses:
                items += build_delete_items(filter_records(switched_records, record_type))
        elif desired != current and (repoint or not (current or switched_records)):
            items.append(build_replace_item(target, desired, records) | {"owner": OWNER, "switched": False})
            published += desired
        else:
            published += [address for address in desired if address in current]
            if missing := [address for address in desired if address not in current]:
                warnings.append(
                    f"{target.name} points to {format_name_list(current or list_values(switched_records))} and is not "
                    f"changed; set failover_ip_repoint to point it to {format_name_list(missing)}."
                )
    return FailoverDnsPlan(target.name, "present", items, published, rdns=published, warnings=warnings)


def _plan_absent(target: DnsName, addresses: list[str], records: list[Record]) -> FailoverDnsPlan:
    """A record that the role did not create stays, because the address keeps working on its owner."""
    current = [record for record in records if record.value in addresses]
    retained = list_values(record for record in current if record.owner != OWNER)
    items = build_delete_items(record for record in current if record.owner == OWNER)
    rdns = [address for address in addresses if address not in retained]
    return FailoverDnsPlan(target.name, "absent", items, retained, rdns)
