"""Runs system programs for the installer."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from collections.abc import Callable

from ..errors import AgentError

# Sudo's PATH can lack the sbin directories.
_SEARCH_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_COMMAND_TIMEOUT = 150


def is_installed(program: str) -> bool:
    return shutil.which(program, path=_SEARCH_PATH) is not None


def run_program(*arguments: str, check: bool = True) -> str:
    """Return the standard output. With `check`, raise AgentError if the program fails. Pass no secret."""
    try:
        process = subprocess.run(
            arguments,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "PATH": _SEARCH_PATH, "LC_ALL": "C.UTF-8", "LANGUAGE": "C"},
            timeout=_COMMAND_TIMEOUT,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise AgentError(f"`{' '.join(arguments)}` failed: {error}") from None
    if check and process.returncode:
        output = " ".join(f"{process.stdout} {process.stderr}".split())[-1000:]
        raise AgentError(f"`{' '.join(arguments)}` exited with {process.returncode}: {output}")
    return process.stdout


def wait_until(condition: Callable[[], object], timeout: float, error_message: str) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise AgentError(error_message)
        time.sleep(0.02)
