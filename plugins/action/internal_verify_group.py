"""Wait until each address has one healthy master."""

from __future__ import annotations

from ..plugin_utils._failover.group_steps import verify_group
from ..plugin_utils._failover.role_action import RoleAction


class ActionModule(RoleAction):
    function = verify_group
