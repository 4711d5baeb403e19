"""Select the new master among the members."""

from __future__ import annotations

from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._failover.switchover import plan_keepalived_switch


class ActionModule(RoleAction):
    function = plan_keepalived_switch
