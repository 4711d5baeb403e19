"""Normalizes and validates a task's arguments against a module's options."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.errors import UnsupportedError

from ...module_utils._core.ansible_module import Module
from ...module_utils._core.errors import TaskError
from ...module_utils._core.parsing import from_json
from ...module_utils._core.plan import Json
from ...module_utils._core.result import mask

MAX_DEPTH = 20
_PLAIN_TYPES = frozenset({str, int, bool, type(None)})
RAW_LIST = {"type": "list", "elements": "raw"}


class NotStaticError(Exception):
    """The value may need Ansible's templating."""


def normalize_arguments(module: Module[Any], arguments: Mapping[str, Any]) -> Json:
    """Accept unambiguous input that Ansible's validator rejects, such as one mapping in place of a list."""
    names = {alias: name for name, option in module.options.items() for alias in option.get("aliases", ())}
    normalized: Json = {}
    for given_name, value in arguments.items():
        name = names.get(given_name, given_name)
        option = module.options.get(name, {})
        if value is None and name in module.never_null:
            raise TaskError(f"{given_name} is null; give it a value, or leave the option out.")
        # A null would override the option's environment variable and its default.
        if value is not None or not option.keys() & {"fallback", "default"}:
            normalized[given_name] = _normalize_value(given_name, option, to_native_types(given_name, value))
    if module.check_arguments:
        module.check_arguments(normalized)
    return normalized


def validate(module: Module[Any], name: str, arguments: Json) -> tuple[Json, list[str]]:
    """Return the parameters and warnings that AnsibleModule would produce, or raise its error."""
    # The validator would only copy these, slowly.
    raw_lists = {
        option: value
        for option, value in arguments.items()
        if isinstance(value, list) and module.options.get(option) == RAW_LIST
    }
    validation = ArgumentSpecValidator(module.options, **module.rules).validate(
        arguments | {option: [] for option in raw_lists}
    )
    params: Json = validation.validated_parameters | raw_lists
    if validation.error_messages:
        is_unsupported = isinstance(validation.errors[0], UnsupportedError)
        text = (f"Unsupported parameters for ({name}) module: " if is_unsupported else "") + validation.errors.msg
        raise TaskError(mask({"msg": text}, module.get_secrets(params))["msg"])
    return params, [
        f"Both option {option} and its alias {alias} are set."
        for option, spec in module.options.items()
        for alias in spec.get("aliases", ())
        if option in arguments and alias in arguments
    ]


def _normalize_value(name: str, option: Json, value: Any) -> Any:
    if isinstance(value, str) and "choices" in option:
        return {str(choice).lower(): choice for choice in option["choices"]}.get(value.strip().lower(), value)
    if option.get("no_log") and isinstance(value, dict):
        # Of a secret mapping, Ansible would mask each value wherever it occurs, even the project's name.
        return json.dumps(value)
    if option.get("type") != "list":
        return value
    if isinstance(value, str):
        # Ansible would split JSON at every comma.
        value = to_native_types(name, from_json(value))
    return [value] if isinstance(value, dict) else value


def _is_flat_mapping(value: Any) -> bool:
    """Return whether `value` is a native dict of native scalars, as most items of a bulk list are."""
    return type(value) is dict and _PLAIN_TYPES.issuperset(map(type, (*value, *value.values())))


def copy_static_data(value: Any, depth: int = MAX_DEPTH) -> Any:
    """Return `value` in native types. Raises NotStaticError for a template, a vaulted or an undefined value."""
    # Ansible renders only strings that are tagged as trusted, so never a plain `str`.
    if type(value) in _PLAIN_TYPES or _is_flat_mapping(value):
        return value
    if isinstance(value, str):
        if "{" in value or value.startswith("#jinja2:"):
            raise NotStaticError
        return "".join((value, ""))
    if isinstance(value, int | float):
        return value + 0
    # The methods of the base classes do not render the elements of Ansible's lazy containers.
    if depth and isinstance(value, dict):
        return {copy_static_data(key): copy_static_data(item, depth - 1) for key, item in dict.items(value)}
    if depth and isinstance(value, list):
        return [copy_static_data(item, depth - 1) for item in list.__iter__(value)]
    raise NotStaticError


def to_native_types(name: str, value: Any, depth: int = MAX_DEPTH) -> Any:
    """Convert Ansible's types (tagged, lazy, vaulted), as serialization for a separate process does."""
    if type(value) in _PLAIN_TYPES or _is_flat_mapping(value):
        return value
    if isinstance(value, str):
        return "".join((value, ""))
    if isinstance(value, int | float):
        return value + 0
    if not depth:
        raise TaskError(f"{name} is nested more than {MAX_DEPTH} levels deep; flatten it.")
    if isinstance(value, Mapping):
        return {
            to_native_types(name, key, depth): to_native_types(name, item, depth - 1) for key, item in value.items()
        }
    if isinstance(value, list | tuple | set):
        return [to_native_types(name, item, depth - 1) for item in value]
    return str(value)
