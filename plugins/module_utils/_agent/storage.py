"""Reads and writes the agent's state files."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, Literal

from . import paths
from .config import GroupConfig

# joined: the member has completed set-up. maintenance: `leave` was run. bgp-was-up: the address has been shared.
Flag = Literal["joined", "maintenance", "bgp-was-up"]


def has_flag(config: GroupConfig, flag: Flag) -> bool:
    return any(paths.get_flag_file(address, flag).exists() for address in config.address_list)


def set_flag(config: GroupConfig, flag: Flag, value: bool) -> None:
    for address in config.address_list:
        if value:
            paths.get_flag_file(address, flag).touch()
        else:
            paths.get_flag_file(address, flag).unlink(missing_ok=True)
    # A host in maintenance may be reset at any moment.
    directory = os.open(paths.STATE_DIRECTORY, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)


def read_json(path: Path) -> Any:
    """Return None for a missing, empty or truncated file, which a crash or a full disk can leave."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def write_atomically(path: Path, text: str) -> None:
    """Write a world-readable file. Readers see the old content or the new content, never a part."""
    temporary_path = path.with_name(f"{path.name}.tmp")
    # Another user can own the directory, as with the metrics file. Exclusive creation follows no symbolic link.
    temporary_path.unlink(missing_ok=True)
    with temporary_path.open("x") as file:
        os.fchmod(file.fileno(), 0o644)
        file.write(text)
    temporary_path.replace(path)
