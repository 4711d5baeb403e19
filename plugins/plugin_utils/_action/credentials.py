"""Keeps credentials out of `environment:`, which Ansible puts on a command line, sends to hosts and shows with -vvv."""

from __future__ import annotations

from typing import Any

from ...module_utils._core.ansible_module import Module
from ...module_utils._core.plan import Json

# Listed here because deriving them would import every provider's libraries in each run.
SECRET_VARIABLES = (
    "CLOUDFLARE_API_KEY",
    "CLOUDFLARE_API_TOKEN",
    "CLOUDFLARE_TOKEN",
    "GCP_ACCESS_TOKEN",
    "GCP_SERVICE_ACCOUNT_CONTENTS",
    "LINODE_API_TOKEN",
    "LINODE_TOKEN",
)
# A task's `environment:` that overrides those of its play.
NO_CREDENTIALS = dict.fromkeys(SECRET_VARIABLES, "")


def extract_credentials(module: Module[Any], environment: Json) -> Json:
    """Remove every credential from `environment`, and return the module's own as options."""
    given = {name: environment.pop(name) for name in SECRET_VARIABLES if str(environment.get(name, "")).strip()}
    options: Json = {}
    for name, option in module.options.items():
        for variable in option["fallback"][1] if "fallback" in option else ():
            if variable in given:
                options.setdefault(name, given[variable])
    return options
