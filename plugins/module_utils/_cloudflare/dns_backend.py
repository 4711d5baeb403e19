"""The DNS engine's Cloudflare back end."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from .._core.errors import ApiError, TaskError
from .._core.names import to_unicode_name
from .._core.parallel import map_concurrently
from .._core.plan import Json, Plan, Request, Step
from .._dns.backend import Backend, Violation
from .._dns.batches import count_added_records, pack_groups
from .._dns.capabilities import Capabilities, TtlRule
from .._dns.messages import prefix_line
from .._dns.model import Edit, NamePlan, Record
from .._dns.names import is_within
from .._dns.rdata import Value
from .._dns.record_types import ADDRESS_TYPES, TYPES
from .._dns.validation import find_line
from .client import CloudflareClient
from .dns_attributes import AUTOMATIC_TTL, CloudflareAttributeCodec
from .dns_codec import format_batch, parse_record
from .dns_validation import iter_violations, validate_value_size
from .dns_zone import ENTERPRISE, CloudflareZone, parse_zone

ZONES_PER_PAGE = 50
RECORDS_PER_PAGE = 5000
# For more candidate names than this, one listing of all zones is cheaper.
MAX_ZONE_LOOKUPS = 8
# For more names than this, the URL would be too long, and the whole zone is listed.
MAX_FILTER_NAMES = 25


class CloudflareBackend(Backend[CloudflareZone]):
    client: CloudflareClient
    capabilities = Capabilities(
        provider="cloudflare",
        display_name="Cloudflare",
        types=frozenset(TYPES) - {"ALIAS", "IPSECKEY", "SPF"},
        ttl=TtlRule(default=AUTOMATIC_TTL, minimum=ENTERPRISE.min_ttl, maximum=86400, automatic=AUTOMATIC_TTL),
        has_transactions=True,
        stores_marks=True,
        has_cname_flattening=True,
    )
    attribute_codec = CloudflareAttributeCodec()
    zone_class = CloudflareZone

    def __init__(self, client: CloudflareClient, params: Json) -> None:
        super().__init__(client, params)
        self._account_id = _parse_id("account_id", params["account_id"])
        if zone_id := _parse_id("zone_id", params["zone_id"]):
            if self.default_zone_name is None:
                raise TaskError("zone_id needs the zone's name too; add zone.")
            self.pinned_zone = CloudflareZone(self.default_zone_name, zone_id)

    def find_zones(self, names: Collection[str]) -> list[CloudflareZone]:
        # Cloudflare has been seen to find an internationalized zone by only one of its two forms.
        variants = sorted({variant for name in names for variant in (name, to_unicode_name(name))})
        if len(variants) > MAX_ZONE_LOOKUPS:
            return self._list_zones(None)
        return [zone for zones in map_concurrently(self._list_zones, variants) for zone in zones]

    def format_zone_error(self, name: str, candidates: Sequence[CloudflareZone]) -> str:
        if candidates:
            return f"The credential has access to {len(candidates)} zones named {name}; set account_id or zone_id."
        return (
            f"The credential has access to no zone for {name}; check the name and account_id, "
            "or give zone and zone_id if the token cannot list zones."
        )

    def get_lookup_key(self) -> Hashable:
        return self._account_id, *self.client.get_auth_headers().values()

    def confirm_zone(self, zone: CloudflareZone) -> CloudflareZone:
        """Check that `zone_id` belongs to `zone`, and read its plan if the credential may."""
        return self.client.get_or_compute(("confirmed_zone", zone), lambda: self._fetch_zone(zone))

    def get_ttl_rule(self, zone: CloudflareZone) -> TtlRule:
        return replace(self.capabilities.ttl, minimum=zone.guaranteed_limits.min_ttl)

    def list_records(self, zone: CloudflareZone, names: Collection[str] | None) -> list[Record]:
        query: Json = {"per_page": RECORDS_PER_PAGE, "order": "name"}
        if names is not None and len(names) <= MAX_FILTER_NAMES:
            query |= {"name": sorted(names), "match": "any"}
        return _parse_records(zone, self.client.list_all("zones", zone.id, "dns_records", **query), names)

    def list_records_up_to(self, zone: CloudflareZone, max_count: int) -> list[Record] | None:
        page = self.client.get("zones", zone.id, "dns_records", per_page=min(max_count, RECORDS_PER_PAGE))
        if page["result_info"]["total_pages"] <= 1:
            return _parse_records(zone, page["result"])
        return self.list_records(zone, None) if page["result_info"]["total_count"] <= max_count else None

    def validate_value(self, value: Value) -> str | None:
        return validate_value_size(value)

    def validate_name(self, zone: CloudflareZone, plan: NamePlan) -> Iterator[Violation]:
        return iter_violations(zone, plan)

    def list_missing_prerequisites(self, zone: CloudflareZone, plan: NamePlan) -> Iterator[str]:
        adds_ds = any(edit.after and edit.after.type == "DS" for edit in plan.edits)
        if adds_ds and not any(record.type == "NS" for record in plan.records):
            yield f"{plan.name} has no NS records, which a DS record needs; add them first, or in the same task."

    def list_warnings(self, zone: CloudflareZone, plans: Sequence[NamePlan]) -> Iterator[str]:
        for plan in plans:
            if len({record.attributes.proxied for record in plan.records if record.type in ADDRESS_TYPES}) > 1:
                yield (
                    f"{plan.name} has proxied and unproxied addresses, so Cloudflare proxies them all; "
                    "give them the same value for proxied."
                )

    def check_record_quota(self, zone: CloudflareZone, added_count: int) -> str | None:
        """An account-wide quota is not reported by this route."""
        usage = self.client.get("zones", zone.id, "dns_records", "usage")["result"]
        total, quota = (usage.get("record_usage") or 0) + added_count, usage.get("record_quota")
        if not quota or total <= quota:
            return None
        return (
            f"Zone {zone.name} would hold {total:,} records, and its quota is {quota:,}; "
            "remove records from the zone, or move it to a larger plan."
        )

    def build_steps(self, zone: CloudflareZone, plans: Sequence[NamePlan]) -> list[Step]:
        """A batch is one transaction, so the edits of a name stay together unless they alone exceed its size."""
        size = zone.limits.batch_size
        groups = [group for plan in plans for group in _split_edits(plan, size)]
        packed = pack_groups(groups, lambda group: (len(group),), (size,))
        batches = [[edit for group in batch for edit in group] for batch in packed]
        # Batches that shrink the zone are sent first, so that a nearly full zone stays within its quota.
        return [self._build_step(zone, edits) for edits in sorted(batches, key=count_added_records)]

    def confirm_responses(self, plan: Plan, responses: Sequence[Any]) -> bool:
        planned_names = {record["name"] for record in plan.resources["records"]}
        names = {record["name"].lower() for response in responses for record in response["result"].get("posts") or ()}
        # In an empty zone whose details the token cannot read, this is the first evidence of a wrong zone_id.
        if unexpected_names := names - planned_names:
            raise TaskError(
                f"Cloudflare named a new record {min(unexpected_names)}; remove it, and correct zone or zone_id."
            )
        return True

    def _build_step(self, zone: CloudflareZone, edits: list[Edit]) -> Step:
        request = Request("POST", ("zones", zone.id, "dns_records", "batch"), format_batch(edits))
        changes = [self.build_change(zone, edit) for edit in sorted(edits, key=lambda edit: edit.record.name)]
        return Step(request, changes, sequence_key=zone.id)

    def _list_zones(self, name: str | None) -> list[CloudflareZone]:
        query = {"name": name, "account.id": self._account_id, "per_page": ZONES_PER_PAGE}
        return [
            parse_zone(zone)
            for zone in self.client.list_all("zones", **query)
            if zone["status"] != "deleted" and self._account_id in (None, zone["account"]["id"])
        ]

    def _fetch_zone(self, zone: CloudflareZone) -> CloudflareZone:
        try:
            found = parse_zone(self.client.get("zones", zone.id)["result"])
        except ApiError as error:
            if error.status not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                raise
            _parse_records(zone, self.client.get("zones", zone.id, "dns_records", per_page=5)["result"])
            return zone
        if found.name != zone.name:
            raise _build_zone_id_error(zone, found.name)
        return found


def _parse_records(zone: CloudflareZone, listed: Iterable[Json], names: Collection[str] | None = None) -> list[Record]:
    """Parse the records of `names`, or all. A record outside the zone means that zone_id is wrong."""
    records = []
    for record in listed:
        name = record["name"].lower()
        if not is_within(name, zone.name):
            raise _build_zone_id_error(zone, name)
        if names is None or name in names:
            records.append(parse_record(record))
    return records


def _build_zone_id_error(zone: CloudflareZone, found_name: str) -> TaskError:
    return TaskError(f"zone_id {zone.id} is the zone of {found_name}, not {zone.name}; correct zone or zone_id.")


def _split_edits(plan: NamePlan, size: int) -> list[list[Edit]]:
    """Return groups that are safe in any order. Separating a deletion from a creation would interrupt resolution."""
    edits = sorted(plan.edits, key=_get_batch_order)
    if len(edits) > size and any(not edit.after for edit in edits) and any(not edit.before for edit in edits):
        message = (
            f"{plan.name} needs {len(edits):,} changes that both delete and create records, and one transaction "
            f"holds {size:,}; make some of them in a separate task."
        )
        raise TaskError(prefix_line(find_line(plan), message))
    return [edits[start : start + size] for start in range(0, len(edits), size)]


def _get_batch_order(edit: Edit) -> tuple[int, bool]:
    """Deletes, patches, posts. A DS record is deleted before its NS records, and created after them."""
    is_ds = edit.record.type == "DS"
    return (0, not is_ds) if edit.after is None else (1 if edit.before else 2, is_ds)


def _parse_id(option: str, text: str | None) -> str | None:
    """A blank id, as from an optional survey field, is treated as omitted."""
    normalized = (text or "").strip().lower()
    if normalized and not re.fullmatch("[0-9a-f]{32}", normalized):
        raise TaskError(f"{option} {text!r} is not 32 hexadecimal digits; copy it from the zone's overview page.")
    return normalized or None
