"""Print and publish the result of a DNS switch."""

from __future__ import annotations

from ..plugin_utils._failover.dns_switch import summarize_dns_switch
from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._filters import DNS_LIBRARIES


class ActionModule(RoleAction):
    function = summarize_dns_switch
    libraries = DNS_LIBRARIES
