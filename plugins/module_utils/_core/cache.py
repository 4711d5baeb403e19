"""Caches: in memory for the items of a loop, and in files for the tasks of a run."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

Value = TypeVar("Value")

# Ansible's private temporary directory for the run. None when a module runs as a separate process.
run_directory: Path | None = None
# Identifies the task while it runs a loop item in process, unless it has retries. Scopes caches of changeable state.
loop_id: Hashable | None = None

_cache: dict[Hashable, Any] = {}


def get_or_compute(key: Hashable, compute: Callable[[], Value]) -> Value:
    """Cache for the lifetime of the worker process. Not for state that a task can change."""
    value: Value = _cache[key] if key in _cache else _cache.setdefault(key, compute())
    return value


class FileCacheEntry:
    """A value stored by an earlier task. It may be stale, so verify it before use. Never store a secret."""

    def __init__(self, directory: Path | None, *key: object) -> None:
        self._path = directory and directory / f"cloudnet-{hashlib.sha256(repr(key).encode()).hexdigest()}"

    def read(self) -> Any:
        with suppress(OSError, ValueError):
            return self._path and json.loads(self._path.read_bytes())
        return None

    def write(self, value: object) -> None:
        if self._path:
            with suppress(OSError):
                self._path.write_text(json.dumps(value))

    def delete(self) -> None:
        if self._path:
            with suppress(OSError):
                self._path.unlink()
