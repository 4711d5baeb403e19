"""Linode may reset an address's reverse DNS on assignment. A journal file keeps the name if the worker is killed."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from .._core.cache import FileCacheEntry
from .._core.errors import TaskError
from .client import LinodeClient
from .locks import get_lock_directory


class RdnsJournal:
    def __init__(self, client: LinodeClient) -> None:
        self._api_url = client.endpoint.url
        self._directory: Path | None = None
        # An unusable lock directory must not prevent a move.
        with suppress(TaskError):
            self._directory = get_lock_directory(client.lock_dir)

    def get_entry(self, address: str) -> FileCacheEntry:
        return FileCacheEntry(self._directory, self._api_url, address)
