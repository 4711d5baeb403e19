"""Print and publish the outcome for a failover group."""

from __future__ import annotations

from ..plugin_utils._failover.group_steps import summarize_group
from ..plugin_utils._failover.role_action import RoleAction


class ActionModule(RoleAction):
    function = summarize_group
