"""Runs commands and modules on several hosts at once from one task, each within a timeout.

A loop over `delegate_to` is sequential, so each dead host would add its timeout. Every host gets a child process,
because Ansible's connection plugins are not thread-safe and cannot be interrupted.
"""

from __future__ import annotations

import json
import os
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

from ansible.errors import AnsibleConnectionFailure
from ansible.executor.process import worker
from ansible.executor.task_executor import TaskExecutor
from ansible.plugins.action import ActionBase

from ...module_utils._core.errors import TaskError
from ...module_utils._core.plan import Json
from .arguments import to_native_types
from .credentials import NO_CREDENTIALS

# Once the responses suffice, the other hosts get this many seconds, or twice the time taken so far if that is more.
MIN_GRACE_PERIOD = 2.0


@dataclass(frozen=True)
class CommandResult:
    exit_code: int
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Response:
    """The operation's return value, or why there is none."""

    value: Any = None
    error: str | None = None
    # False for an error on a host that was reached, such as a missing sudo password.
    is_unreachable: bool = False


class MemberConnection(ActionBase):  # type: ignore[misc]
    """The connection, user and privilege escalation that a task delegated to `host` would have."""

    def __init__(self, action: ActionBase, task_vars: Json, host: str) -> None:
        task, variable_manager = action._task, action._task.get_variable_manager()
        task.delegate_to, task.environment = host, [*(task.environment or ()), NO_CREDENTIALS]
        delegated_vars = variable_manager.get_delegated_vars_and_hostname(action._templar, task, task_vars)[0]
        host_vars = delegated_vars["ansible_delegated_vars"][host] | {"inventory_hostname": host}
        templar = action._templar.copy_with_new_env(available_variables=host_vars)
        # The action's own play context and `connection` keyword already hold the settings of the task's host.
        play_context = worker.current_worker._play_context.set_task_and_variable_override(
            task, task_vars | delegated_vars, templar._engine
        )
        play_context.post_validate(templar._engine)
        play_context.remote_addr = play_context.remote_addr or host
        transport = templar.template(host_vars.get("ansible_connection") or task._parent.connection)
        executor = TaskExecutor(None, play_context, action._loader, action._shared_loader_obj, None, variable_manager)
        executor._connection = executor._get_connection(host_vars, templar._engine, transport)
        executor._set_connection_options(host_vars, templar._engine)
        super().__init__(task, executor._connection, play_context, action._loader, templar)
        self.host = host
        self._task_vars = task_vars | delegated_vars

    def run(self, tmp: None = None, task_vars: Json | None = None) -> NoReturn:
        raise NotImplementedError

    def run_command(self, *arguments: str) -> CommandResult:
        result = self._low_level_execute_command(shlex.join(arguments))
        return CommandResult(result["rc"], result["stdout"], result["stderr"])

    def run_module(self, name: str, arguments: Json) -> Json:
        result: Json = self._execute_module(name, dict(arguments), task_vars=self._task_vars)
        self.cleanup()
        if result.get("failed"):
            raise TaskError(f"{result.get('msg', '')} {result.get('module_stderr', '')}")
        return result

    def close_shared_connection(self) -> None:
        """End SSH's shared connection. To a host that has died, it would block every later task for minutes."""
        if self._connection.transport == "ssh":
            executable, host = self._connection.get_option("ssh_executable"), self._connection.host
            command = self._connection._build_command(executable, "ssh", "-O", "exit", host)
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(command, capture_output=True, timeout=1, check=False)


type Operation = Callable[[MemberConnection], object]


@dataclass(frozen=True)
class MemberPool:
    action: ActionBase
    task_vars: Json

    def run(
        self,
        hosts: Iterable[str],
        operation: Operation,
        timeout: float,
        is_sufficient: Callable[[Mapping[str, Response]], bool] = lambda _responses: False,
    ) -> dict[str, Response]:
        """Return a response for each host, in order. The operation's return value must be JSON-serializable.

        When `is_sufficient` accepts the responses so far, the timeout shrinks to a grace period.
        """
        hosts, start_time = list(hosts), time.monotonic()
        responses: dict[str, Response] = {}
        with selectors.DefaultSelector() as selector:
            for host in hosts:
                read_descriptor, write_descriptor = os.pipe()
                if not (pid := os.fork()):
                    self._run_child(host, operation, timeout, write_descriptor)
                os.close(write_descriptor)
                selector.register(read_descriptor, selectors.EVENT_READ, (host, pid))
            while selector.get_map() and (events := selector.select(start_time + timeout - time.monotonic())):
                key = selector.unregister(events[0][0].fd)
                with open(key.fd, "rb") as pipe:
                    if line := pipe.readline():
                        responses[key.data[0]] = Response(**json.loads(line))
                if is_sufficient(responses):
                    elapsed = time.monotonic() - start_time
                    timeout = min(timeout, elapsed + max(MIN_GRACE_PERIOD, 2 * elapsed))
            pending = list(selector.get_map().values())
        for key in pending:
            os.kill(key.data[1], signal.SIGALRM)
        for key in pending:
            os.waitpid(key.data[1], 0)
            os.close(key.fd)
        timed_out = Response(error=f"no response in {timeout:.0f} s", is_unreachable=True)
        return {host: responses.get(host, timed_out) for host in hosts}

    def _run_child(self, host: str, operation: Operation, timeout: float, descriptor: int) -> NoReturn:
        connection: MemberConnection | None = None

        def handle_timeout(*_arguments: object) -> None:
            try:
                if connection:
                    connection.close_shared_connection()
            finally:
                os.killpg(0, signal.SIGKILL)

        try:
            # In a process group of its own, a timeout ends the child's ssh processes and no others.
            os.setpgid(0, 0)
            signal.signal(signal.SIGALRM, handle_timeout)
            # The parent normally sends the signal first. This one applies if the parent was interrupted.
            signal.setitimer(signal.ITIMER_REAL, timeout + 1)
            try:
                connection = MemberConnection(self.action, self.task_vars, host)
                response: Json = {"value": to_native_types("response", operation(connection))}
            except Exception as error:
                is_unreachable = isinstance(error, AnsibleConnectionFailure)
                response = {"error": " ".join(str(error).split()).rstrip("."), "is_unreachable": is_unreachable}
            with open(descriptor, "w") as pipe:
                pipe.write(f"{json.dumps(response)}\n")
        finally:
            os._exit(0)
