"""Remove, retire or merge members in the order that keeps the traffic flowing."""

from __future__ import annotations

from ..plugin_utils._failover.group_steps import prepare_members
from ..plugin_utils._failover.role_action import RoleAction


class ActionModule(RoleAction):
    function = prepare_members
