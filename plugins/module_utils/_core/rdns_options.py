"""The options that the reverse DNS modules share."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .addresses import parse_address
from .errors import TaskError
from .names import parse_name
from .parsing import check_size, list_entries, parse_list_option
from .plan import Json

MAX_ADDRESSES = 10_000
# The value of an entry's omitted rdns. Ansible would pass null, and an unset variable must not match every name.
UNSET = "(left out)"

RDNS_OPTIONS: Json = {
    "address": {"type": "list", "elements": "str", "aliases": ["addresses"]},
    "rdns": {"type": "str"},
    "entries": {
        "type": "list",
        "elements": "dict",
        "options": {
            "address": {"type": "list", "elements": "str", "required": True},
            "rdns": {"type": "str", "fallback": (lambda: UNSET,)},
        },
    },
}
RDNS_RULES: Json = {
    "never_null": ("address", "rdns"),
    "mutually_exclusive": [("address", "entries")],
    "required_one_of": [("address", "entries")],
}

_HOST_NAME = re.compile(r"[^*]+\.(?!\d+$)[^.]+")

# The desired name of each address. With state=absent: the name to reset, or None for any name.
RdnsNames = Mapping[str, str | None]


def parse_rdns_options(params: Json) -> RdnsNames:
    names: dict[str, str | None] = {}
    for entry in list_entries(params, "entries", "address", MAX_ADDRESSES):
        text = params["rdns"] if entry["rdns"] in (None, UNSET) else entry["rdns"]
        if text is None and entry is not params and entry["rdns"] is None:
            raise TaskError("An entry's rdns is null; give a name, or omit it and set state=absent to reset any name.")
        name = None if text is None else _parse_host_name(text)
        for address in map(str, map(parse_address, parse_list_option("address", entry["address"], MAX_ADDRESSES))):
            if name is None and params["state"] == "present":
                raise TaskError(f"{address} is given no name; set rdns, or state=absent to reset it.", resource=address)
            if names.setdefault(address, name) != name:
                raise TaskError(
                    f"{address} is given both {names[address]} and {name}, but can have one name; remove one.",
                    resource=address,
                )
        check_size("entries", len(names), MAX_ADDRESSES)
    return names


def _parse_host_name(text: str) -> str:
    if not text.strip():
        raise TaskError("rdns is blank; give a name, or omit it and set state=absent to reset any name.")
    name = parse_name(text)
    if not _HOST_NAME.fullmatch(name):
        raise TaskError(f"rdns {text!r} is not a fully qualified host name; give one like mail.example.com.")
    return name
