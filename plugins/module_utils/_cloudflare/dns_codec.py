"""Converts between Cloudflare's record objects and the DNS model."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from .._core.errors import TaskError
from .._core.plan import Json
from .._dns.model import Edit, Record
from .._dns.ownership import MARK_PREFIX
from .._dns.rdata import Value, build_unparsed_value, format_rdata, parse_api_value, parse_fields
from .._dns.record_types import TYPES
from .dns_attributes import (
    AUTOMATIC_TTL,
    DEFAULT_ATTRIBUTES,
    Attributes,
    filter_settings,
    normalize_tags,
    parse_marks,
)

# The value fields that the API takes at the top level instead of in `data`, with their names there.
_TOP_LEVEL_FIELDS = {
    "CNAME": {"target": "content"},
    "MX": {"priority": "priority", "target": "content"},
    "NS": {"target": "content"},
    "OPENPGPKEY": {"key": "content"},
    "PTR": {"target": "content"},
    "URI": {"priority": "priority"},
}
# Custom domains of Workers and R2, which Cloudflare may not mark as read-only.
_PRODUCT_VALUES = {("AAAA", "100::"), ("CNAME", "public.r2.dev")}
_READ_ONLY_REASON = "is managed by another Cloudflare product, such as Email Routing or Workers; change it there"


def parse_record(listed: Json) -> Record:
    name, value = listed["name"].lower(), _parse_value(listed)
    proxied, comment, tags = bool(listed.get("proxied")), listed.get("comment"), listed.get("tags")
    settings, meta = listed.get("settings"), listed.get("meta")
    if not (proxied or comment or tags or meta or (settings and any(settings.values()))):
        return Record(name, value, listed["ttl"], listed["id"], DEFAULT_ATTRIBUTES)
    comment = (comment or "").strip()
    return Record(
        name,
        value,
        AUTOMATIC_TTL if proxied else listed["ttl"],
        listed["id"],
        Attributes(proxied, comment, normalize_tags(tags or ()), filter_settings(settings or {}, proxied=proxied)),
        *parse_marks(comment),
        is_protected=comment.startswith(MARK_PREFIX) or (proxied and (value.type, value.key) in _PRODUCT_VALUES),
        read_only_reason=_READ_ONLY_REASON if meta and meta.get("read_only") else "",
    )


def format_value(value: Value) -> Json:
    """Return `content` or `data`, and for some types `priority`."""
    if not value.fields or value.type == "TXT":
        return {"content": format_rdata(value)}
    data = dict(value.fields)
    body = {api_name: data.pop(name) for name, api_name in _TOP_LEVEL_FIELDS.get(value.type, {}).items()}
    return body | {"data": data} if data else body


def format_batch(edits: Iterable[Edit]) -> Json:
    body: Json = {}
    for edit in edits:
        before, after = edit.before, edit.after
        if before and after:
            body.setdefault("patches", []).append({"id": before.handle, **_format_differences(before, after)})
        elif before:
            # Cloudflare ignores the name. Error messages use it.
            body.setdefault("deletes", []).append({"id": before.handle, "name": before.name})
        elif after:
            default = Record(after.name, after.value, AUTOMATIC_TTL, attributes=DEFAULT_ATTRIBUTES)
            post = {**format_value(after.value), "ttl": after.ttl, **_format_differences(default, after)}
            body.setdefault("posts", []).append(post)
    return body


def _parse_value(listed: Json) -> Value:
    record_type, content = listed["type"], listed.get("content") or ""
    if record_type in TYPES and listed.get("data"):
        data = {"priority": listed.get("priority"), **listed["data"]}
        with suppress(TaskError):
            return parse_fields(record_type, {field.name: data.get(field.name) for field in TYPES[record_type].fields})
        return build_unparsed_value(record_type, content)
    return parse_api_value(record_type, f"{listed.get('priority')} {content}" if record_type == "MX" else content)


def _format_differences(before: Record, after: Record) -> Json:
    """Return the name, the type, and the fields that differ."""
    fields: Json = {"name": after.name, "type": after.type}
    current, desired = before.attributes, after.attributes
    if before.value != after.value:
        fields |= format_value(after.value)
    # Cloudflare does not document which TTL a record has once its proxy is disabled.
    if (before.ttl, current.proxied) != (after.ttl, desired.proxied):
        fields["ttl"] = after.ttl
    if current.proxied != desired.proxied:
        fields["proxied"] = desired.proxied
    if current.comment != desired.comment:
        fields["comment"] = desired.comment
    if current.tags != desired.tags:
        fields["tags"] = list(desired.tags)
    if current.settings != desired.settings:
        fields["settings"] = {name: name in desired.settings for name in sorted(current.settings | desired.settings)}
    return fields
