"""A Cloudflare zone, and the limits of its plan."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from .._core.errors import TaskError
from .._core.names import parse_name
from .._core.plan import Json
from .._dns.model import Zone


class PlanLimits(NamedTuple):
    batch_size: int
    comment_length: int
    tag_count: int
    min_ttl: int
    has_settings: bool = True


FREE = PlanLimits(batch_size=200, comment_length=100, tag_count=0, min_ttl=60, has_settings=False)
PAID = PlanLimits(batch_size=3500, comment_length=500, tag_count=20, min_ttl=60)
ENTERPRISE = PAID._replace(min_ttl=30)
# A batch size that every plan accepts, and otherwise only the limits that every plan has.
UNKNOWN_PLAN = ENTERPRISE._replace(batch_size=FREE.batch_size)
_LIMITS = {"free": FREE, "pro": PAID, "business": PAID, "enterprise": ENTERPRISE}


@dataclass(frozen=True)
class CloudflareZone(Zone):
    # Empty if the credential cannot read it.
    plan: str = ""

    @property
    def limits(self) -> PlanLimits:
        return _LIMITS.get(self.plan, UNKNOWN_PLAN)

    @property
    def guaranteed_limits(self) -> PlanLimits:
        """The limits within which a write is accepted even if the plan is unknown."""
        return _LIMITS.get(self.plan, FREE)


def parse_zone(zone: Json) -> CloudflareZone:
    name = zone["name"]
    # An invalid name of an unrelated zone must not fail the task.
    with suppress(TaskError):
        name = parse_name(name)
    return CloudflareZone(name, zone["id"], plan=(zone.get("plan") or {}).get("legacy_id") or "")
