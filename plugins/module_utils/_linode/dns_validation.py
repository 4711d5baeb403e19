"""Finds the records that Linode would reject, or would store with another meaning. No I/O."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._dns.backend import Violation
from .._dns.model import NamePlan, Record
from .._dns.names import is_within
from .._dns.rdata import Value
from .dns_codec import get_relative_name

MAX_PRIORITY = 255
MAX_RELATIVE_NAME_LENGTH = 100
CAA_TAGS = ("issue", "issuewild", "iodef")

_SRV_NAME = re.compile(r"_[^.]+\._[^.]+(\..+)?")
_LINODE_NAME_SERVER = re.compile(r"ns[1-5]\.linode\.com")


def is_null_mx(value: Value) -> bool:
    return value.type == "MX" and value.fields.get("target") == "."


def validate_value(value: Value) -> str | None:
    if isinstance(value.key, bytes):
        is_utf8 = value.key.decode(errors="ignore").encode() == value.key
        return None if is_utf8 else "has bytes that are not UTF-8 text, which Linode cannot store; remove them"
    if value.type == "CAA":
        return _validate_caa(value)
    if is_null_mx(value):
        return 'is a null MX with a priority; write it as "0 ."' if value.fields["priority"] else None
    if (priority := value.fields.get("priority", 0)) > MAX_PRIORITY:
        return f"has priority {priority}, and Linode allows at most {MAX_PRIORITY}; lower it"
    if (target := value.fields.get("target")) and "." not in target.strip("."):
        return f"has the target {target!r}, which Linode rejects or completes with the zone; give a full host name"
    return None


def iter_violations(zone_name: str, plan: NamePlan) -> Iterator[Violation]:
    name = get_relative_name(plan.name, zone_name)
    for edit in plan.edits:
        if edit.after and (reason := _validate_name(edit.after, name, zone_name)):
            yield Violation(edit.after, reason)
    mx_records = [record for record in plan.records if record.type == "MX"]
    is_mx_written = any(edit.after and edit.after.type == "MX" for edit in plan.edits)
    if is_mx_written and len(mx_records) > 1 and any(is_null_mx(record.value) for record in mx_records):
        yield Violation(mx_records[0], "cannot have a null MX and other values; set exclusive to replace them")


def _validate_caa(value: Value) -> str | None:
    if value.fields["flags"]:
        return f"has flags {value.fields['flags']}, and Linode stores only flags 0; clear them"
    if value.fields["tag"] not in CAA_TAGS:
        return f"has the tag {value.fields['tag']}, and Linode allows only {', '.join(CAA_TAGS)}; remove the record"
    if not value.fields["value"] or value.fields["value"].endswith("."):
        return 'has a value that is empty or ends in a dot, which Linode rejects; give a domain, a URL, or ";" for none'
    return None


def _validate_name(record: Record, name: str, zone_name: str) -> str | None:
    """`name` is relative to the zone."""
    if len(name) > MAX_RELATIVE_NAME_LENGTH:
        return f"has more than {MAX_RELATIVE_NAME_LENGTH} characters before the zone, Linode's limit; shorten the name"
    if is_within(name, zone_name):
        return "contains the zone's name twice, and Linode would remove one; correct the name"
    if record.type == "SRV" and not _SRV_NAME.fullmatch(name):
        return "needs a name that starts with _service._protocol; correct the name"
    if record.type == "NS" and name.startswith("*"):
        return "is a wildcard, which Linode does not allow for this type; name each subdomain"
    if record.type == "NS" and not name and _LINODE_NAME_SERVER.fullmatch(record.value.text):
        return f"{record.value.text} is implicit in every Linode zone; remove the record"
    if name and is_null_mx(record.value):
        return "is a null MX, which Linode allows only at the zone apex; remove the record"
    return None
