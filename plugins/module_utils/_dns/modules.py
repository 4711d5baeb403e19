"""Builds a provider's record modules. The options are documented in the `dns` fragment."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._core.ansible_module import Api, InfoModule, Provider, StateModule
from .._core.plan import Json
from .backend import Backend
from .info import read_record_info
from .reconciler import create_reconciler

_ZONE_OPTION = {"zone": {"type": "str", "aliases": ["domain"]}}
_RECORD_OPTIONS = {
    # Raw, because Ansible would turn 1.10 into "1.1", and split a TXT value at its commas.
    "name": {"type": "raw", "aliases": ["record"]},
    "type": {"type": "str"},
    "value": {"type": "raw", "aliases": ["content"]},
    "data": {"type": "dict"},
    "priority": {"type": "int"},
    "ttl": {"type": "raw"},
    "owner": {"type": "str"},
    "switched": {"type": "bool"},
    "exclusive": {"type": "bool", "default": False, "aliases": ["solo"]},
    "records": {"type": "list", "elements": "raw"},
    "purge": {"type": "bool", "default": False},
    "purge_ignore": {"type": "list", "elements": "str"},
    "max_deletes": {"type": "int", "default": 10},
}
_INFO_OPTIONS = {
    "name": {"type": "list", "elements": "raw", "aliases": ["names", "record"]},
    "type": {"type": "list", "elements": "str", "aliases": ["types"]},
}


def create_record_module(
    provider: Provider[Api],
    create_backend: Callable[[Api, Json], Backend[Any]],
    options: Json | None = None,
    **rules: Any,
) -> StateModule[Api]:
    return StateModule(
        provider,
        lambda client, params: create_reconciler(create_backend(client, params), params),
        _ZONE_OPTION | _RECORD_OPTIONS | (options or {}),
        never_null=("name", "value", "data", "records"),
        mutually_exclusive=[("value", "data", "records")],
        **rules,
    )


def create_info_module(
    provider: Provider[Api], create_backend: Callable[[Api, Json], Backend[Any]], options: Json | None = None
) -> InfoModule[Api]:
    return InfoModule(
        provider,
        lambda client, params: read_record_info(create_backend(client, params), params),
        _ZONE_OPTION | _INFO_OPTIONS | (options or {}),
        never_null=("name",),
    )
