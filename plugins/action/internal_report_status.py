"""Print and publish the state of every member."""

from __future__ import annotations

from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._failover.status_report import report_status


class ActionModule(RoleAction):
    function = report_status
