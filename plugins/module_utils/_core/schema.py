"""Validates the structure of an API response, so that later code can index it without checks.

A schema is a type or a union of types, a list of one element schema, or a dict of field schemas.
A field whose name ends in `?` may be missing or null. The key `*` stands for every field.
Fields that the schema omits are not validated.
"""

from __future__ import annotations

from types import UnionType
from typing import Any, TypeAlias

Schema: TypeAlias = "type | UnionType | list[Any] | dict[str, Any]"


def find_schema_error(value: Any, schema: Schema) -> str | None:
    """Describe the first mismatch, starting with its path: `.data[3].id is missing`."""
    expected_type: Any = type(schema) if isinstance(schema, list | dict) else schema
    if not isinstance(value, expected_type):
        return " is null" if value is None else f" has the unexpected type {type(value).__name__}"
    if isinstance(schema, list):
        for index, element in enumerate(value):
            if error := find_schema_error(element, schema[0]):
                return f"[{index}]{error}"
    elif isinstance(schema, dict):
        return _find_field_error(value, dict.fromkeys(value, schema["*"]) if "*" in schema else schema)
    return None


def _find_field_error(value: dict[str, Any], schema: dict[str, Any]) -> str | None:
    for key, field_schema in schema.items():
        name = key.removesuffix("?")
        field = value.get(name)
        if type(field) is field_schema or (field is None and name != key):
            continue
        if name not in value:
            return f".{name} is missing"
        if error := find_schema_error(field, field_schema):
            return f".{name}{error}"
    return None
