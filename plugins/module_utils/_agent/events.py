"""What the election receives (events) and what it asks for (actions)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Union

Request = Literal["trial", "take", "step-aside"]
# What the priority in another member's advert says about it; see `priorities.classify_priority`.
PeerRole = Literal["resigned", "trial", "degraded", "yielding", "candidate", "acquiring", "serving", "taking"]


@dataclass(frozen=True)
class TimerExpired:
    pass


@dataclass(frozen=True)
class FlagsChanged:
    joined: bool
    maintenance: bool


@dataclass(frozen=True)
class RequestReceived:
    # None cancels the current request.
    request: Request | None
    timeout: float = 0.0


@dataclass(frozen=True)
class ResignationRequested:
    """Another member has raised its priority for a switch."""


@dataclass(frozen=True)
class StopRequested:
    pass


@dataclass(frozen=True)
class VrrpChanged:
    is_master: bool
    # None while no advert arrives.
    peer: PeerRole | None = None
    error: str | None = None
    # False while the host lacks its VRRP address. Keepalived could then send adverts but receive none.
    has_address: bool = True


@dataclass(frozen=True)
class CheckFinished:
    error: str | None
    started_at: float


@dataclass(frozen=True)
class DriverReported:
    serving: bool
    error: str | None = None
    # The error means that this member cannot get the traffic.
    is_fault: bool = False
    # Seconds for which an isolated master can go on believing that it serves.
    stale_master_timeout: float = 10.0
    session_count: int | None = None


@dataclass(frozen=True)
class ProbeSucceeded:
    term: int


@dataclass(frozen=True)
class PromoteFinished:
    term: int
    error: str | None


@dataclass(frozen=True)
class AcquireFailed:
    term: int
    error: str


# The installer imports this module with RHEL 9's Python 3.9.
Event = Union[  # noqa: UP007
    TimerExpired,
    FlagsChanged,
    RequestReceived,
    ResignationRequested,
    StopRequested,
    VrrpChanged,
    CheckFinished,
    DriverReported,
    ProbeSucceeded,
    PromoteFinished,
    AcquireFailed,
]

# One-off work. What the driver must do is a level, not an action; see Intent.
Action = Literal["run_check", "run_promote_command"]


@dataclass(frozen=True)
class Intent:
    """What the driver must do for a group until it receives another intent.

    release: carry no traffic. probe: prove that the cloud is reachable now, and post ProbeSucceeded.
    acquire: get the addresses and keep them. hold: keep what is there, but start no write and outbid nobody.
    """

    mode: Literal["release", "probe", "acquire", "hold"] = "release"
    # Identifies one attempt to become master, so that a late result of an earlier attempt is ignored.
    term: int = 0
    joined: bool = False
