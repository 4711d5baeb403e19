"""List the names and addresses of host_dns."""

from __future__ import annotations

from ..plugin_utils._failover.host_dns import parse_host_dns_spec
from ..plugin_utils._failover.role_action import RoleAction
from ..plugin_utils._filters import DNS_LIBRARIES


class ActionModule(RoleAction):
    function = parse_host_dns_spec
    libraries = DNS_LIBRARIES
