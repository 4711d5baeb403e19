"""Plan the repair or rollback of a DNS switch."""

from __future__ import annotations

from ..plugin_utils._failover.dns_switch import reconcile_dns_switch
from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._filters import DNS_LIBRARIES


class ActionModule(RoleAction):
    function = reconcile_dns_switch
    libraries = DNS_LIBRARIES
