"""Concurrent calls on a bounded thread pool."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

MAX_PARALLEL = 16

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_concurrently(call: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return results in the order of `items`. The first error is raised, and calls not yet started are cancelled."""
    pending = list(items)
    if len(pending) < 2:
        return [call(item) for item in pending]
    with ThreadPoolExecutor(MAX_PARALLEL) as pool:
        return list(pool.map(call, pending))


def run_concurrently(*calls: Callable[[], Any]) -> list[Any]:
    """Run different calls concurrently and return their results in order."""
    return map_concurrently(lambda call: call(), calls)
