"""One member's state in one group's election, and the parameters of that election."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from .config import GroupConfig
from .events import PeerRole, Request
from .priorities import get_trial_priority

UNCHECKED = "the service has not been checked yet"
DRIVER_STARTING = "the driver is starting"

# Winning the VRRP election starts "confirming". "promoted" confirms again after the promote command.
# Only an "active" member changes the cloud.
Phase = Literal["backup", "confirming", "promoting", "promoted", "active"]


@dataclass(frozen=True)
class DriverTraits:
    # A move is an outage, so the loss of a master is confirmed for this many seconds first.
    confirmation_delay: float
    # Probe before every takeover, not only after the master has gone silent.
    always_probe: bool
    # Two members can carry the traffic during a handover, and a handover is worth making within milliseconds.
    supports_overlap: bool


@dataclass(frozen=True)
class ElectionConfig:
    group: GroupConfig
    traits: DriverTraits
    timeout: float
    trial_priority: int

    @classmethod
    def from_group(cls, group: GroupConfig, traits: DriverTraits) -> ElectionConfig:
        return cls(group, traits, group.election_timeout, get_trial_priority(group.priority, group.is_owner))


@dataclass
class ElectionState:
    """Times are on the monotonic clock; 0 means unset. The state survives a reload through the status file."""

    joined: bool = False
    maintenance: bool = False
    stopping: bool = False
    request: Request | None = None
    request_expires_at: float = 0.0

    check_error: str | None = UNCHECKED
    # Consecutive results that contradict `check_error`.
    consecutive_result_count: int = 0

    vrrp_master: bool = False
    vrrp_error: str | None = None
    has_vrrp_address: bool = True
    peer: PeerRole | None = None

    serving: bool = False
    driver_error: str | None = DRIVER_STARTING
    driver_fault: bool = False
    stale_master_timeout: float = 10.0
    session_count: int | None = None
    # The driver has recovered, but this member keeps its low priority while the master is degraded too.
    deferring_until: float = 0.0

    phase: Phase = "backup"
    term: int = 0
    # Why this member is master, or why it last stopped being master.
    cause: str = ""
    # A switch chose this member, so it stays master even if members are not sticky.
    pinned: bool = False
    won_trial: bool = False

    # While confirming.
    elected_at: float = 0.0
    confirm_at: float = 0.0
    # When the probe started, if this member may have been isolated then.
    probe_started_at: float = 0.0
    awaits_probe: bool = False
    awaits_check: bool = False

    # While active. `grace_until` is set while keepalived is not in the MASTER state.
    acquired_at: float = 0.0
    resigning: bool = False
    grace_until: float = 0.0
    # After being active: the traffic is carried until the successor has it.
    linger_until: float = 0.0

    # After a failed takeover.
    takeover_error: str | None = None
    failure_count: int = 0
    retry_at: float = 0.0
    backoff_until: float = 0.0
    probation_priority: int | None = None
    probation_step_at: float = 0.0

    last_takeover_duration: float | None = None
    driver_error_count: int = 0
