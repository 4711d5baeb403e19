"""Print and publish the result of host_dns."""

from __future__ import annotations

from ..plugin_utils._failover.host_dns import summarize_host_dns
from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._filters import DNS_LIBRARIES


class ActionModule(RoleAction):
    function = summarize_host_dns
    libraries = DNS_LIBRARIES
