"""Check that other members can serve during a maintenance."""

from __future__ import annotations

from ..plugin_utils._failover.maintenance import plan_maintenance
from ..plugin_utils._failover.role_action import RoleAction


class ActionModule(RoleAction):
    function = plan_maintenance
