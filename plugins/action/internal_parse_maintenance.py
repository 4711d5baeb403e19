"""Parse the variables of a maintenance."""

from __future__ import annotations

from ..plugin_utils._failover.maintenance import parse_maintenance
from ..plugin_utils._failover.role_action import RoleAction


class ActionModule(RoleAction):
    function = parse_maintenance
