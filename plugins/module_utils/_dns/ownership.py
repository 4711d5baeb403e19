"""Marks: which role owns a record, and whether a switch-over set its value.

A provider without a field for them gets one companion TXT value for each marked record, under a prefixed name:

    _cloudnet.www.example.com TXT "cloudnet.failover format=1 type=A value=192.0.2.1 switched=false owner=failover_ip"

Tasks never see companions as records. A companion whose record does not exist has no effect, and is deleted by the next
task that specifies the name.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote

from .._core.errors import TaskError
from .capabilities import Capabilities
from .model import NamePlan, Record
from .rdata import Value, parse_value
from .scalars import parse_optional_text

MARK_PREFIX = "cloudnet.failover"
# What fits in a comment on every Cloudflare plan. The same limit everywhere keeps marks portable.
MAX_OWNER_LENGTH = 81
COMPANION_FORMAT = 1
COMPANION_TTL = 300

_LABEL, _WILDCARD_LABEL = "_cloudnet.", "_cloudnet-wildcard."
_FORMAT_FIELD = re.compile(rf"{re.escape(MARK_PREFIX)} format=(\d{{1,9}}) ")
_COMPANION = re.compile(_FORMAT_FIELD.pattern + r"type=(\w+) value=(\S+) switched=(true|false) owner=(\S*)")
_PLAIN_VALUE = re.compile(r"[\w.:-]{1,64}", re.ASCII)


class _Mark(NamedTuple):
    # The marked record's type, and its value or a digest of it.
    target: tuple[str, str]
    owner: str
    is_switched: bool


def parse_owner(value: object) -> str:
    if not (owner := parse_optional_text("owner", value)).isprintable():
        raise TaskError("owner has a line break or another control character; remove it.")
    return owner[:MAX_OWNER_LENGTH].strip()


def is_companion_name(name: str) -> bool:
    return name.startswith((_LABEL, _WILDCARD_LABEL))


def get_companion_name(name: str) -> str:
    return _WILDCARD_LABEL + name.removeprefix("*.") if name.startswith("*.") else _LABEL + name


def separate_companions(
    records: Iterable[Record], capabilities: Capabilities
) -> tuple[list[Record], dict[str, list[Record]]]:
    """Return the other records with their marks, and the companions by the name that they mark."""
    if capabilities.stores_marks:
        return list(records), {}
    others = []
    companions: dict[str, list[Record]] = {}
    for record in records:
        if is_companion_name(record.name) and record.type == "TXT":
            companions.setdefault(_get_marked_name(record.name), []).append(record)
        else:
            others.append(record)
    marks = {
        (name, mark.target): mark
        for name, name_companions in companions.items()
        # Sorted, so that of two marks for one record a switched one wins.
        for mark in sorted(filter(None, map(_parse_mark, name_companions)), key=lambda mark: mark.is_switched)
    }
    for index, record in enumerate(others):
        if record.name in companions and (mark := marks.get((record.name, _get_target(record.value)))):
            others[index] = record._replace(owner=mark.owner, is_switched=mark.is_switched)
    return others, companions


def plan_companion(plan: NamePlan, companions: list[Record]) -> None:
    """Replace the changes of marks in `plan` with edits of the name's `companions`."""
    marks = {
        (target := _get_target(record.value)): _Mark(target, record.owner, record.is_switched)
        for record in plan.records
        if record.owner or record.is_switched
    }
    if not (marks or companions):
        return
    plan.edits = [edit for edit in plan.edits if _remove_marks(edit.before) != _remove_marks(edit.after)]
    companion_plan = NamePlan(get_companion_name(plan.name), companions)
    for record in companions:
        current = _parse_mark(record)
        desired = marks.pop(current.target, None) if current else None
        if current == desired:
            companion_plan.add(record, record)
        else:
            # A value is never reused for another target, whose record may be written earlier or later.
            companion_plan.add(record, record._replace(value=_format_mark(desired)) if desired else None)
    ttl = companions[0].ttl if companions else COMPANION_TTL
    for mark in marks.values():
        companion_plan.add(None, Record(companion_plan.name, _format_mark(mark), ttl))
    plan.companion = companion_plan if companion_plan.edits else None


def _get_marked_name(companion_name: str) -> str:
    if companion_name.startswith(_WILDCARD_LABEL):
        return "*." + companion_name.removeprefix(_WILDCARD_LABEL)
    return companion_name.removeprefix(_LABEL)


def _get_target(value: Value) -> tuple[str, str]:
    if isinstance(value.key, str) and _PLAIN_VALUE.fullmatch(value.key):
        return value.type, value.key
    key = value.key.encode() if isinstance(value.key, str) else value.key
    return value.type, f"sha256/{hashlib.sha256(key).hexdigest()[:32]}"


def _parse_mark(companion: Record) -> _Mark | None:
    key = companion.value.key
    text = key.decode(errors="replace") if isinstance(key, bytes) else key
    if (version := _FORMAT_FIELD.match(text)) and int(version[1]) > COMPANION_FORMAT:
        raise TaskError(
            f"{companion.name} TXT has mark format {version[1]}, and this release reads format {COMPANION_FORMAT}; "
            "upgrade cloudnet.failover."
        )
    match = _COMPANION.fullmatch(text)
    return _Mark((match[2], match[3]), unquote(match[5]), match[4] == "true") if match else None


def _format_mark(mark: _Mark) -> Value:
    record_type, value = mark.target
    return parse_value(
        "TXT",
        f"{MARK_PREFIX} format={COMPANION_FORMAT} type={record_type} value={value} "
        f"switched={str(mark.is_switched).lower()} owner={quote(mark.owner)}",
    )


def _remove_marks(record: Record | None) -> Record | None:
    return record._replace(owner="", is_switched=False) if record else None
