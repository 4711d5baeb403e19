"""The base class of the roles' private action plugins."""

from __future__ import annotations

import gc
from collections.abc import Callable
from dataclasses import asdict, is_dataclass
from functools import cache
from importlib.util import find_spec
from inspect import signature
from typing import Any, ClassVar, get_type_hints

from ansible.plugins.action import ActionBase

from ...module_utils._agent.errors import AgentError
from ...module_utils._core.errors import TaskError
from ...module_utils._core.plan import Json
from .._action.arguments import to_native_types
from .._action.member_connection import MemberPool
from .serialization import decode
from .variables import RoleContext, Variables

# These import the HTTP client, which would add 0.1 s to a switch.
lazy from ...module_utils._core.ansible_module import find_missing_library
lazy from ...module_utils._core.result import build_failure_result

# Excludes what Ansible has loaded from garbage collection, in each worker and at exit.
gc.freeze()


class RoleAction(ActionBase):  # type: ignore[misc]
    """Calls `function` with the task's arguments, decoded to the types of its parameters.

    A parameter of type RoleContext gets the task's variables, and one of type MemberPool reaches other hosts. The
    function returns a dataclass or a mapping, which becomes the task's result, or raises TaskError.
    """

    function: ClassVar[Callable[..., Any]]
    libraries: ClassVar[dict[str, str]] = {"netaddr": "netaddr"}

    _supports_check_mode = True
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: Json | None = None) -> Json:
        super().run(tmp, task_vars)
        if not all(find_spec(name.partition(".")[0]) for name in self.libraries.values()):
            return {"failed": True, "msg": find_missing_library(self.libraries)}
        function, arguments = type(self).function, to_native_types("arguments", self._task.args)
        dependencies, types = self.create_dependencies(task_vars or {}), get_type_hints(function)
        arguments = {name: decode(types[name], value) for name, value in arguments.items()}
        arguments |= {
            name: dependencies[types[name]] for name in signature(function).parameters if types[name] in dependencies
        }
        try:
            result: Any = function(**arguments)
        except TaskError as error:
            return {"changed": False, **build_failure_result(error)}
        except AgentError as error:
            return {"changed": False, "failed": True, "msg": str(error)}
        result = asdict(result) if is_dataclass(type(result)) else result
        if "ansible_stats" in result:
            # Callbacks print the whole result of a summary, except for this action, of which they print only `msg`.
            self._task.action = "ansible.builtin.debug"
        return {"changed": False, **result}

    def create_dependencies(self, task_vars: Json) -> dict[type, object]:
        """Return the objects that `function` receives by the types of its parameters."""

        @cache
        def get_variable(name: str) -> Any:
            return to_native_types(name, self._templar.template(task_vars.get(name)))

        @cache
        def get_host_variables(host: str) -> Variables:
            host_vars = task_vars["hostvars"][host]
            return Variables(lambda name: to_native_types(name, host_vars.get(name)))

        batch = get_variable("ansible_play_batch")
        context = RoleContext(
            get_variable,
            list(task_vars),
            task_vars["groups"],
            get_host_variables,
            batch,
            self._task.check_mode,
            self._task._uuid,
        )
        return {RoleContext: context, MemberPool: MemberPool(self, task_vars)}
