"""Reads the variable names and defaults that the roles declare."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from ansible.module_utils.common.yaml import yaml_load

ROLES_DIRECTORY = Path(__file__).parents[3] / "roles"


def get_default(name: str) -> Any:
    """Ansible cannot supply it: a blank extra variable hides a default, and so does calling another role's tasks."""
    return _load_defaults().get(name)


@cache
def list_role_variables(role: str) -> list[str]:
    specs = yaml_load((ROLES_DIRECTORY / role / "meta/argument_specs.yml").read_bytes())
    return list(specs["argument_specs"]["main"]["options"])


@cache
def _load_defaults() -> dict[str, Any]:
    return {
        name: value
        for path in ROLES_DIRECTORY.glob("*/defaults/main.yml")
        for name, value in yaml_load(path.read_bytes()).items()
    }
