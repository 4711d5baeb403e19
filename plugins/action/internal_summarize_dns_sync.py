"""Print and publish the result of dns_sync."""

from __future__ import annotations

from ..plugin_utils._failover.dns_sync import summarize_dns_sync
from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._filters import DNS_LIBRARIES


class ActionModule(RoleAction):
    function = summarize_dns_sync
    libraries = DNS_LIBRARIES
