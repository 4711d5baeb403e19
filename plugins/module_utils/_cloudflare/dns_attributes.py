"""Cloudflare's own record options: proxied, comment, tags and settings. The comment also stores the marks."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from .._core.errors import TaskError
from .._core.plan import Json
from .._dns.backend import AttributeCodec
from .._dns.model import DesiredValue, Record
from .._dns.ownership import MARK_PREFIX
from .._dns.record_types import ADDRESS_TYPES, HOST_TYPES
from .._dns.scalars import parse_boolean, parse_mapping, parse_optional_text
from .dns_zone import FREE, CloudflareZone

AUTOMATIC_TTL = 1
PROXIED_SETTINGS = frozenset({"ipv4_only", "ipv6_only"})
UNPROXIED_SETTINGS = frozenset({"flatten_cname"})

# A stored format. A comment is the optional SWITCHED_PREFIX, then either OWNER_PREFIX and the owner, or a user's text.
SWITCHED_PREFIX = f"{MARK_PREFIX}: switched."
OWNER_PREFIX = f"{MARK_PREFIX}: "

_TAG = re.compile(r"(?!cf-)[\w-]{1,32}(:.{1,100})?", re.ASCII)


class Attributes(NamedTuple):
    proxied: bool = False
    comment: str = ""
    tags: tuple[str, ...] = ()
    # The settings that are enabled.
    settings: frozenset[str] = frozenset()


DEFAULT_ATTRIBUTES = Attributes()


def normalize_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Tags are a set, their names are case-insensitive, and an empty value equals no value."""
    parts = (tag.partition(":") for tag in tags)
    return tuple(sorted({f"{name.lower()}:{value}" if value else name.lower() for name, _colon, value in parts}))


def filter_settings(settings: Mapping[str, bool], *, proxied: bool) -> frozenset[str]:
    """Return the enabled settings that Cloudflare does not ignore with this proxy status."""
    return frozenset(name for name in (PROXIED_SETTINGS if proxied else UNPROXIED_SETTINGS) if settings.get(name))


def parse_marks(comment: str) -> tuple[str, bool]:
    """Return the owner, and whether the record is switched."""
    text = comment.removeprefix(SWITCHED_PREFIX).strip()
    return text.removeprefix(OWNER_PREFIX) if text.startswith(OWNER_PREFIX) else "", comment.startswith(SWITCHED_PREFIX)


def _set_marks(comment: str, options: Json) -> str:
    """A user's comment is kept, so a record that has one cannot have an owner."""
    current = parse_marks(comment)
    owner, is_switched = options.get("owner", current[0]), options.get("switched", current[1])
    if (owner, is_switched) == current:
        return comment
    text = comment.removeprefix(SWITCHED_PREFIX).strip()
    if current[0] or not text:
        text = OWNER_PREFIX + owner if owner else ""
    return f"{SWITCHED_PREFIX} {text}"[: max(FREE.comment_length, len(text))].strip() if is_switched else text


def _parse_comment(value: object) -> str:
    comment = parse_optional_text("comment", value)
    if "\n" in comment or "\r" in comment:
        raise TaskError("comment has a line break, which Cloudflare rejects; write it on one line.")
    return comment


def _parse_tags(value: object) -> tuple[str, ...]:
    given = value if isinstance(value, list) else parse_optional_text("tags", value).split(",")
    tags = normalize_tags(filter(None, (parse_optional_text("A tag", tag) for tag in given)))
    for tag in tags:
        if not _TAG.fullmatch(tag):
            raise TaskError(
                f"{tag!r} is not a tag; write name:value, with a name of up to 32 letters, digits, _ or - "
                "that does not start with cf-, and a value of up to 100 characters."
            )
    return tags


def _parse_settings(value: object) -> dict[str, bool]:
    settings, known = parse_mapping("settings", value), sorted(PROXIED_SETTINGS | UNPROXIED_SETTINGS)
    for name in settings:
        if name not in known:
            raise TaskError(f"settings.{name} is not a setting; use only {', '.join(known)}.")
    return {name: parse_boolean(f"settings.{name}", flag) for name, flag in settings.items() if flag is not None}


def _has_setting(record_type: str, setting: str) -> bool:
    return record_type == "CNAME" or (record_type in ADDRESS_TYPES and setting in PROXIED_SETTINGS)


class CloudflareAttributeCodec(AttributeCodec):
    parsers: ClassVar[Mapping[str, Callable[[object], Any]]] = {
        "proxied": lambda value: parse_boolean("proxied", value),
        "comment": _parse_comment,
        "tags": _parse_tags,
        "settings": _parse_settings,
    }

    def list_inapplicable_options(self, record_type: str, options: Json) -> list[str]:
        inapplicable = ["proxied"] if record_type not in HOST_TYPES and options.get("proxied") else []
        for name, is_enabled in options.get("settings", {}).items():
            if is_enabled and not _has_setting(record_type, name):
                inapplicable.append(f"settings.{name}")
        return inapplicable

    def select_options(self, record_type: str, options: Json) -> Json:
        selected = {name: options[name] for name in self.parsers if name in options}
        if record_type not in HOST_TYPES:
            selected.pop("proxied", None)
        if settings := selected.pop("settings", None):
            selected["settings"] = {name: flag for name, flag in settings.items() if _has_setting(record_type, name)}
        return selected

    def inherit_attributes(self, template_records: Sequence[Record]) -> Attributes:
        return Attributes(proxied=any(record.attributes.proxied for record in template_records))

    def apply_options(self, zone: CloudflareZone, record: Record, desired: DesiredValue) -> Record:
        options, current = desired.attributes, record.attributes
        proxied = options.get("proxied", current.proxied)
        comment = options.get("comment", current.comment)
        if desired.is_imported and comment != current.comment:
            # A zone file's remark must not remove a mark.
            is_marked = any(parse_marks(current.comment))
            comment = current.comment if is_marked else comment[: zone.guaranteed_limits.comment_length].rstrip()
        has_marks = "owner" in options or "switched" in options
        if has_marks:
            comment = _set_marks(comment, options)
        settings = current.settings
        if settings or "settings" in options:
            settings = filter_settings(dict.fromkeys(settings, True) | options.get("settings", {}), proxied=proxied)
        attributes = (proxied, comment, options.get("tags", current.tags), settings)
        ttl = AUTOMATIC_TTL if proxied else record.ttl
        if attributes == current and ttl == record.ttl and not has_marks:
            return record
        owner, is_switched = parse_marks(comment)
        return record._replace(ttl=ttl, attributes=Attributes(*attributes), owner=owner, is_switched=is_switched)

    def format_attributes(self, record: Record) -> Json:
        proxied, comment, tags, settings = record.attributes
        enabled_settings = dict.fromkeys(sorted(settings), True) if settings else {}
        return {"proxied": proxied, "comment": comment, "tags": list(tags), "settings": enabled_settings}

    def format_change_attributes(self, record: Record) -> Json:
        proxied, comment, tags, settings = record.attributes
        optional = {"comment": comment, "tags": list(tags), "settings": sorted(settings)}
        fields = {"proxied": proxied} if record.type in HOST_TYPES else {}
        return fields | {name: value for name, value in optional.items() if value}
