"""Binds the core to Ansible: a module is its options plus a reconciler or a read function."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, TypeVar

from ansible.module_utils.basic import AnsibleModule, missing_required_lib
from ansible.module_utils.errors import AnsibleFallbackNotFound

from .deadline import Deadline
from .errors import TaskError
from .http_client import Client
from .parsing import check_size
from .plan import Json
from .reconciler import Reconciler
from .result import build_failure_result, build_result, mask
from .runner import run
from .signals import DeferredSignals, print_notice

MAX_LIST_LENGTH = 100_000

Api = TypeVar("Api", bound=Client)


def from_environment(*names: str) -> tuple[Callable[..., str], list[str]]:
    """An option's fallback. Skips blank variables, which AWX injects for fields left empty."""
    return _get_first_variable, list(names)


def _get_first_variable(*names: str) -> str:
    for name in names:
        if value := os.environ.get(name, "").strip():
            return value
    raise AnsibleFallbackNotFound


def find_missing_library(libraries: Mapping[str, str]) -> str | None:
    """Return Ansible's message for the first missing library. `libraries` maps package names to import names."""
    for package, import_name in libraries.items():
        try:
            import_module(import_name)
        except ImportError:
            return str(missing_required_lib(package))
    return None


@dataclass(frozen=True)
class Provider(Generic[Api]):
    options: Json
    libraries: Mapping[str, str]
    connect: Callable[[Json, Deadline], Api]


class Module(ABC, Generic[Api]):
    def __init__(
        self,
        provider: Provider[Api],
        options: Json,
        *,
        never_null: Collection[str] = (),
        check_arguments: Callable[[Json], None] | None = None,
        **rules: Any,
    ) -> None:
        self.provider = provider
        # Options whose absence widens what a task does. A null, as from an unset variable, is refused.
        self.never_null = {"expect_plan", *never_null}
        # Runs on the controller before Ansible's validator, to replace a generic error with a specific one.
        self.check_arguments = check_arguments
        self.rules = rules
        self.options: Json = {
            **provider.options,
            "ca_path": {"type": "path"},
            "wait_timeout": {"type": "int", "default": 600},
            **options,
        }

    def main(self) -> None:
        """Run as a separate process."""
        module = AnsibleModule(self.options, supports_check_mode=True, **self.rules)
        if message := find_missing_library(self.provider.libraries):
            module.fail_json(msg=message)
        deadline = Deadline(module.params["wait_timeout"])
        result = self.execute(module.params, deadline, check_mode=module.check_mode, diff=module._diff)
        for warning in result.pop("warnings", ()):
            module.warn(warning)
        (module.fail_json if result.get("failed") else module.exit_json)(**result)

    def get_secrets(self, params: Json) -> set[str]:
        secret_options = [name for name, option in self.options.items() if option.get("no_log")]
        return {str(params[name]).strip() for name in secret_options if params.get(name)} - {""}

    def execute(self, params: Json, deadline: Deadline, *, check_mode: bool, diff: bool) -> Json:
        """Return the task result for validated `params`. Both execution modes call this."""
        client = None
        try:
            _check_limits(params)
            client = self.provider.connect(params, deadline)
            result = self._execute_with_client(client, params, check_mode=check_mode, diff=diff)
        except Exception as error:
            result = {"changed": False, **build_failure_result(error)}
        return mask(result, self.get_secrets(params) | (client.secrets if client else set()))

    @abstractmethod
    def _execute_with_client(self, client: Api, params: Json, *, check_mode: bool, diff: bool) -> Json: ...


class InfoModule(Module[Api]):
    def __init__(self, provider: Provider[Api], read: Callable[[Api, Json], Json], options: Json, **rules: Any) -> None:
        super().__init__(provider, options, **rules)
        self._read = read

    def _execute_with_client(self, client: Api, params: Json, *, check_mode: bool, diff: bool) -> Json:
        return {"changed": False, **self._read(client, params)}


class StateModule(Module[Api]):
    def __init__(
        self,
        provider: Provider[Api],
        create_reconciler: Callable[[Api, Json], Reconciler[Any]],
        options: Json,
        **rules: Any,
    ) -> None:
        common = {
            "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
            "expect_plan": {"type": "str"},
        }
        super().__init__(provider, common | options, **rules)
        self._create_reconciler = create_reconciler

    def _execute_with_client(self, client: Api, params: Json, *, check_mode: bool, diff: bool) -> Json:
        expect_plan = params["expect_plan"] and params["expect_plan"].strip().lower()
        if expect_plan == "":
            raise TaskError("expect_plan is empty; give the plan_id of a reviewed run, or leave the option out.")
        reconciler = self._create_reconciler(client, params)
        with DeferredSignals(client.deadline) as signals:
            run_result = run(reconciler, check_mode=check_mode, expect_plan=expect_plan, before_move=signals.defer)
            result = build_result(run_result, check_mode=check_mode, diff=diff)
            if signals.received:
                print_notice(mask(result, self.get_secrets(params) | client.secrets).get("msg", "The move completed."))
        return result


def _check_limits(params: Json) -> None:
    if params["wait_timeout"] < 0:
        raise TaskError("wait_timeout is negative; give the seconds to wait, or 0 for none.")
    for name, value in params.items():
        if isinstance(value, list):
            check_size(name, len(value), MAX_LIST_LENGTH)
