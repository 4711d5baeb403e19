"""Converts between the election's state and the published status."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

from .config import GroupConfig
from .election_state import UNCHECKED, ElectionState
from .status import State


def find_fault(state: ElectionState) -> str | None:
    """Return why a takeover would not work now, or None."""
    if state.stopping:
        return "the agent is stopping"
    if not state.joined:
        return "not joined"
    return state.check_error or state.takeover_error or state.driver_error or state.vrrp_error


def describe_state(state: ElectionState) -> tuple[State, str]:
    """Return the published state and its reason."""
    if state.phase == "active":
        if state.check_error:
            return "master", f"{state.check_error}, and no healthy member has taken over"
        return "master", state.driver_error or state.vrrp_error or state.cause
    if state.maintenance:
        return "maintenance", "an operator took this member out"
    if fault := find_fault(state):
        return "fault", fault
    return "standby", "healthy" if state.phase == "backup" else "taking over"


def describe_transition(previous: State, state: ElectionState) -> str:
    name, reason = describe_state(state)
    if state.check_error == UNCHECKED:
        return "the agent restarted"
    return state.cause if name == "master" or (previous, name) == ("master", "standby") else reason


def is_converged(state: ElectionState) -> bool:
    if state.phase == "active":
        return state.vrrp_master and state.serving and not state.driver_error
    if state.phase != "backup" or state.serving or state.check_error == UNCHECKED:
        return False
    if state.maintenance or not state.joined:
        return True
    if state.driver_error or state.vrrp_error or state.deferring_until:
        return False
    return state.peer not in (None, "resigned", "trial")


def restore_state(config: GroupConfig, document: dict[str, Any]) -> ElectionState:
    """Return the state that the agent published before it reloaded, so that a reload causes no election."""
    if "format" not in document:
        entry = document["addresses"].get(config.addresses[0].address)
        return _convert_format_1(entry) if entry else ElectionState()
    stored = document["elections"].get(config.name, {})
    state = ElectionState(**{field.name: stored[field.name] for field in fields(ElectionState) if field.name in stored})
    if state.phase == "active":
        return state
    # The threads that would have finished a confirmation or a promotion are gone.
    return replace(state, phase="backup", awaits_probe=False, awaits_check=False)


def _convert_format_1(entry: dict[str, Any]) -> ElectionState:
    is_active = entry["joined"] and entry["master"]
    return ElectionState(
        joined=entry["joined"],
        check_error=entry["service_problem"],
        vrrp_master=entry["master"],
        serving=entry["serving"],
        driver_error=entry["cloud_problem"],
        driver_fault=entry["cut_off"],
        phase="active" if is_active else "backup",
        cause="this member was master before the upgrade",
        pinned=entry["chosen"],
        elected_at=entry["since"],
        acquired_at=entry["since"] if is_active else 0.0,
    )
