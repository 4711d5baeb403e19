"""Reads and changes systemd units. Each function is one call of systemctl, for any number of units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .commands import run_program


@dataclass(frozen=True)
class UnitState:
    is_active: bool
    is_enabled: bool


def read_unit_states(units: Sequence[str]) -> dict[str, UnitState]:
    output = run_program("systemctl", "show", "--property=ActiveState,UnitFileState", *units)
    blocks = [block.split() for block in output.strip().split("\n\n")]
    return {
        unit: UnitState("ActiveState=active" in blocks[index], "UnitFileState=enabled" in blocks[index])
        for index, unit in enumerate(units)
    }


def run_systemctl(command: str, units: Sequence[str], *options: str) -> None:
    if units:
        run_program("systemctl", command, "--quiet", *options, *units)


def reload_unit_files() -> None:
    run_program("systemctl", "daemon-reload")
