"""Explains how to rewrite a task that uses the per-type options of community.general.cloudflare_dns."""

from __future__ import annotations

import json

from .._core.errors import TaskError
from .._core.plan import Json

# For each type: the options that become labels in front of the name, and those that become fields before the value.
_LAYOUTS = {
    "CAA": ((), ("flag", "tag")),
    "DS": ((), ("key_tag", "algorithm", "hash_type")),
    "SRV": (("service", "proto"), ("priority", "weight", "port")),
    "SSHFP": ((), ("algorithm", "hash_type")),
    "TLSA": (("port", "proto"), ("cert_usage", "selector", "hash_type")),
}
_SEPARATE_OPTIONS = {option for layout in _LAYOUTS.values() for options in layout for option in options} - {"priority"}
_DEFAULTS = {"priority": 1, "weight": 1}


def check_separate_options(arguments: Json) -> None:
    if not (given := sorted(_SEPARATE_OPTIONS & arguments.keys())):
        return
    problem = f"cf_record does not have these options of community.general.cloudflare_dns: {', '.join(given)}."
    record_type = str(arguments.get("type")).strip().upper()
    if record_type not in _LAYOUTS:
        raise TaskError(f"{problem} Remove them; they apply only to the types {', '.join(_LAYOUTS)}.")
    options = _DEFAULTS | {name: value for name, value in arguments.items() if value is not None}
    label_options, field_options = _LAYOUTS[record_type]

    def get_text(option: str) -> str:
        """A missing option is shown as a placeholder."""
        return str(options.get(option, option.upper())).strip()

    name = str(options.get("name", options.get("record", "@")))
    labels = [f"_{get_text(option).lstrip('_')}" for option in label_options]
    name = ".".join(labels if labels and name == "@" else [*labels, name])
    last_field = get_text("content" if "content" in options else "value")
    value = " ".join([*map(get_text, field_options), json.dumps(last_field) if record_type == "CAA" else last_field])
    rewritten = json.dumps({"name": name, "type": record_type, "value": value}, ensure_ascii=False)
    raise TaskError(f"{problem} Remove them, and set {rewritten}.")
