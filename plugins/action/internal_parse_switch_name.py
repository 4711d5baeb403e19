"""Parse the DNS name of failover_switch."""

from __future__ import annotations

from ..plugin_utils._failover.dns_switch import parse_switch_name
from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._filters import DNS_LIBRARIES


class ActionModule(RoleAction):
    function = parse_switch_name
    libraries = DNS_LIBRARIES
