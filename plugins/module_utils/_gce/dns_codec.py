"""Converts between Cloud DNS's resources and the DNS engine's model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from .._core.plan import Json
from .._dns.batches import RecordSetEdit, list_record_set_edits
from .._dns.model import Edit, NamePlan, Record, Zone
from .._dns.rdata import build_unparsed_value, format_rdata, parse_api_value

# Zones with one of these fields answer from another source, and have no record sets of their own.
_DELEGATING_FIELDS = ("forwardingConfig", "peeringConfig", "serviceDirectoryConfig", "reverseLookupConfig")


@dataclass(frozen=True)
class CloudDnsZone(Zone):
    """Its `id` is the managed zone's name."""

    # Empty if the credential may not read the managed zone.
    visibility: str = ""
    dnssec_state: str = ""


@dataclass
class ChangeSet:
    """The content of one atomic change. Cloud DNS updates a record set by deleting it and adding it again."""

    additions: list[Json] = field(default_factory=list)
    deletions: list[Json] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)

    @property
    def rdata_size(self) -> int:
        return sum(
            len(text.encode()) for record_set in self.additions + self.deletions for text in record_set["rrdatas"]
        )


def has_own_records(fields: Json) -> bool:
    return not any(name in fields for name in _DELEGATING_FIELDS)


def parse_zone(project: str, fields: Json) -> CloudDnsZone:
    return CloudDnsZone(
        parse_owner_name(fields["dnsName"]),
        fields["name"],
        scope=f"{project}/{fields['name']}",
        visibility=fields.get("visibility") or "public",
        dnssec_state=(fields.get("dnssecConfig") or {}).get("state") or "off",
    )


def parse_owner_name(text: str) -> str:
    return text.lower().removesuffix(".")


def parse_record_set(zone: CloudDnsZone, record_set: Json) -> list[Record]:
    """Omits the SOA and the apex NS. Each record's handle is the record set as listed."""
    name, record_type, ttl = parse_owner_name(record_set["name"]), record_set["type"], record_set.get("ttl") or 0
    if record_type == "SOA" or (record_type == "NS" and name == zone.name):
        return []
    if not record_set.get("rrdatas"):
        value = build_unparsed_value(record_type, "(routing policy)")
        reason = "cannot be changed by this module; change or delete it in Cloud DNS"
        return [Record(name, value, ttl, record_set, read_only_reason=reason, is_opaque=True)]
    return [Record(name, parse_api_value(record_type, text), ttl, record_set) for text in record_set["rrdatas"]]


def build_change_set(plan: NamePlan) -> ChangeSet:
    record_sets = list_record_set_edits(plan)
    return ChangeSet(
        [_format_addition(record_set) for record_set in record_sets if record_set.after],
        # The deletion is the compare-and-swap, so it must be exactly what the API listed.
        [record_set.before[0].handle for record_set in record_sets if record_set.before],
        [edit for record_set in record_sets for edit in record_set.edits],
    )


def merge_change_sets(change_sets: Iterable[ChangeSet]) -> ChangeSet:
    merged = ChangeSet()
    for change_set in change_sets:
        merged.additions += change_set.additions
        merged.deletions += change_set.deletions
        merged.edits += change_set.edits
    return merged


def _format_addition(record_set: RecordSetEdit) -> Json:
    listed_texts = record_set.before[0].handle["rrdatas"] if record_set.before else ()
    # A retained value keeps its stored notation.
    retained = {parse_api_value(record_set.type, text).text: text for text in listed_texts}
    return {
        "name": f"{record_set.name}.",
        "type": record_set.type,
        "ttl": record_set.after[0].ttl,
        "rrdatas": [retained.get(record.value.text) or format_rdata(record.value) for record in record_set.after],
    }
