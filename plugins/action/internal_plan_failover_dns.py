"""Plan the records of failover_ip."""

from __future__ import annotations

from ..plugin_utils._failover.dns_records import plan_failover_dns
from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._filters import DNS_LIBRARIES


class ActionModule(RoleAction):
    function = plan_failover_dns
    libraries = DNS_LIBRARIES
