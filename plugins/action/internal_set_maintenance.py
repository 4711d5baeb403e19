"""Start or end the maintenance of a member."""

from __future__ import annotations

from ..plugin_utils._failover.maintenance import set_maintenance
from ..plugin_utils._failover.role_action import RoleAction


class ActionModule(RoleAction):
    function = set_maintenance
