"""Probe the moved addresses from the controller."""

from __future__ import annotations

from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._failover.switchover import verify_switch


class ActionModule(RoleAction):
    function = verify_switch
