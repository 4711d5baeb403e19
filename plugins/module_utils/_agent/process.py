"""Runs a user's command: a health check, the promote command or the notify command."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

# A child that inherited these could report to systemd in the agent's name.
_SYSTEMD_VARIABLES = ("NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC")


def run_command(arguments: Sequence[str], timeout: float, variables: Mapping[str, str] | None = None) -> str | None:
    """Run without a shell. Return None on success, else a phrase such as "exits with 1" that contains no argument.

    On a timeout, the command's whole process group is killed.
    """
    environment = {name: value for name, value in os.environ.items() if name not in _SYSTEMD_VARIABLES}
    try:
        process = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**environment, **(variables or {})},
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return f"fails ({getattr(error, 'strerror', None) or type(error).__name__})"
    try:
        exit_code = process.wait(timeout)
    except subprocess.TimeoutExpired:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        return "times out"
    return f"exits with {exit_code}" if exit_code else None
