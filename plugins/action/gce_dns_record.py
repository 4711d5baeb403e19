from __future__ import annotations

from ..modules.gce_dns_record import MODULE
from ..plugin_utils._action.in_process import InProcessAction


class ActionModule(InProcessAction):
    module = MODULE
