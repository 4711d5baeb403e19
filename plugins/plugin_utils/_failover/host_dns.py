"""Plans host_dns: the records and the reverse DNS of a whole inventory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ansible.errors import AnsibleError
lazy import netaddr

from ...module_utils._core.errors import TaskError, add_error_context
from ...module_utils._core.plan import Json
from ...module_utils._dns.names import to_fqdn
from .addresses import is_internal
from .dns_modules import (
    RDNS_MODULES,
    DnsZone,
    Record,
    WriteResult,
    build_delete_items,
    check_not_proxied,
    filter_records,
    get_address_type,
    list_values,
    parse_dns_zone,
)
from .host_dns_owner import (
    HostOwner,
    Inventory,
    format_owner,
    identify_inventory,
    list_host_keys,
    parse_owner,
)
from .summary import build_summary, format_changes, format_name_list
from .variable_names import check_variable_names
from .variables import RoleContext

_MAX_LISTED_HOSTS = 5
_MAX_REFERENCE_HOSTS = 5


@dataclass(frozen=True)
class HostAddress:
    host: str
    name: str
    address: str
    # False for an internal address that the user did not list. The host's records then stay as they are.
    is_published: bool


@dataclass(frozen=True)
class RdnsTask:
    module: str
    entries: list[dict[str, str]]


@dataclass(frozen=True)
class HostDnsSpec:
    zone: DnsZone
    state: str
    addresses: list[HostAddress]
    # The names of a few other hosts of the inventory. Their marks give a partial run the inventory's id.
    reference_names: dict[str, str]
    prune: bool
    # The names to read. Empty for the whole zone.
    query_names: list[str]
    rdns_tasks: list[RdnsTask]
    # Ansible prints these, and removes them from the registered result.
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class HostDnsOverview:
    state: str
    host_count: int
    name_count: int
    pruned_hosts: list[str]


@dataclass(frozen=True)
class HostDnsPlan:
    # Items for the record module.
    records: list[Json]
    # Those that have changes.
    rdns_tasks: list[RdnsTask]
    overview: HostDnsOverview


def parse_host_dns_spec(context: RoleContext) -> HostDnsSpec:
    check_variable_names(context, "host_dns")
    zone, state = parse_dns_zone(context, "host_dns"), context.get_choice("host_dns_state", "present", "absent")
    hosts = context.get_hosts("host_dns_hosts")
    if limit := {*context.get_list("_host_dns_limit")}:
        hosts = [host for host in hosts if host in limit]
    if not hosts:
        raise TaskError("--limit excludes every host of host_dns_hosts; widen it.")
    addresses = _list_host_addresses(context, hosts, zone.name)
    warnings = []
    if state == "present" and (unpublished := [entry.host for entry in addresses if not entry.is_published]):
        warnings.append(
            f"The ansible_host of {_format_hosts(unpublished)} is an internal address, so its records are not changed; "
            "set host_dns_addresses to the addresses to publish."
        )
    prune = context.get_bool("host_dns_prune")
    if prune and not zone.name:
        raise TaskError("host_dns_prune needs host_dns_zone, the zone to search for records of removed hosts.")
    if prune and context.get_raw("ansible_limit"):
        prune = False
        warnings.append("host_dns_prune is ignored with --limit; run the role without --limit to prune.")
    reference_names = _sample_other_hosts(context, hosts, zone.name) if zone.name else {}
    names = dict.fromkeys([*(entry.name for entry in addresses), *reference_names.values()])
    query_names = [] if prune else [f"{name}." for name in names]
    rdns_tasks = _list_rdns_tasks(context, addresses)
    return HostDnsSpec(zone, state, addresses, reference_names, prune, query_names, rdns_tasks, warnings)


def plan_host_dns(
    context: RoleContext, spec: HostDnsSpec, records: list[Record], rdns_checks: list[WriteResult]
) -> HostDnsPlan:
    """A record belongs to the host in its mark, so hosts that share a name never change each other's."""
    for check in rdns_checks:
        _check_rdns_result(spec, check)
    is_present = spec.state == "present"
    marked = [(record, owner) for record in records if (owner := _get_host_owner(record))]
    host_names = {entry.host: entry.name for entry in spec.addresses}
    marks = [(record.name, owner) for record, owner in marked]
    inventory = identify_inventory(context, host_names | spec.reference_names, marks)
    orphans = _list_orphans(context, inventory, marked) if spec.prune else []
    pruned_hosts = {owner.host_key for _record, owner in orphans}
    managed = [entry for entry in spec.addresses if entry.is_published or not is_present]
    host_keys = {key for entry in managed for key in list_host_keys(entry.host)}
    names = {entry.name for entry in managed}
    own = [(record, owner) for record, owner in marked if owner.host_key in host_keys and record.name in names]
    desired = {(entry.name, entry.address) for entry in managed if is_present}
    items = build_delete_items(record for record, _owner in orphans + own if (record.name, record.value) not in desired)
    if is_present:
        items += _plan_present(context, spec, inventory, records, pruned_hosts)
    rdns_tasks = [task for task, check in zip(spec.rdns_tasks, rdns_checks, strict=True) if check.changes]
    overview = HostDnsOverview(spec.state, len(host_names), len(names), sorted(pruned_hosts))
    return HostDnsPlan(items, rdns_tasks, overview)


def summarize_host_dns(
    context: RoleContext, overview: HostDnsOverview, write: WriteResult, rdns_writes: list[WriteResult]
) -> Json:
    changes = write.describe_changes()
    if rdns_count := sum(result.count_changes().total() for result in rdns_writes):
        changes.append(f"update reverse DNS of {rdns_count:,} address{'es' * (rdns_count != 1)}")
    lines = [
        format_changes(changes, check_mode=context.check_mode),
        f"Hosts: {overview.host_count:,}. Names {overview.state}: {overview.name_count:,}.",
        *([f"Pruned hosts: {_format_hosts(overview.pruned_hosts)}."] if overview.pruned_hosts else []),
    ]
    result = {
        "names": overview.name_count,
        "records_changed": bool(write.count_changes()),
        "rdns_changed": bool(rdns_count),
        "pruned": overview.pruned_hosts,
    }
    return build_summary(lines, {"host_dns_result": result})


def _format_hosts(hosts: Sequence[str]) -> str:
    hidden_count = len(hosts) - _MAX_LISTED_HOSTS
    return format_name_list([*hosts[:_MAX_LISTED_HOSTS], *([f"{hidden_count:,} more"] if hidden_count > 0 else [])])


def _parse_host_name(context: RoleContext, host: str, zone: str | None) -> str:
    text = context.get_host_variables(host).get_text("host_dns_name") or host
    if netaddr.valid_ipv4(text) or netaddr.valid_ipv6(text):
        raise TaskError(f"{text} is an address, not a name; set host_dns_name for that host.")
    with add_error_context(host):
        return to_fqdn(text, zone)


def _sample_other_hosts(context: RoleContext, hosts: Sequence[str], zone: str) -> dict[str, str]:
    """Prefer hosts of host_dns_hosts that --limit excludes, which probably have records."""
    selected, names = {*hosts}, {}
    other_hosts = [
        host for host in (*context.get_hosts("host_dns_hosts"), *context.groups["all"]) if host not in selected
    ]
    for host in other_hosts[:_MAX_REFERENCE_HOSTS]:
        # A host outside this run may have no valid name, or variables that are undefined here.
        with suppress(TaskError, AnsibleError):
            names[host] = _parse_host_name(context, host, zone)
    return names


def _list_host_addresses(context: RoleContext, hosts: Sequence[str], zone: str | None) -> list[HostAddress]:
    entries: dict[tuple[str, str], HostAddress] = {}
    for host in hosts:
        variables = context.get_host_variables(host)
        is_listed = bool(variables.get_list("host_dns_addresses"))
        # AWX inventories list the controller, which is no host to publish.
        if host == "localhost" and not is_listed and not variables.get_text("host_dns_name"):
            continue
        name = _parse_host_name(context, host, zone)
        for address in context.get_host_addresses(host, "host_dns_addresses"):
            entry = HostAddress(host, name, address, is_listed or not is_internal(address))
            if (other := entries.setdefault((name, address), entry)) != entry:
                raise TaskError(
                    f"{other.host} and {host} are both {name} at {address}; leave one out of host_dns_hosts."
                )
    if not entries:
        raise TaskError("host_dns_hosts names only localhost; give a group or a list of hosts.")
    return list(entries.values())


def _list_rdns_tasks(context: RoleContext, addresses: Sequence[HostAddress]) -> list[RdnsTask]:
    if not context.get_bool("host_dns_rdns"):
        return []
    if context.get_raw("host_dns_rdns_hosts"):
        hosts = {*context.get_hosts("host_dns_rdns_hosts")}
        addresses = [entry for entry in addresses if entry.host in hosts]
    names: dict[str, str] = {}
    entries = defaultdict(list)
    for entry in addresses:
        if is_internal(entry.address):
            continue
        if names.setdefault(entry.address, entry.name) != entry.name:
            raise TaskError(
                f"{entry.address} is both {names[entry.address]} and {entry.name}, but has one reverse name; "
                "leave one of the hosts out of host_dns_rdns_hosts."
            )
        entries[_get_rdns_module(context, entry.host)].append({"address": entry.address, "rdns": entry.name})
    return [RdnsTask(module, module_entries) for module, module_entries in entries.items()]


def _get_rdns_module(context: RoleContext, host: str) -> str:
    variables, name = context.get_host_variables(host), "host_dns_rdns_provider"
    if variables.lookup(name):
        with add_error_context(host):
            return RDNS_MODULES[variables.get_choice(name, *RDNS_MODULES)]
    return RDNS_MODULES[context.get_choice(name, *RDNS_MODULES)]


def _check_rdns_result(spec: HostDnsSpec, check: WriteResult) -> None:
    if not check.msg:
        return
    host = next((entry.host for entry in spec.addresses if entry.address == check.error.get("resource")), None)
    raise TaskError(
        f"Reverse DNS{f' of {host}' if host else ''} cannot be set: {check.msg} For a host in another cloud, set its "
        "host_dns_rdns_provider or leave it out of host_dns_rdns_hosts; host_dns_rdns=false turns reverse DNS off.",
        check.error.get("status"),
        check.error.get("codes", ()),
        resource=check.error.get("resource"),
    )


def _get_host_owner(record: Record) -> HostOwner | None:
    """A switched record is no longer the host's, so that a routine run never undoes a switch."""
    return None if record.switched else parse_owner(record.owner)


def _list_orphans(
    context: RoleContext, inventory: Inventory, marked: Sequence[tuple[Record, HostOwner]]
) -> list[tuple[Record, HostOwner]]:
    """Return this inventory's records of hosts that it no longer has."""
    host_keys = {key for host in context.groups["all"] for key in list_host_keys(host)}
    orphans = [
        (record, owner)
        for record, owner in marked
        if owner.inventory_id in inventory.known_ids and owner.host_key not in host_keys
    ]
    if len(orphans) > (max_deletes := context.get_int("host_dns_max_deletes", 0, 1_000_000_000)):
        hosts = _format_hosts(sorted({owner.host_key for _record, owner in orphans}))
        raise TaskError(
            f"host_dns_prune would delete {len(orphans):,} records, of {hosts}, and host_dns_max_deletes is "
            f"{max_deletes}; check that the inventory is complete, then raise host_dns_max_deletes."
        )
    return orphans


def _plan_present(
    context: RoleContext,
    spec: HostDnsSpec,
    inventory: Inventory,
    records: Sequence[Record],
    pruned_keys: Collection[str],
) -> list[Json]:
    records_by_name, entries_by_name = defaultdict(list), defaultdict(list)
    for record in records:
        records_by_name[record.name].append(record)
    for entry in spec.addresses:
        if entry.is_published:
            entries_by_name[entry.name].append(entry)
    for task in spec.rdns_tasks:
        for rdns in task.entries:
            name = rdns["rdns"]
            check_not_proxied(name, rdns["address"], records_by_name[name], "leave the host out of host_dns_rdns_hosts")
    ttl = context.get_optional_int("host_dns_ttl", 1, 2**31 - 1)
    replace = context.get_bool("host_dns_replace")
    items = []
    for name, entries in entries_by_name.items():
        items += _plan_conflict_removal(name, [entry.address for entry in entries], records_by_name[name], replace)
        current = {record.value: record for record in records_by_name[name]}
        for entry in entries:
            item: Json = {"name": f"{name}.", "value": entry.address} | ({"ttl": ttl} if ttl else {})
            # Only a record that the role creates is marked, so only such a record is ever removed.
            if entry.address not in current:
                item |= {"owner": format_owner(inventory.id, entry.host), "switched": False}
            elif (owner := _get_host_owner(current[entry.address])) and (
                owner.host_key in pruned_keys or _needs_migration(owner, entry.host, inventory, spec.prune)
            ):
                item["owner"] = format_owner(inventory.id, entry.host)
            if "owner" in item or ttl not in (None, current[entry.address].ttl):
                items.append(item)
    return items


def _needs_migration(owner: HostOwner, host: str, inventory: Inventory, prune: bool) -> bool:
    """A derived id never replaces a foreign id: runs from two checkouts would rewrite every mark in turn."""
    if owner.host_key not in list_host_keys(host) or owner.inventory_id == inventory.id:
        return False
    return inventory.is_explicit or (prune and owner.inventory_id in (None, *inventory.known_ids))


def _plan_conflict_removal(
    name: str, addresses: Collection[str], records: Sequence[Record], replace: bool
) -> list[Json]:
    conflicting_records = [
        record
        for record in filter_records(records, "CNAME", *map(get_address_type, addresses))
        if record.value not in addresses and not _get_host_owner(record)
    ]
    if conflicting_records and not replace:
        raise TaskError(
            f"{name} already points to {format_name_list(list_values(conflicting_records))}, by a record that this "
            "role did not create; set host_dns_replace to repoint it, or give the host another host_dns_name."
        )
    return build_delete_items(conflicting_records)
