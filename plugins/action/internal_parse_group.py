"""Parse the variables of a failover group."""

from __future__ import annotations

from ..plugin_utils._failover.group_variables import parse_group
from ..plugin_utils._failover.role_action import RoleAction


class ActionModule(RoleAction):
    function = parse_group
