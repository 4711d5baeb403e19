"""Lists domains and their records. Listings have a low rate limit, so each function uses as few as it can."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from .._core.parallel import map_concurrently
from .._core.plan import Json
from .client import MAX_PAGE_SIZE, MIN_PAGE_SIZE, LinodeClient
from .paths import DOMAINS

# For more names than this, a filter is not used.
MAX_FILTER_NAMES = 50
# A zone of at most this many pages is listed whole, even for a few names.
MAX_UNFILTERED_PAGES = 2
MAX_LISTING_ATTEMPTS = 3


def list_domains(client: LinodeClient, names: Collection[str]) -> list[Json]:
    """Return at least the domains that have one of `names`."""
    filters = _build_filter("domain", names) if len(names) <= MAX_FILTER_NAMES else None
    domains = client.list_all(*DOMAINS, filters=filters)
    # The filter may be case-sensitive.
    return client.list_all(*DOMAINS) if filters and not domains else domains


@dataclass
class RecordLister:
    """Lists the records of one domain."""

    client: LinodeClient
    domain_id: str
    # The zone's size at the last unfiltered read.
    record_count: int | None = None

    def list_items(self, names: Collection[str] | None) -> list[Json]:
        """Return at least the records that have one of the relative `names`, or all records."""
        if names is None or len(names) > MAX_FILTER_NAMES:
            return self._list_remaining_pages(self._get_page(1))
        # The items of a loop share what an earlier one found out about the zone.
        filterable_ids: set[str] = self.client.get_or_compute("filterable_domain_ids", set)
        if self.domain_id in filterable_ids:
            items = self._list_by_name(names)
            return items if _is_apex_covered(names, items) else self.list_items(None)
        first_page = self._get_page(1)
        probe = next((item for item in first_page["data"] if item["name"] != item["name"].swapcase()), None)
        if probe and first_page["pages"] > MAX_UNFILTERED_PAGES:
            # Linode does not document whether the filter ignores case, so it must find a known record in another case.
            items = self._list_by_name({*names, probe["name"].swapcase()})
            if probe["name"].lower() not in names and any(item["id"] == probe["id"] for item in items):
                filterable_ids.add(self.domain_id)
                if _is_apex_covered(names, items):
                    return items
        return self._list_remaining_pages(first_page)

    def list_items_up_to(self, max_count: int) -> list[Json] | None:
        first_page = self._get_page(1)
        return self._list_remaining_pages(first_page) if first_page["results"] <= max_count else None

    def count_records(self) -> int:
        return int(self._get_page(1, MIN_PAGE_SIZE)["results"]) if self.record_count is None else self.record_count

    def _list_by_name(self, names: Collection[str]) -> list[Json]:
        return _remove_duplicates(
            self.client.list_all(*DOMAINS, self.domain_id, "records", filters=_build_filter("name", names))
        )

    def _list_remaining_pages(self, first_page: Json, attempt: int = 1) -> list[Json]:
        pages = [first_page, *map_concurrently(self._get_page, range(2, first_page["pages"] + 1))]
        # A concurrent write shifts the later pages, which can hide a record or repeat one.
        if attempt < MAX_LISTING_ATTEMPTS and any(page["results"] != first_page["results"] for page in pages):
            return self._list_remaining_pages(self._get_page(1), attempt + 1)
        return _remove_duplicates(item for page in pages for item in page["data"])

    def _get_page(self, number: int, size: int = MAX_PAGE_SIZE) -> Json:
        page = self.client.get(*DOMAINS, self.domain_id, "records", page=number, page_size=size)
        self.record_count = page["results"]
        return page


def _build_filter(field: str, values: Collection[str]) -> Json:
    conditions: list[Json] = [{field: value} for value in sorted(values)]
    return conditions[0] if len(conditions) == 1 else {"+or": conditions}


def _is_apex_covered(names: Collection[str], items: Iterable[Json]) -> bool:
    """Linode does not document whether an empty name matches the apex, so only a match proves it."""
    return "" not in names or any(not item["name"] for item in items)


def _remove_duplicates(items: Iterable[Json]) -> list[Json]:
    return list({item["id"]: item for item in items}.values())
