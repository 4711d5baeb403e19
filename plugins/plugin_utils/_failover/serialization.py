"""Restores dataclasses from the JSON form in which they pass between tasks."""

from __future__ import annotations

from dataclasses import is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

_get_field_types = cache(get_type_hints)


def decode[Decoded](data_type: type[Decoded], value: Any) -> Decoded:
    """Reverse `dataclasses.asdict`. Keys that are not fields, such as a registered result's `changed`, are ignored."""
    decoded: Decoded = _decode(data_type, value)
    return decoded


def _decode(data_type: Any, value: Any) -> Any:
    origin, arguments = get_origin(data_type), get_args(data_type)
    if value is None:
        return None
    if origin is UnionType:
        return _decode(next(argument for argument in arguments if argument is not NoneType), value)
    if origin in (list, tuple):
        return origin(_decode(arguments[0], item) for item in value)
    if origin is dict:
        return {key: _decode(arguments[1], item) for key, item in value.items()}
    if isinstance(data_type, type) and is_dataclass(data_type):
        field_types = _get_field_types(data_type)
        return data_type(**{name: _decode(field_types[name], value[name]) for name in field_types if name in value})
    return value
