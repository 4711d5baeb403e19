"""Unpacks the agent's code. Each version has its own directory, so a running agent never sees a mix of two."""

from __future__ import annotations

import io
import os
import shutil
import zipfile

from .commands import run_program
from .templates import LIBRARY_DIRECTORY


def install_library(archive: bytes, agent_digest: str) -> None:
    directory = LIBRARY_DIRECTORY / agent_digest
    temporary_directory = directory.with_suffix(".tmp")
    shutil.rmtree(temporary_directory, ignore_errors=True)
    with zipfile.ZipFile(io.BytesIO(archive)) as zip_file:
        extracted_paths = [zip_file.extract(name, temporary_directory) for name in zip_file.namelist()]
    # After a power loss, the directory must not exist with empty files.
    for path in extracted_paths:
        with open(path, "rb") as file:
            os.fsync(file.fileno())
    shutil.rmtree(directory, ignore_errors=True)
    temporary_directory.rename(directory)


def check_library(python: str, agent_digest: str, *, uses_gce: bool) -> None:
    """Import the code before a running agent reloads it. This also caches the bytecode, which shortens the reload."""
    modules = ["cli", "daemon", *(["drivers.gce_api"] if uses_gce else [])]
    imports = ", ".join(f"cloudnet._agent.{module}" for module in modules)
    script = f"import sys; sys.path.insert(0, '{LIBRARY_DIRECTORY / agent_digest}'); import {imports}"
    run_program(python, "-ISWignore", "-c", script)


def remove_other_libraries(agent_digest: str) -> None:
    for directory in LIBRARY_DIRECTORY.iterdir():
        if directory.name != agent_digest:
            shutil.rmtree(directory)
