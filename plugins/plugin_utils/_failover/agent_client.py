"""Calls the agent on a member. The functions that take a connection run in MemberPool's child processes."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from ...module_utils._agent import paths
from ...module_utils._agent.member import MemberFacts
from ...module_utils._agent.status import AGENT_VERSION, AgentStatus
from ...module_utils._core.errors import TaskError
from ...module_utils._core.plan import Json
from .._action.member_connection import CommandResult, MemberConnection, Response
from .variables import Variables

INSPECT_MODULE = "cloudnet.failover.internal_inspect_member"
INSTALL_MODULE = "cloudnet.failover.internal_install_member"
# The exit code of release 1.1.0 for --json.
USAGE_ERROR = 2
COMMAND_NOT_FOUND = 127
NOT_INSTALLED = "the agent is not installed"
MIN_AGENT_TIMEOUT = 0.1
POLL_INTERVAL = 0.3


def inspect_member(connection: MemberConnection) -> Json:
    """Return MemberFacts as JSON. An installed agent reports them several times as fast as the module."""
    result = connection.run_command(str(paths.EXECUTABLE), "inspect")
    with suppress(ValueError, KeyError, TypeError):
        if (facts := MemberFacts.from_dict(_parse_output(result))).status.version == AGENT_VERSION:
            return facts.to_dict()
    return dict(connection.run_module(INSPECT_MODULE, {})["member"])


def read_status(connection: MemberConnection) -> Json:
    """Return AgentStatus as JSON, in the format of the member's release."""
    result = connection.run_command(str(paths.EXECUTABLE), "status", "--json")
    error = f"the agent cannot be run ({_format_error(result)})"
    if result.exit_code == USAGE_ERROR:
        result, error = connection.run_command("cat", str(paths.STATUS_FILE)), "the agent is not running"
    elif result.exit_code == COMMAND_NOT_FOUND:
        error = NOT_INSTALLED
    try:
        return _parse_output(result)
    except ValueError:
        return AgentStatus("", agent_error=error).to_dict()


def run_agent(connection: MemberConnection, command: str, *arguments: str) -> None:
    if (result := connection.run_command(str(paths.EXECUTABLE), command, *arguments)).exit_code:
        raise TaskError(_format_error(result))


def run_agent_with_status(connection: MemberConnection, command: str, *arguments: str) -> Json:
    """Return AgentStatus as JSON, with the command's `error`. Release 1.1.0 does not support this."""
    result = connection.run_command(str(paths.EXECUTABLE), command, "--json", *arguments)
    try:
        return _parse_output(result)
    except ValueError:
        raise TaskError(_format_error(result)) from None


def has_current_commands(status: AgentStatus) -> bool:
    """Release 1 lacks --json and stored maintenance. The version is empty if the agent cannot be run."""
    return status.version.partition(".")[0] not in ("", "1")


def parse_timeouts(variables: Variables, role: str) -> tuple[str, float]:
    """Return the agent's --timeout option, and the timeout of the whole call, which also covers connecting."""
    seconds = variables.get_float(f"{role}_timeout", 0, 3600)
    return f"--timeout={max(seconds, MIN_AGENT_TIMEOUT):g}", seconds + variables.get_float(
        f"{role}_reach_timeout", 1, 3600
    )


def iter_attempts(timeout: float) -> Iterator[None]:
    """Yield at once, and then at intervals until `timeout` seconds have passed."""
    deadline = time.monotonic() + timeout
    yield
    while time.monotonic() < deadline:
        time.sleep(POLL_INTERVAL)
        yield


def check_responses(responses: Mapping[str, Response]) -> None:
    raise_errors(f"{host}: {response.error}" for host, response in responses.items() if response.error)


def check_reachable_responses(responses: Mapping[str, Response]) -> None:
    """An unreachable member is a state of the group. Any other error, such as a missing sudo password, is not."""
    check_responses({host: response for host, response in responses.items() if not response.is_unreachable})


def raise_errors(errors: Iterable[str]) -> None:
    if message := " ".join(f"{error.rstrip('.')}." for error in errors):
        raise TaskError(message)


def _parse_output(result: CommandResult) -> Json:
    """A login script can print text first, and with a terminal stderr is part of stdout."""
    return dict(json.JSONDecoder().raw_decode(result.stdout, result.stdout.index("{"))[0])


def _format_error(result: CommandResult) -> str:
    """With a terminal, the command's stderr is in stdout, and stderr holds only SSH's closing message."""
    lines = [*result.stdout.splitlines(), *result.stderr.splitlines()]
    text = " ".join(line.strip() for line in lines if not line.startswith(("Shared connection to", "Connection to")))
    return text.strip().rstrip(".") or f"exit code {result.exit_code}"
