"""The action plugin: runs a module inside Ansible's worker when the task would run on this machine anyway.

That saves packing and starting the module, and lets loop items share a session and look-ups.

Each module has a file in `plugins/action/` that binds it to this class. Ansible imports that file before it forks, so
a module's code and libraries load once a run. Redirects in `meta/runtime.yml` would break `module_defaults`.
"""

from __future__ import annotations

import gc
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._core import cache, signals
from ...module_utils._core.ansible_module import Module, find_missing_library
from ...module_utils._core.deadline import Deadline
from ...module_utils._core.errors import TaskError
from ...module_utils._core.plan import Json
from ...module_utils._core.result import build_failure_result
from .arguments import RAW_LIST, NotStaticError, copy_static_data, normalize_arguments, validate
from .credentials import extract_credentials

IN_PROCESS_VARIABLE = "cloudnet_failover_in_process"
FIRST_PROGRESS_SECONDS = 3
PROGRESS_SECONDS = 15
MAX_COLLECTED_ALLOCATIONS = 50_000

# Objects loaded so far live until Ansible exits. Freezing excludes them from collection in workers and at exit.
gc.freeze()
# Duplicated before Ansible forks a worker, which redirects descriptor 2 to /dev/null.
signals.stderr_descriptor = os.dup(2)


class InProcessAction(ActionBase):  # type: ignore[misc]
    module: ClassVar[Module[Any]]

    _supports_check_mode = True
    _supports_async = True

    @classmethod
    def finalize_task_arg(cls, name: str, value: Any, templar: Any, context: Any) -> Any:
        """Skip templating the items of a bulk list that contains no template, which takes longer than applying them."""
        if cls.module.options.get(name) != RAW_LIST or not isinstance(value, str | list):
            return super().finalize_task_arg(name, value, templar, context)
        with _disable_gc():
            resolved = templar.resolve_to_container(value)
            try:
                return copy_static_data(resolved)
            except NotStaticError:
                return resolved if isinstance(resolved, str) else templar.template(resolved)

    def run(self, tmp: None = None, task_vars: Json | None = None) -> Json:
        task_vars = task_vars or {}
        super().run(tmp, task_vars)
        environment: Json = {}
        self._compute_environment_string(environment)
        try:
            arguments = normalize_arguments(self.module, extract_credentials(self.module, environment))
            arguments |= normalize_arguments(self.module, self._task.args)
            if self._is_local(task_vars) and not find_missing_library(self.module.provider.libraries):
                cache.loop_id = self._get_loop_id(task_vars)
                return self._run_in_process(arguments, environment)
        except TaskError as error:
            return {"changed": False, **build_failure_result(error)}
        self._task.environment = [environment]
        return self._run_as_subprocess(arguments, task_vars)

    def _is_local(self, task_vars: Json) -> bool:
        return (
            self._connection.transport == "local"
            and not self._connection.become
            and not self._task.async_val
            and boolean(self._templar.template(task_vars.get(IN_PROCESS_VARIABLE, True)))
        )

    def _get_loop_id(self, task_vars: Json) -> tuple[str, str] | None:
        """A retry waits for the state to change, so it must never see an earlier read."""
        if "ansible_loop_var" not in task_vars or self._task.until or self._task.retries:
            return None
        return self._task._uuid, task_vars.get("inventory_hostname", "")

    def _run_in_process(self, arguments: Json, environment: Json) -> Json:
        # The task is pickled back with its result, and Ansible's tagged values are slow to pickle.
        self._task.args |= {name: value for name, value in arguments.items() if isinstance(value, list)}
        cache.run_directory = Path(constants.DEFAULT_LOCAL_TMP)
        with _apply_task_environment(environment, self._loader.get_basedir()):
            params, warnings = validate(self.module, self._task.action, arguments)
            deadline = Deadline(params["wait_timeout"])
            with self._report_progress(deadline), _disable_gc():
                result = self.module.execute(params, deadline, check_mode=self._task.check_mode, diff=self._task.diff)
        if warnings:
            result["warnings"] = warnings + result.get("warnings", [])
        return result

    def _run_as_subprocess(self, arguments: Json, task_vars: Json) -> Json:
        is_async = self._task.async_val
        result: Json = self._execute_module(module_args=arguments, task_vars=task_vars, wrap_async=is_async)
        if not is_async:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        # It repeats the whole input, which can be thousands of records.
        result.pop("invocation", None)
        return result

    @contextmanager
    def _report_progress(self, deadline: Deadline) -> Iterator[None]:
        finished = threading.Event()

        def print_progress() -> None:
            interval = FIRST_PROGRESS_SECONDS
            while not finished.wait(interval) and not self._task.no_log:
                Display().display(f"{self._task.action}: waiting for {deadline.wait_reason}", stderr=True)
                interval = PROGRESS_SECONDS

        threading.Thread(target=print_progress, daemon=True).start()
        try:
            yield
        finally:
            finished.set()


@contextmanager
def _disable_gc() -> Iterator[None]:
    """Thousands of records cause many passes of the cycle collector, and make no cycles."""
    gc.disable()
    try:
        yield
    finally:
        # Otherwise the next allocation would start one collection over all of them.
        if gc.get_count()[0] > MAX_COLLECTED_ALLOCATIONS:
            gc.freeze()
        gc.enable()


@contextmanager
def _apply_task_environment(environment: Mapping[str, object], directory: str) -> Iterator[None]:
    """Set the task's `environment:` and the playbook's directory for the duration of one loop item."""
    previous_values = {name: os.environ.get(name) for name in environment}
    previous_directory = os.getcwd()
    try:
        os.environ.update({name: str(value) for name, value in environment.items()})
        os.chdir(directory)
        yield
    finally:
        os.chdir(previous_directory)
        for name, value in previous_values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
