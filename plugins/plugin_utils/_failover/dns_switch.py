"""Plans failover_switch by DNS: the site, its records, the repair after a concurrent switch, and the rollback."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

from ...module_utils._core.errors import TaskError
from ...module_utils._core.plan import Json
from .addresses import is_internal
from .dns_modules import (
    ADDRESS_TYPES,
    DnsName,
    Record,
    WriteResult,
    build_replace_item,
    filter_addresses,
    filter_records,
    list_values,
    parse_dns_name,
)
from .probes import LocalProbeError, parse_probe, select_healthy_site, wait_until_healthy
from .summary import build_summary, format_changes, format_name_list
from .variables import RoleContext

MAX_WRITES = 5
_ADDRESSES_VARIABLE = "failover_switch_host_addresses"


@dataclass(frozen=True)
class DnsSwitch:
    """The state of a switch, passed from task to task."""

    target: DnsName
    # The sorted addresses of each site.
    sites: dict[str, list[str]]
    selected_site: str
    # Differs from `selected_site` after a concurrent switch took the name.
    to: str
    previous_records: list[Record]
    has_moves: bool
    # Unlike ansible_check_mode, it also reflects the keyword check_mode.
    check_mode: bool
    # The items to write next. Empty when the switch has ended.
    records: list[Json] = field(default_factory=list)
    write_count: int = 0
    is_rolling_back: bool = False
    went_back: bool = False
    failure: str | None = None


def parse_switch_name(context: RoleContext) -> DnsName:
    return parse_dns_name(context, "failover_switch")


def plan_dns_switch(context: RoleContext, target: DnsName, candidates: list[str], records: list[Record]) -> DnsSwitch:
    if not records:
        module = target.zone.record_module.rpartition(".")[2]
        raise TaskError(
            f"{target.name} has no A, AAAA or CNAME record to switch; check the name, or create it with {module}."
        )
    sites = {}
    for host in context.get_hosts("failover_switch_hosts"):
        # A host that is not a candidate needs no address.
        with suppress(TaskError):
            sites[host] = sorted(context.get_host_addresses(host, _ADDRESSES_VARIABLE))
    site = _select_site(context, candidates, list_values(records))
    if not context.get_host_variables(site).get_raw(_ADDRESSES_VARIABLE) and is_internal(sites[site][0]):
        raise TaskError(
            f"The ansible_host of {site}, {sites[site][0]}, is an internal address; "
            f"set its {_ADDRESSES_VARIABLE} to the addresses that clients use."
        )
    switch = DnsSwitch(target, sites, site, site, records, list_values(records) != sites[site], context.check_mode)
    return _plan_write(switch, records) if switch.has_moves else switch


def verify_dns_switch(context: RoleContext, switch: DnsSwitch) -> DnsSwitch:
    """Probe the new site. A failure is returned, not raised, so that the role can roll back."""
    if switch.failure:
        return switch
    timeout = context.get_float("failover_switch_verify_timeout", 0, 3600)
    try:
        failure = wait_until_healthy(parse_probe(context), switch.sites[switch.to], timeout)
    except LocalProbeError:
        # The site was healthy when it was chosen, and the controller's own error says nothing about it.
        failure = None
    return replace(switch, failure=failure)


def reconcile_dns_switch(switch: DnsSwitch, write: WriteResult, records: list[Record]) -> DnsSwitch:
    """Compare the records after a write with the switch, and plan the next write, if any.

    Only Cloud DNS has compare-and-swap, so concurrent switches can leave addresses of two sites. Every switch reads
    after its last write, and all repair a mixed set toward the same site.
    """
    current, previous = list_values(records), list_values(switch.previous_records)
    switch = replace(switch, records=[])
    if switch.is_rolling_back:
        if current == previous:
            return replace(switch, went_back=True)
        reason = write.msg or f"{switch.target.name} now points to {format_name_list(current or ['nothing'])}."
        return replace(switch, failure=f"{switch.failure} The rollback failed too: {reason}")
    foreign_addresses = {*current} - {*previous, *switch.sites[switch.to]}
    other_sites = [site for site, addresses in switch.sites.items() if foreign_addresses & {*addresses}]
    # A site that failed verification is no candidate.
    candidates = other_sites if switch.failure else [switch.to, *other_sites]
    # Without transactions, a concurrent switch can also have deleted a mark.
    if all(record.switched for record in records):
        for site in candidates:
            if switch.sites[site] == current:
                return replace(switch, to=site, failure=None)
    failure = switch.failure or write.msg
    if failure and not other_sites:
        switch = replace(switch, failure=failure)
        # A rollback would delete what an unknown client wrote.
        return switch if foreign_addresses else _plan_rollback(switch, records)
    if switch.write_count >= MAX_WRITES:
        message = f"{switch.target.name} still differs after {MAX_WRITES} writes; stop its other writer."
        return replace(switch, failure=failure or message)
    site = min(candidates, key=lambda site: switch.sites[site])
    return _plan_write(replace(switch, to=site, failure=None), records)


def summarize_dns_switch(context: RoleContext, switch: DnsSwitch) -> Json:
    name, previous = switch.target.name, list_values(switch.previous_records)
    moves = [{"name": name, "from": previous}] if switch.has_moves else []
    stats = {"failover_switch_result": {"to": switch.to, "moves": moves, "went_back": switch.went_back}}
    if switch.failure:
        message = f"The switch to {switch.to} failed{' and was undone' * switch.went_back}: {switch.failure}"
        return build_summary([message], stats)
    changes = [f"move {name} from {format_name_list(previous)}"] if moves else []
    lines = [
        format_changes(changes, check_mode=context.check_mode),
        f"{name}: {switch.to} ({', '.join(switch.sites[switch.to])})",
    ]
    result = build_summary(lines, stats)
    if switch.selected_site != switch.to:
        result["warnings"] = [f"A concurrent switch pointed {name} to {switch.to}, not to {switch.selected_site}."]
    return result


def _select_site(context: RoleContext, candidates: Sequence[str], current: Sequence[str]) -> str:
    probe = parse_probe(context)
    if not (probe.is_configured or context.get_text("failover_switch_to")):
        raise TaskError("Set failover_switch_to, or set failover_switch_check_port or _check_url to choose by health.")
    sites = [(host, sorted(context.get_host_addresses(host, _ADDRESSES_VARIABLE))) for host in candidates]
    if context.get_bool("failover_switch_sticky"):
        # A site whose addresses have changed, or that an interrupted switch left incomplete, is still current.
        sites.sort(key=lambda site: (site[1] != current, {*site[1]}.isdisjoint(current)))
    return select_healthy_site(probe, dict(sites)) if probe.is_configured else candidates[0]


def _plan_write(switch: DnsSwitch, records: Sequence[Record]) -> DnsSwitch:
    items = []
    for record_type in ADDRESS_TYPES:
        if addresses := filter_addresses(switch.sites[switch.to], record_type):
            # The role that owned the name can still remove its records after a switch back.
            owner = (filter_records(switch.previous_records, record_type) or switch.previous_records)[0].owner
            marks = {"switched": True} | ({"owner": owner} if owner else {})
            items.append(build_replace_item(switch.target, addresses, records) | marks)
        else:
            items.append(_build_clear_item(switch, record_type))
    return replace(switch, records=items, write_count=switch.write_count + 1)


def _plan_rollback(switch: DnsSwitch, records: Sequence[Record]) -> DnsSwitch:
    if list_values(records) == list_values(switch.previous_records):
        return switch
    items = [
        {key: value for key, value in asdict(record).items() if value is not None}
        | {"name": f"{record.name}.", "exclusive": True}
        for record in switch.previous_records
    ]
    items += [
        _build_clear_item(switch, record_type)
        for record_type in ADDRESS_TYPES
        if not filter_records(switch.previous_records, record_type)
    ]
    return replace(switch, records=items, is_rolling_back=True)


def _build_clear_item(switch: DnsSwitch, record_type: str) -> Json:
    """Without a value, the item also deletes records that were created after the read."""
    return {"name": f"{switch.target.name}.", "type": record_type, "state": "absent"}
