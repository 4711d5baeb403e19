"""Parse the variables of dns_sync."""

from __future__ import annotations

from ..plugin_utils._failover.dns_sync import parse_dns_sync_spec
from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._filters import DNS_LIBRARIES


class ActionModule(RoleAction):
    function = parse_dns_sync_spec
    libraries = DNS_LIBRARIES
