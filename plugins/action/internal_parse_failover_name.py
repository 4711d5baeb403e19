"""Parse the DNS name of failover_ip."""

from __future__ import annotations

from ..plugin_utils._failover.dns_records import parse_failover_name
from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._filters import DNS_LIBRARIES


class ActionModule(RoleAction):
    function = parse_failover_name
    libraries = DNS_LIBRARIES
