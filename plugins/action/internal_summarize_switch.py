"""Print and publish the outcome of a switch."""

from __future__ import annotations

from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._failover.switchover import summarize_switch


class ActionModule(RoleAction):
    function = summarize_switch
