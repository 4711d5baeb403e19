"""What a provider can store, and how it writes."""

from __future__ import annotations

from dataclasses import dataclass

from .record_types import ADDRESS_TYPES

# RFC 2181, section 8.
MAX_TTL = 2**31 - 1


@dataclass(frozen=True)
class TtlRule:
    # For a new record that has neither a `ttl` nor another record to inherit from.
    default: int
    minimum: int = 0
    maximum: int = MAX_TTL
    # The value that lets the provider choose.
    automatic: int | None = None
    # If set, the only TTLs that the provider stores, in ascending order. Any other is rounded up.
    steps: tuple[int, ...] = ()
    # All values of a record set have one TTL.
    is_per_record_set: bool = False

    def is_allowed(self, ttl: int) -> bool:
        return ttl == self.automatic or (ttl in self.steps if self.steps else self.minimum <= ttl <= self.maximum)

    def round_ttl(self, ttl: int) -> int:
        if self.steps:
            return next((step for step in self.steps if step >= ttl), self.steps[-1])
        return min(max(ttl, self.minimum), self.maximum)


@dataclass(frozen=True)
class Capabilities:
    # The `provider` field of returned records: cloudflare, gce or linode.
    provider: str
    # The provider's name in messages.
    display_name: str
    types: frozenset[str]
    ttl: TtlRule
    # All edits of one name are one transaction.
    has_transactions: bool
    # The API rejects an update or a deletion unless the record still is as it was read.
    has_compare_and_swap: bool = False
    # The API creates a second record when an identical one exists.
    accepts_duplicates: bool = False
    # The AttributeCodec stores the marks. Otherwise companion TXT records do.
    stores_marks: bool = False
    # A CNAME may be at the apex, and may share its name with any type but A and AAAA.
    has_cname_flattening: bool = False

    def get_conflicting_types(self, record_type: str) -> frozenset[str]:
        """Return the other types that cannot share a name with `record_type` because one of the two is CNAME."""
        excluded_by_cname = ADDRESS_TYPES if self.has_cname_flattening else self.types - {"CNAME"}
        if record_type == "CNAME":
            return excluded_by_cname
        return frozenset({"CNAME"} if record_type in excluded_by_cname else ())
