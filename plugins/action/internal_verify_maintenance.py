"""Wait until it is safe to continue, and print the outcome."""

from __future__ import annotations

from ..plugin_utils._failover.maintenance import verify_maintenance
from ..plugin_utils._failover.role_action import RoleAction


class ActionModule(RoleAction):
    function = verify_maintenance
