"""Hold a trial election and enroll the new members."""

from __future__ import annotations

from ..plugin_utils._failover.group_steps import activate_group
from ..plugin_utils._failover.role_action import RoleAction


class ActionModule(RoleAction):
    function = activate_group
