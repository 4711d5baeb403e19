"""VRRP priorities. Members preempt each other, so these alone decide who is master.

They are also the only messages between members, and are compatible with release 1.1.0 during an upgrade.
"""

from __future__ import annotations

from .config import FIRST_MEMBER_PRIORITY, MAX_MEMBERS, MEMBER_PRIORITY_STEP
from .events import PeerRole

TAKING = 250
# A new master starts here and decays to SERVING, so that it beats an isolated predecessor when a partition heals.
NEWLY_SERVING = 249
SERVING = 240
ACQUIRING = 230
# Healthy members that are not master have their configured priority, from FIRST_MEMBER_PRIORITY down to this.
LAST_MEMBER = FIRST_MEMBER_PRIORITY - MEMBER_PRIORITY_STEP * (MAX_MEMBERS - 1)
# After its back-off, a member whose takeover failed rises from FIRST_PROBATION to LAST_PROBATION.
LAST_PROBATION, FIRST_PROBATION = 64, 61
YIELDING = 60
UNHEALTHY = 50
DRIVER_FAULT = 40
# Added to UNHEALTHY and DRIVER_FAULT for the master, so that the address stays when all members have one fault.
MASTER_BONUS = 5
# With a driver fault and a failed check. Before the first share, every member has a driver fault.
DOUBLE_FAULT_MASTER, DOUBLE_FAULT = 39, 37
BACKING_OFF = 36
TRIAL_OWNER = 34

_ROLES: tuple[tuple[int, PeerRole], ...] = (
    (TAKING, "taking"),
    (SERVING, "serving"),
    (ACQUIRING, "acquiring"),
    (FIRST_PROBATION, "candidate"),
    (YIELDING, "yielding"),
    (BACKING_OFF, "degraded"),
    (1, "trial"),
    (0, "resigned"),
)
_ROLE_BY_PRIORITY = [next(role for minimum, role in _ROLES if priority >= minimum) for priority in range(256)]


def classify_priority(priority: int) -> PeerRole:
    return _ROLE_BY_PRIORITY[priority]


def get_trial_priority(member_priority: int, is_owner: bool) -> int:
    """Below every joined member, in the members' order, with the owner first."""
    return TRIAL_OWNER if is_owner else 2 + (member_priority - LAST_MEMBER) // MEMBER_PRIORITY_STEP
