"""Parse the variables of a switch."""

from __future__ import annotations

from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._failover.switchover import parse_switch


class ActionModule(RoleAction):
    function = parse_switch
