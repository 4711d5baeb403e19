"""Cloudflare's own rules for records. No I/O."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from .._dns.backend import Violation
from .._dns.model import NamePlan, Record
from .._dns.rdata import Value
from .._dns.record_types import HOST_TYPES
from .dns_attributes import AUTOMATIC_TTL
from .dns_codec import format_value
from .dns_zone import CloudflareZone, PlanLimits

with suppress(ImportError):
    import netaddr

MAX_NAME_SERVERS = 10
MAX_RECORD_BYTES = 4096
MAX_RECORD_SET_CHARACTERS = 8192

_UNPROXIABLE_NETWORKS = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")
_UNPROXIABLE_TARGETS = re.compile(
    r"dkim[23]\.mcsv\.net|zmverify\.zoho\.com|dkim\.infusionmail\.com|(.+\.)?dkim\.amazonses\.com"
    r"|.+\.(onmicrosoft\.com|dkim\.intercom\.io|acm-validations\.aws)"
)


def validate_value_size(value: Value) -> str | None:
    # The wire size of other types is not known here, but is at least a fifth of the length of their text.
    size = len(value.key) + len(value.fields["strings"]) if value.type == "TXT" else len(value.text) // 5
    return f"exceeds Cloudflare's limit of {MAX_RECORD_BYTES:,} bytes; shorten it" if size > MAX_RECORD_BYTES else None


def iter_violations(zone: CloudflareZone, plan: NamePlan) -> Iterator[Violation]:
    written = [edit.after for edit in plan.edits if edit.after]
    for record in written:
        yield from (Violation(record, reason) for reason in _validate_record(zone.limits, record))
    if len(plan.records) > 1:
        for record in {record.type: record for record in reversed(written)}.values():
            yield from (Violation(record, reason) for reason in _validate_coexistence(zone, record, plan.records))
    types = {record.type for record in plan.records}
    if "DS" in types and "NS" not in types:
        reason = "would be deleted while the name has a DS record; remove the DS record too"
        yield from (Violation(edit.record, reason) for edit in plan.edits if edit.record.type == "NS")


def _validate_record(limits: PlanLimits, record: Record) -> Iterator[str]:
    proxied, comment, tags, settings = record.attributes
    if proxied and _is_unproxiable(record):
        yield f"would be proxied, which Cloudflare rejects for {record.value.text}; set proxied to false"
    if AUTOMATIC_TTL < record.ttl < limits.min_ttl:
        yield f"has ttl {record.ttl}, below the {limits.min_ttl} that the zone's plan allows; raise it"
    if len(comment) > limits.comment_length:
        yield f"has a comment above the {limits.comment_length} characters that the zone's plan allows; shorten it"
    if len(tags) > limits.tag_count:
        yield f"has more tags than the {limits.tag_count} that the zone's plan allows; remove some"
    if settings and not limits.has_settings:
        yield f"has settings.{min(settings)}, which the zone's Free plan lacks; omit it"


def _is_unproxiable(record: Record) -> bool:
    if record.type == "A":
        return bool(netaddr.all_matching_cidrs(record.value.text, _UNPROXIABLE_NETWORKS))
    return bool(_UNPROXIABLE_TARGETS.fullmatch(record.value.text))


def _validate_coexistence(zone: CloudflareZone, record: Record, records: list[Record]) -> Iterator[str]:
    other_types = {other.type for other in records} - {record.type}
    record_set = [other for other in records if other.type == record.type]
    if record.type in HOST_TYPES and any(other.read_only_reason and other.type in HOST_TYPES for other in records):
        yield "cannot share the name with a record of Workers or R2; remove the custom domain there first"
    conflicting_types = other_types - {"DS"} if record.type == "NS" else other_types & {"NS"}
    if record.name != zone.name and record.type != "DS" and conflicting_types:
        yield f"cannot share the name with {min(conflicting_types)} records; remove one of the two"
    if record.type == "NS" and len(record_set) > MAX_NAME_SERVERS:
        yield f"would have {len(record_set)} values; give at most {MAX_NAME_SERVERS}"
    if sum(len(format_value(other.value).get("content", "")) for other in record_set) > MAX_RECORD_SET_CHARACTERS:
        yield f"would exceed Cloudflare's limit of {MAX_RECORD_SET_CHARACTERS:,} characters in total; remove values"
