"""Runs the install module with the arguments that the plan stored, so that no task's arguments hold a secret."""

from __future__ import annotations

from ansible.plugins.action import ActionBase

from ..module_utils._core.plan import Json
from ..plugin_utils._failover.group_plan import INSTALL_TOPIC
from ..plugin_utils._failover.run_directory import RunDirectory


class ActionModule(ActionBase):  # type: ignore[misc]
    _supports_check_mode = True

    def run(self, tmp: None = None, *, task_vars: Json) -> Json:
        super().run(tmp, task_vars)
        arguments = RunDirectory(self._task.args["directory"]).read(task_vars["inventory_hostname"], INSTALL_TOPIC)
        result: Json = self._execute_module(module_args=arguments, task_vars=task_vars)
        result.pop("invocation", None)
        return result
