"""Inspect the members and plan the changes to a failover group."""

from __future__ import annotations

from ..plugin_utils._failover.group_plan import plan_group
from ..plugin_utils._failover.role_action import RoleAction


class ActionModule(RoleAction):
    function = plan_group
