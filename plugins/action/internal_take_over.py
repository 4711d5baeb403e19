"""Make the selected member master."""

from __future__ import annotations

from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._failover.switchover import take_over


class ActionModule(RoleAction):
    function = take_over
