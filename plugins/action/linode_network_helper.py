from __future__ import annotations

from ..modules.linode_network_helper import MODULE
from ..plugin_utils._action.in_process import InProcessAction


class ActionModule(InProcessAction):
    module = MODULE
