"""Take newly enrolled members out of the election."""

from __future__ import annotations

from ..plugin_utils._failover.group_steps import deactivate_group
from ..plugin_utils._failover.role_action import RoleAction


class ActionModule(RoleAction):
    function = deactivate_group
