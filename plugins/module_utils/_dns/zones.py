"""Finds the zone of each name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, Protocol, TypeVar, cast

from .._core import cache
from .._core.errors import TaskError
from .._core.parallel import map_concurrently, run_concurrently
from .backend import Backend
from .messages import prefix_line
from .model import Zone


class HasZoneName(Protocol):
    """A full name, the name of its zone if that is known, and its line in a zone file or 0."""

    @property
    def zone(self) -> str | None: ...

    @property
    def name(self) -> str: ...

    @property
    def line(self) -> int: ...


Item = TypeVar("Item", bound=HasZoneName)
Result = TypeVar("Result")


def map_zones(
    backend: Backend[Any], items: Sequence[Item], read: Callable[[Zone, Sequence[Item]], Result]
) -> list[Result]:
    """Call `read` concurrently for each zone with its items. The results are sorted by zone name."""
    default = backend.default_zone_name
    if default and not backend.pinned_zone and {item.zone for item in items} == {default}:
        return [_read_default_zone(backend, default, lambda zone: read(zone, items))]
    candidate_names = [(item.zone,) if item.zone else _list_enclosing_names(item) for item in items]
    zones = _find_zones(backend, {name for names in candidate_names for name in names})
    by_zone: dict[Zone, list[Item]] = {}
    for item, names in zip(items, candidate_names, strict=True):
        by_zone.setdefault(_select_zone(backend, names, zones, 0 if item.zone else item.line), []).append(item)
    return map_concurrently(lambda zone: read(zone, by_zone[zone]), sorted(by_zone, key=lambda zone: zone.name))


def _read_default_zone(backend: Backend[Any], name: str, read: Callable[[Zone], Result]) -> Result:
    """Read the zone that an earlier task found while looking it up again, which saves one round trip."""

    def find_zone() -> Zone:
        return _select_zone(backend, (name,), _find_zones(backend, {name}))

    def read_speculatively(zone: Zone) -> Result | TaskError:
        try:
            return read(zone)
        except TaskError as error:
            return error

    if name in _get_known_zones(backend):
        return read(find_zone())
    key = ("dns_zone", backend.capabilities.provider, backend.client.endpoint.url, backend.get_lookup_key(), name)
    entry = cache.FileCacheEntry(cache.run_directory, *key)
    if stored := entry.read():
        cached_zone = backend.zone_class(**stored)
        zone, outcome = run_concurrently(find_zone, lambda: read_speculatively(cached_zone))
        if zone == cached_zone:
            if isinstance(outcome, TaskError):
                raise outcome
            return cast("Result", outcome)
    else:
        zone = find_zone()
    entry.write(asdict(zone))
    return read(zone)


def _get_known_zones(backend: Backend[Any]) -> dict[str, list[Zone]]:
    """Return the results of earlier look-ups, which the items of a loop share."""
    return backend.client.get_or_compute(("dns_zones", backend.get_lookup_key()), dict)


def _find_zones(backend: Backend[Any], names: set[str]) -> dict[str, list[Zone]]:
    known = _get_known_zones(backend)
    pinned = {backend.pinned_zone.name: [backend.pinned_zone]} if backend.pinned_zone else {}
    if unknown := names - known.keys() - pinned.keys():
        found: dict[str, list[Zone]] = {name: [] for name in unknown}
        for zone in dict.fromkeys(backend.find_zones(unknown)):
            if zone.name in found:
                found[zone.name].append(zone)
        known |= found
    return {name: pinned.get(name) or known[name] for name in names}


def _list_enclosing_names(item: HasZoneName) -> tuple[str, ...]:
    """Return the name and its ancestors, except the top-level domain."""
    labels = item.name.split(".")
    if len(labels) == 1:
        raise TaskError(prefix_line(item.line, f"{item.name} is not a full name; give zone, or write the full name."))
    return tuple(".".join(labels[start:]) for start in range(len(labels) - 1))


def _select_zone(backend: Backend[Any], names: Sequence[str], zones: dict[str, list[Zone]], line: int = 0) -> Zone:
    """Return the zone of the first of `names` that has one."""
    name = next((name for name in names if zones[name]), names[0])
    if len(zones[name]) != 1:
        raise TaskError(prefix_line(line, backend.format_zone_error(name, zones[name])))
    return zones[name][0]
