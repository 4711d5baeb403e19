"""Plan a move through the API."""

from __future__ import annotations

from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._failover.switchover import plan_api_switch


class ActionModule(RoleAction):
    function = plan_api_switch
