"""What the agent publishes: its status and its transitions. Both are world-readable and contain no secret."""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

from . import paths
from .config import Provider
from .errors import AgentError
from .storage import read_json

AGENT_VERSION = "2.0.0"
STATUS_FORMAT = 2
HEARTBEAT_INTERVAL = 1.0
MAX_STATUS_AGE = 3.0

State = Literal["master", "standby", "fault", "maintenance"]


@dataclass(frozen=True)
class GroupStatus:
    name: str
    addresses: tuple[str, ...]
    # A master can fail its check (fail open) or not serve yet. A standby could take over now.
    state: State
    # Why the member is in this state. Never empty.
    reason: str
    # Seconds since the Unix epoch; 0 if unknown.
    state_changed_at: float = 0.0
    sync_group: str | None = None
    provider: Provider | None = None
    # The inventory names of all members.
    members: tuple[str, ...] = ()
    joined: bool = False
    maintenance: bool = False
    # Keepalived is in the MASTER state. True for the winner of a trial election too.
    vrrp_master: bool = False
    # The cloud sends the traffic here.
    serving: bool = False
    # No election, takeover or handover is in progress, so waiting would not change the status.
    converged: bool = False
    health_check_error: str | None = None
    driver_error: str | None = None
    vrrp_error: str | None = None
    # The inventory name of the other member whose adverts arrive now, and the priority in them.
    advertising_peer: str | None = None
    advertised_priority: int | None = None
    # None while this member is out of the election.
    priority: int | None = None
    # The pending `trial`, `take` or `step-aside`.
    request: str | None = None
    transition_count: int = 0
    driver_error_count: int = 0
    # Seconds from winning the last election to serving.
    last_takeover_duration: float | None = None
    # Established sessions; None on GCE.
    bgp_session_count: int | None = None

    @property
    def can_serve(self) -> bool:
        """Whether this member is a healthy serving master or a standby."""
        return self.state == "standby" or (self.state == "master" and self.serving and not self.health_check_error)


@dataclass(frozen=True)
class AgentStatus:
    version: str
    groups: tuple[GroupStatus, ...] = ()
    pid: int | None = None
    # Monotonic clock. A reload changes `started_at` but not `pid`.
    started_at: float = 0.0
    heartbeat_at: float | None = None
    # Set if the agent is not running or is frozen. Every group is then in the fault or maintenance state.
    agent_error: str | None = None

    def get_group(self, address: str) -> GroupStatus | None:
        return next((group for group in self.groups if address in group.addresses), None)

    def to_dict(self) -> dict[str, Any]:
        return {"format": STATUS_FORMAT, **asdict(self)}


@dataclass(frozen=True)
class Transition:
    # Seconds since the Unix epoch.
    time: float
    group: str
    addresses: tuple[str, ...]
    previous_state: State
    state: State
    reason: str


def parse_status(document: dict[str, Any]) -> AgentStatus:
    """Parse the status file of any supported release, or the output of a command with --json."""
    format_number = document.get("format", 1)
    if format_number > STATUS_FORMAT:
        raise AgentError(
            f"The agent's status has format {format_number}, but this release reads formats up to {STATUS_FORMAT}. "
            "Upgrade the cloudnet.failover collection."
        )
    if format_number == 1:
        groups = tuple(_convert_format_1(address, entry) for address, entry in document["addresses"].items())
        return AgentStatus("1.1.0", groups, document["pid"], document["started"])
    groups = tuple(GroupStatus(**_select_fields(GroupStatus, entry)) for entry in document["groups"])
    return replace(AgentStatus(**_select_fields(AgentStatus, document)), groups=groups)


def _select_fields(dataclass_type: Any, document: dict[str, Any]) -> dict[str, Any]:
    values = {field.name: document[field.name] for field in fields(dataclass_type) if field.name in document}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


def _convert_format_1(address: str, entry: dict[str, Any]) -> GroupStatus:
    vrrp_error = None if entry["keepalived_runs"] else "keepalived is not running"
    error = entry["service_problem"] or entry["cloud_problem"] or vrrp_error
    state: State = "fault"
    if entry["joined"] and entry["master"]:
        state = "master"
    elif entry["joined"] and not error:
        state = "standby"
    return GroupStatus(
        name=paths.format_file_name(address),
        addresses=(address,),
        state=state,
        reason=error or ("healthy" if entry["joined"] else "not joined"),
        state_changed_at=time.time() - time.monotonic() + entry["since"] if entry["since"] else 0.0,
        joined=entry["joined"],
        vrrp_master=entry["master"],
        serving=entry["serving"],
        converged=entry["serving"] == entry["master"],
        health_check_error=entry["service_problem"],
        driver_error=entry["cloud_problem"],
        vrrp_error=vrrp_error,
    )


def read_status() -> AgentStatus:
    """Read this member's status. Needs no privilege. A dead or frozen agent never reads as healthy."""
    document = read_json(paths.STATUS_FILE)
    if document is None:
        return AgentStatus(AGENT_VERSION, agent_error="the agent is not running")
    status = parse_status(document)
    if not (error := _find_agent_error(status)):
        return status
    groups = tuple(
        replace(
            group,
            state="maintenance" if group.maintenance else "fault",
            reason=error,
            vrrp_master=False,
            serving=False,
            converged=False,
        )
        for group in status.groups
    )
    return replace(status, groups=groups, agent_error=error)


def _find_agent_error(status: AgentStatus) -> str | None:
    process_state = get_process_state(status.pid) if status.pid else "dead"
    # With hidepid, /proc hides the agent (and process 1) from other users. The heartbeat then decides alone.
    if process_state == "dead" and (not status.pid or Path("/proc/1").exists()):
        return "the agent is not running"
    if process_state == "frozen":
        return "the agent is frozen"
    if status.heartbeat_at is not None and (age := time.monotonic() - status.heartbeat_at) > MAX_STATUS_AGE:
        return f"the agent has not updated its status for {age:.0f} s"
    return None


def get_process_state(pid: int, name: str = "") -> Literal["running", "frozen", "dead"]:
    """A process whose name does not start with `name` has reused the pid, and counts as dead."""
    try:
        with open(f"/proc/{pid}/stat") as file:
            prefix, _separator, suffix = file.read().rpartition(") ")
    except OSError:
        return "dead"
    if not prefix.startswith(f"{pid} ({name}") or suffix[0] in "ZX":
        return "dead"
    return "frozen" if suffix[0] in "Tt" else "running"


def read_history() -> list[Transition]:
    """Return the stored transitions, oldest first."""
    document = read_json(paths.HISTORY_FILE) or {"transitions": []}
    return [Transition(**_select_fields(Transition, entry)) for entry in document["transitions"]]
