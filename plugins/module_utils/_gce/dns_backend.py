"""The DNS engine's Cloud DNS back end."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from http import HTTPStatus
from typing import Any

from .._core.errors import ApiError, TaskError
from .._core.parallel import MAX_PARALLEL, map_concurrently
from .._core.plan import Json, Plan, Request, Step
from .._dns.backend import Backend, Violation
from .._dns.batches import pack_groups
from .._dns.capabilities import Capabilities, TtlRule
from .._dns.model import NamePlan, Record
from .._dns.rdata import Value, format_rdata
from .._dns.record_types import TEXT_TYPES, TYPES
from .dns_client import CloudDnsClient
from .dns_codec import (
    ChangeSet,
    CloudDnsZone,
    build_change_set,
    has_own_records,
    merge_change_sets,
    parse_owner_name,
    parse_record_set,
    parse_zone,
)
from .resource_paths import parse_project

BACKEND_OPTIONS = {"managed_zone": {"type": "str"}, "visibility": {"type": "str", "choices": ["public", "private"]}}

PAGE_SIZE = 1000
# For more candidate names than this, one listing of all zones is cheaper.
MAX_ZONE_LOOKUPS = 8
# The default quotas of one change.
MAX_CHANGE_RECORD_SETS = 1000
MAX_CHANGE_BYTES = 100_000
MAX_TXT_LENGTH = 1000

# A name, a numeric id, or a resource path.
_MANAGED_ZONE = re.compile(r"(?:(?:.*/)?projects/([^/]+)/managedzones/)?([a-z0-9][-a-z0-9]{0,62})")


class CloudDnsBackend(Backend[CloudDnsZone]):
    client: CloudDnsClient
    capabilities = Capabilities(
        provider="gce",
        display_name="Cloud DNS",
        types=frozenset(TYPES) - {"CERT", "LOC", "OPENPGPKEY", "SMIMEA", "URI"},
        ttl=TtlRule(default=300, is_per_record_set=True),
        has_transactions=True,
        has_compare_and_swap=True,
    )
    zone_class = CloudDnsZone

    def __init__(self, client: CloudDnsClient, params: Json) -> None:
        super().__init__(client, params)
        project, managed_zone = _parse_managed_zone(params["managed_zone"])
        self._project = parse_project(project or client.project)
        self._zones_path = ("projects", self._project, "managedZones")
        self._visibility = params["visibility"]
        self._pending_changes: list[tuple[tuple[str | int, ...], str]] = []
        self._warnings: list[str] = []
        if managed_zone:
            if self.default_zone_name is None or self._visibility:
                self.pinned_zone = self._fetch_zone(managed_zone, self.default_zone_name)
            else:
                scope = f"{self._project}/{managed_zone}"
                self.pinned_zone = CloudDnsZone(self.default_zone_name, managed_zone, scope)
            self.default_zone_name = self.pinned_zone.name

    def find_zones(self, names: Collection[str]) -> list[CloudDnsZone]:
        queries = [{}] if len(names) > MAX_ZONE_LOOKUPS else [{"dnsName": f"{name}."} for name in sorted(names)]
        listings = map_concurrently(lambda query: list(self.client.iter_pages(*self._zones_path, **query)), queries)
        listed = [fields for pages in listings for page in pages for fields in page.get("managedZones") or ()]
        zones = [parse_zone(self._project, fields) for fields in listed if has_own_records(fields)]
        return [zone for zone in zones if self._visibility in (None, zone.visibility)]

    def format_zone_error(self, name: str, candidates: Sequence[CloudDnsZone]) -> str:
        if not candidates:
            kind = f"{self._visibility} zone" if self._visibility else "zone"
            return f"Project {self._project} has no {kind} for {name}; check the name and the project."
        zones = ", ".join(f"{zone.id} ({zone.visibility})" for zone in candidates)
        is_visibility_unique = len({zone.visibility for zone in candidates}) == len(candidates)
        options = "visibility or managed_zone" if is_visibility_unique else "managed_zone"
        return f"Project {self._project} has {len(candidates)} zones named {name}: {zones}; set {options}."

    def get_lookup_key(self) -> Hashable:
        return self._project, self._visibility

    def confirm_zone(self, zone: CloudDnsZone) -> CloudDnsZone:
        try:
            return self._fetch_zone(zone.id, zone.name)
        except ApiError as error:
            # The API also rejects a record outside the zone.
            if error.status != HTTPStatus.FORBIDDEN:
                raise
            return zone

    def list_records(self, zone: CloudDnsZone, names: Collection[str] | None) -> list[Record]:
        if names is None:
            return self._parse_records(zone, self._iter_record_sets(zone))
        # A request filters by one name, and pages are sequential, so a page costs as much as MAX_PARALLEL names.
        if len(names) > MAX_PARALLEL:
            records = self.list_records_up_to(zone, len(names) * PAGE_SIZE // MAX_PARALLEL)
            if records is not None:
                return records
        listings = map_concurrently(lambda name: list(self._iter_record_sets(zone, name=f"{name}.")), sorted(names))
        return self._parse_records(zone, (record_set for listing in listings for record_set in listing))

    def list_records_up_to(self, zone: CloudDnsZone, max_count: int) -> list[Record] | None:
        record_sets: list[Json] = []
        for page in self._iter_pages(zone):
            record_sets += page.get("rrsets") or ()
            if page.get("nextPageToken") and len(record_sets) >= max_count:
                return None
        return self._parse_records(zone, record_sets)

    def validate_value(self, value: Value) -> str | None:
        if value.type in TEXT_TYPES and (length := len(format_rdata(value))) > MAX_TXT_LENGTH:
            return f"has {length:,} characters with its quotes, and Cloud DNS allows {MAX_TXT_LENGTH:,}; shorten it"
        return None

    def validate_name(self, zone: CloudDnsZone, plan: NamePlan) -> Iterator[Violation]:
        written = [edit.after for edit in plan.edits if edit.after]
        for record in written:
            if reason := _validate_placement(zone, record):
                yield Violation(record, reason)
        if written and (size := build_change_set(plan).rdata_size) > MAX_CHANGE_BYTES:
            yield Violation(
                written[0],
                f"needs a change of {size:,} bytes of old and new values, and Cloud DNS allows {MAX_CHANGE_BYTES:,}; "
                "use fewer values for this name",
            )

    def list_warnings(self, zone: CloudDnsZone, plans: Sequence[NamePlan]) -> list[str]:
        return self._warnings

    def build_steps(self, zone: CloudDnsZone, plans: Sequence[NamePlan]) -> list[Step]:
        """Each change is one transaction, so the record sets of a name and its companion stay together."""
        batches = pack_groups(
            map(build_change_set, plans),
            lambda change_set: (len(change_set.additions), len(change_set.deletions), change_set.rdata_size),
            (MAX_CHANGE_RECORD_SETS, MAX_CHANGE_RECORD_SETS, MAX_CHANGE_BYTES - 1),
        )
        # Changes that shrink the zone are sent first, so that a nearly full zone stays within its quota.
        change_sets = sorted(
            map(merge_change_sets, batches), key=lambda item: len(item.additions) - len(item.deletions)
        )
        return [self._build_step(zone, change_set) for change_set in change_sets]

    def write(self, step: Step) -> Json:
        change = self.client.send(step.request)
        if change["status"] != "done":
            self._pending_changes.append((step.request.path, change["id"]))
        return change

    def confirm_responses(self, plan: Plan, responses: Sequence[Any]) -> bool:
        """Wait for all changes at once. An accepted change cannot fail, so an error here is only a warning."""

        def wait_for_change(change: tuple[tuple[str | int, ...], str]) -> None:
            path, change_id = change
            try:
                self.client.wait_for_change(path, change_id)
            except TaskError as error:
                self._warnings.append(
                    f"Change {change_id} to zone {path[-2]} was accepted, but may be pending: {error}"
                )

        pending, self._pending_changes = self._pending_changes, []
        map_concurrently(wait_for_change, pending)
        return not self._warnings

    def _build_step(self, zone: CloudDnsZone, change_set: ChangeSet) -> Step:
        body = {"additions": change_set.additions, "deletions": change_set.deletions}
        changes = [
            self.build_change(zone, edit) for edit in sorted(change_set.edits, key=lambda edit: edit.record.name)
        ]
        return Step(Request("POST", (*self._zones_path, zone.id, "changes"), body), changes, sequence_key=zone.id)

    def _fetch_zone(self, managed_zone: str, expected_name: str | None) -> CloudDnsZone:
        path = (*self._zones_path, managed_zone)
        fields = self.client.get_or_compute(path, lambda: self.client.get(*path))
        zone = parse_zone(self._project, fields)
        if expected_name not in (None, zone.name):
            raise _build_wrong_zone_error(managed_zone, zone.name, expected_name)
        if self._visibility not in (None, zone.visibility):
            raise TaskError(
                f"managed_zone {zone.id} is {zone.visibility}, not {self._visibility}; correct one of them."
            )
        if not has_own_records(fields):
            raise TaskError(f"managed_zone {zone.id} answers from another source and has no records; use another zone.")
        return zone

    def _iter_pages(self, zone: CloudDnsZone, **query: str) -> Iterator[Json]:
        return self.client.iter_pages(*self._zones_path, zone.id, "rrsets", maxResults=PAGE_SIZE, **query)

    def _iter_record_sets(self, zone: CloudDnsZone, **query: str) -> Iterator[Json]:
        return (record_set for page in self._iter_pages(zone, **query) for record_set in page.get("rrsets") or ())

    def _parse_records(self, zone: CloudDnsZone, record_sets: Iterable[Json]) -> list[Record]:
        # Pages are not a snapshot, so a record set can appear twice.
        unique = {(record_set["name"], record_set["type"]): record_set for record_set in record_sets}
        for name, record_type in unique:
            if record_type == "SOA" and parse_owner_name(name) != zone.name:
                raise _build_wrong_zone_error(zone.id, parse_owner_name(name), zone.name)
        return [record for record_set in unique.values() for record in parse_record_set(zone, record_set)]


def _parse_managed_zone(text: str | None) -> tuple[str | None, str | None]:
    """Return the project, if `text` is a resource path, and the managed zone's name."""
    if text is None:
        return None, None
    if not (match := _MANAGED_ZONE.fullmatch(text.strip().lower())):
        raise TaskError(f"{text!r} is not a managed zone's name; give one like example-com, or a DNS name as zone.")
    return match[1], match[2]


def _build_wrong_zone_error(managed_zone: str, name: str, expected_name: str | None) -> TaskError:
    return TaskError(f"managed_zone {managed_zone} is the zone {name}, not {expected_name}; correct one of them.")


def _validate_placement(zone: CloudDnsZone, record: Record) -> str | None:
    is_apex = record.name == zone.name
    if record.type == "NS" and is_apex:
        return "is at the zone apex, whose name servers Cloud DNS assigns; remove the record"
    if record.type == "NS" and record.name.startswith("*."):
        return "is a wildcard, which Cloud DNS does not allow for NS; name the subdomain"
    if record.type in ("ALIAS", "DNSKEY", "DS", "NS") and zone.visibility == "private":
        return f"cannot be in the private zone {zone.id}; remove the record"
    if record.type == "ALIAS" and not is_apex:
        return "is below the zone apex; use a CNAME"
    if record.type == "ALIAS" and zone.dnssec_state in ("on", "transfer"):
        return "cannot be in a zone with DNSSEC; use A and AAAA records"
    if record.type == "DNSKEY" and zone.dnssec_state in ("on", "off"):
        return "needs a zone in the DNSSEC state transfer; change the state, or remove the record"
    return None
