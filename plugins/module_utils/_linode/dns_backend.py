"""The DNS engine's Linode back end. The API has no transactions: each value is one request."""

from __future__ import annotations

import zlib
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from .._core.errors import ApiError, TaskError
from .._core.plan import Json, Plan, Request, Step
from .._dns import txt
from .._dns.backend import Backend, Violation
from .._dns.batches import order_edits
from .._dns.capabilities import Capabilities, TtlRule
from .._dns.messages import format_list
from .._dns.model import Edit, NamePlan, Record, Zone
from .._dns.rdata import Value
from .client import LinodeClient
from .dns_codec import format_record, get_full_name, get_relative_name, parse_record, parse_record_value
from .dns_queries import RecordLister, list_domains
from .dns_validation import is_null_mx, iter_violations, validate_value
from .locks import acquire_locks
from .paths import DOMAINS

TTLS = (30, 120, 300, 3600, 7200, 14400, 28800, 57600, 86400, 172800, 345600, 604800, 1209600, 2419200)
# A record's TTL of 0 selects the zone's TTL, and a zone's TTL of 0 selects DEFAULT_ZONE_TTL.
AUTOMATIC_TTL, DEFAULT_ZONE_TTL = 0, 86400
MAX_RECORDS = 12_000
# Names are hashed to this many locks, which bounds the number of open files.
LOCK_COUNT = 64


@dataclass(frozen=True)
class LinodeZone(Zone):
    is_secondary: bool = False
    is_disabled: bool = False


class LinodeBackend(Backend[LinodeZone]):
    client: LinodeClient
    capabilities = Capabilities(
        provider="linode",
        display_name="Linode",
        types=frozenset({"A", "AAAA", "CAA", "CNAME", "MX", "NS", "PTR", "SRV", "TXT"}),
        ttl=TtlRule(default=AUTOMATIC_TTL, automatic=AUTOMATIC_TTL, steps=TTLS),
        has_transactions=False,
        accepts_duplicates=True,
    )
    zone_class = LinodeZone

    def __init__(self, client: LinodeClient, params: Json) -> None:
        super().__init__(client, params)
        self._listers: dict[str, RecordLister] = {}

    def lock(self, names: Collection[str]) -> AbstractContextManager[None]:
        lock_names = {f"dns-{zlib.crc32(name.encode()) % LOCK_COUNT}" for name in names}
        return acquire_locks(lock_names, self.client.lock_dir, self.client.deadline)

    def find_zones(self, names: Collection[str]) -> list[LinodeZone]:
        return [
            LinodeZone(
                name=item["domain"].lower(),
                id=str(item["id"]),
                automatic_ttl_seconds=item["ttl_sec"] or DEFAULT_ZONE_TTL,
                is_secondary=item["type"] == "slave",
                is_disabled=item["status"] == "disabled",
            )
            for item in list_domains(self.client, names)
        ]

    def format_zone_error(self, name: str, candidates: Sequence[LinodeZone]) -> str:
        return f"The token has access to no Linode domain for {name}; check the name, or create the domain first."

    def get_lookup_key(self) -> Hashable:
        return tuple(self.client.get_auth_headers().values())

    def list_records(self, zone: LinodeZone, names: Collection[str] | None) -> list[Record]:
        relative_names = None if names is None else {get_relative_name(name, zone.name) for name in names}
        return [
            parse_record(item, zone.name)
            for item in self._get_lister(zone).list_items(relative_names)
            if names is None or get_full_name(item, zone.name) in names
        ]

    def list_records_up_to(self, zone: LinodeZone, max_count: int) -> list[Record] | None:
        items = self._get_lister(zone).list_items_up_to(max_count)
        return None if items is None else [parse_record(item, zone.name) for item in items]

    def validate_value(self, value: Value) -> str | None:
        return validate_value(value)

    def validate_name(self, zone: LinodeZone, plan: NamePlan) -> Iterator[Violation]:
        if zone.is_secondary:
            yield Violation(plan.edits[0].record, "is in a secondary (slave) zone; change it on the primary server")
        yield from iter_violations(zone.name, plan)

    def list_warnings(self, zone: LinodeZone, plans: Sequence[NamePlan]) -> Iterator[str]:
        if zone.is_disabled:
            yield f"The domain {zone.name} is disabled, so Linode does not serve its records; set it to active."
        if names := [plan.name for plan in plans if any(map(_has_custom_string_boundaries, plan.edits))]:
            yield f"Linode joins the strings of a TXT value and splits it every 255 bytes: {format_list(names)}."

    def check_record_quota(self, zone: LinodeZone, added_count: int) -> str | None:
        if (total := self._get_lister(zone).count_records() + added_count) <= MAX_RECORDS:
            return None
        return f"Zone {zone.name} would hold {total:,} records, and Linode allows {MAX_RECORDS:,}; remove records."

    def build_steps(self, zone: LinodeZone, plans: Sequence[NamePlan]) -> list[Step]:
        steps = []
        for plan in plans:
            # Linode rejects a null MX while the name has other MX records.
            edits = sorted(order_edits(plan), key=lambda edit: bool(edit.after and is_null_mx(edit.after.value)))
            # Edits of one kind do not depend on each other, so they are sent concurrently.
            is_ordered = plan.companion or len({(bool(edit.before), bool(edit.after)) for edit in edits}) > 1
            for index, edit in enumerate(edits):
                sequence_key = plan.name if is_ordered else f"{plan.name} {index}"
                steps.append(Step(_build_request(zone, edit), [self.build_change(zone, edit)], sequence_key))
        return steps

    def write(self, step: Step) -> Any:
        try:
            return self.client.send(step.request)
        except ApiError as error:
            resource = _get_resource(step)
            raise TaskError(f"{resource}: {error}", resource=resource).with_fields_of(error) from error

    def confirm_responses(self, plan: Plan, responses: Sequence[Any]) -> bool:
        """Linode adjusts some input without an error, so compare each stored record with the request."""
        for step, response in zip(plan.steps, responses, strict=True):
            if step.request.body is None:
                continue
            sent, stored = _get_stored_fields(step.request.body), _get_stored_fields(response)
            if field := next((field for field in sent if sent[field] != stored[field]), None):
                raise TaskError(
                    f"{_get_resource(step)} was written, but Linode stored the {field} {stored[field]!r} instead of "
                    f"{sent[field]!r}; check the record, and give a {field} that Linode stores unchanged.",
                    resource=_get_resource(step),
                )
        return True

    def _get_lister(self, zone: LinodeZone) -> RecordLister:
        return self._listers.setdefault(zone.id, RecordLister(self.client, zone.id))


def _build_request(zone: LinodeZone, edit: Edit) -> Request:
    path = (*DOMAINS, zone.id, "records", *([edit.before.handle] if edit.before else []))
    if not edit.after:
        return Request("DELETE", path)
    # A repeated POST creates a duplicate, so after an unknown outcome the runner reads the records again.
    return Request(
        "PUT" if edit.before else "POST", path, format_record(edit.after, zone.name), idempotent=bool(edit.before)
    )


def _get_resource(step: Step) -> str:
    """Return the record's name and type."""
    return " ".join(step.changes[0].resource.split()[:2])


def _get_stored_fields(item: Json) -> Json:
    return {"name": item["name"].lower(), "value": parse_record_value(item).text, "ttl": item["ttl_sec"]}


def _has_custom_string_boundaries(edit: Edit) -> bool:
    value = edit.record.value
    return bool(edit.after) and isinstance(value.key, bytes) and value.fields["strings"] != txt.split_string(value.key)
