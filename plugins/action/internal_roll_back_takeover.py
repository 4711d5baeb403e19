"""Return the addresses to their previous masters."""

from __future__ import annotations

from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._failover.switchover import roll_back_takeover


class ActionModule(RoleAction):
    function = roll_back_takeover
