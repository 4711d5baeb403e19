"""Reads records, and lets the items of a loop share one listing of a zone.

The shared listing is at most MAX_LISTING_AGE seconds old, belongs to one attempt of one task, and never answers for a
name that the task has written since. It is only taken once reads by name have cost about as much as it will.
"""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from .._core import cache
from .backend import Backend
from .model import Record, Zone, get_sort_key, group_by_name
from .names import MAX_NAME_LENGTH
from .ownership import get_companion_name

MAX_LISTING_AGE = 3.0
# Listing this many records takes about as long as one read by name.
RECORDS_PER_READ = 1000
# Larger zones take too long to list within MAX_LISTING_AGE.
MAX_SHARED_RECORDS = 16_000


@dataclass
class _SharedListing:
    by_name: dict[str, list[Record]] = field(default_factory=dict)
    expires_at: float = float("-inf")
    written_names: set[str] = field(default_factory=set)
    reads_by_name: int = 0
    # The estimated cost of listing the zone, in reads by name.
    listing_cost: int = 1

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() < self.expires_at


def read_records(backend: Backend[Any], zone: Zone, names: Collection[str] | None) -> list[Record]:
    """Fetch the records of `names` and their companions, or of the whole zone, sorted."""
    if names is None:
        return sorted(backend.list_records(zone, None), key=get_sort_key)
    selected = _add_companion_names(backend, names)
    # An API may ignore a filter, and a back end may list the whole zone instead.
    return sorted(
        (record for record in backend.list_records(zone, selected) if record.name in selected), key=get_sort_key
    )


def read_shared_records(backend: Backend[Any], zone: Zone, names: Collection[str] | None) -> list[Record] | None:
    """Like `read_records`, but from the loop's shared listing. Return None if the caller must read by name."""
    if names is None or cache.loop_id is None:
        return None
    listings: dict[object, _SharedListing] = backend.client.get_or_compute(("dns_listings", cache.loop_id), dict)
    if zone not in listings:
        listings[zone] = _SharedListing()
        _get_all_listings().append(listings[zone])
    listing = listings[zone]
    selected = _add_companion_names(backend, names)
    # Refreshing would not help a loop that writes the same names in every item.
    is_written = not listing.written_names.isdisjoint(selected)
    if not listing.is_fresh and not is_written:
        _refresh_listing(backend, zone, listing)
    if listing.is_fresh and not is_written:
        return sorted((record for name in selected for record in listing.by_name.get(name, ())), key=get_sort_key)
    listing.reads_by_name += 1
    return None


def invalidate_names(names: Iterable[str]) -> None:
    """Call before a write. It covers all credentials, because the items of a loop may use several for one zone."""
    if cache.loop_id is not None:
        written_names = set(names)
        for listing in _get_all_listings():
            listing.written_names |= written_names


def _get_all_listings() -> list[_SharedListing]:
    return cache.get_or_compute(("dns_listings", cache.loop_id), list)


def _refresh_listing(backend: Backend[Any], zone: Zone, listing: _SharedListing) -> None:
    max_count = listing.listing_cost * RECORDS_PER_READ
    if listing.reads_by_name < listing.listing_cost or max_count > MAX_SHARED_RECORDS:
        return
    expires_at = time.monotonic() + MAX_LISTING_AGE
    records = backend.list_records_up_to(zone, max_count)
    if records is None:
        listing.listing_cost *= 4
        return
    listing.by_name, listing.expires_at = group_by_name(records), expires_at
    listing.written_names.clear()
    listing.reads_by_name = 0


def _add_companion_names(backend: Backend[Any], names: Collection[str]) -> set[str]:
    if backend.capabilities.stores_marks:
        return set(names)
    return {*names, *(name for name in map(get_companion_name, names) if len(name) <= MAX_NAME_LENGTH)}
