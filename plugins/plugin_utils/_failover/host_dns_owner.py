"""The `owner` mark of host_dns's records, and the identity of an inventory.

Format 1 is `host_dns HOST`. Format 2, `host_dns v2 INVENTORY_ID HOST`, adds what pruning needs.
"""

from __future__ import annotations

import hashlib
import re
import socket
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ...module_utils._core.errors import TaskError
from ...module_utils._dns.ownership import MAX_OWNER_LENGTH
from .variables import Variables

_PREFIX = "host_dns "
_MAX_ID_LENGTH = 20
_INVENTORY_ID = rf"[a-z0-9_.-]{{1,{_MAX_ID_LENGTH}}}"
_FORMAT_2 = re.compile(rf"{_PREFIX}v2 ({_INVENTORY_ID}) (.+)")
_MAX_HOST_LENGTH = MAX_OWNER_LENGTH - len(f"{_PREFIX}v2  ") - _MAX_ID_LENGTH
_DIGEST_LENGTH = 10


class HostOwner(NamedTuple):
    # None in format 1.
    inventory_id: str | None
    # One of the results of `list_host_keys`.
    host_key: str


class Inventory(NamedTuple):
    # For new marks.
    id: str
    # The ids of existing marks that belong to this inventory.
    known_ids: set[str]
    is_explicit: bool = False


def format_owner(inventory_id: str, host: str) -> str:
    return f"{_PREFIX}v2 {inventory_id} {list_host_keys(host)[1]}"


def parse_owner(owner: str) -> HostOwner | None:
    if match := _FORMAT_2.fullmatch(owner):
        return HostOwner(match[1], match[2])
    return HostOwner(None, owner.removeprefix(_PREFIX)) if owner.startswith(_PREFIX) else None


def list_host_keys(host: str) -> tuple[str, str]:
    """Return the host's name as each format stores it. Format 2 keeps long names distinct."""
    shortened = f"{host[: _MAX_HOST_LENGTH - _DIGEST_LENGTH - 1]}~{_compute_digest(host)}"
    return host[: MAX_OWNER_LENGTH - len(_PREFIX)], host if len(host) <= _MAX_HOST_LENGTH else shortened


def identify_inventory(
    variables: Variables, host_names: Mapping[str, str], marks: Iterable[tuple[str, HostOwner]]
) -> Inventory:
    """`host_names` maps hosts of the inventory to their DNS names, and `marks` has each record's name and owner.

    A path does not identify an inventory: a dynamic inventory yields another one for each credential. So a derived id
    also has a lineage, which a run adopts only from the records of its own hosts.
    """
    if text := variables.get_text("host_dns_inventory_id"):
        if not re.fullmatch(_INVENTORY_ID, text.lower()):
            raise TaskError(
                f"host_dns_inventory_id is {text}; use at most {_MAX_ID_LENGTH} letters, digits, dots, - and _."
            )
        return Inventory(text.lower(), {text.lower()}, is_explicit=True)
    if awx_id := variables.get_text("awx_inventory_id"):
        inventory_id = f"awx-{_compute_digest(awx_id, variables.get_text('awx_inventory_name') or '')}"
        return Inventory(inventory_id, {inventory_id})
    paths = sorted(str(Path(source).resolve()) for source in variables.get_raw("ansible_inventory_sources") or ())
    prefix = f"{_compute_digest(socket.gethostname(), *paths)}-"
    names_and_keys = {(name, list_host_keys(host)[1]) for host, name in host_names.items()}
    ids = {
        owner.inventory_id
        for name, owner in marks
        if owner.inventory_id and owner.inventory_id.startswith(prefix) and (name, owner.host_key) in names_and_keys
    }
    new_id = (prefix + _compute_digest(*sorted(host_names.values())))[:_MAX_ID_LENGTH]
    return Inventory(min(ids, default=new_id), ids)


def _compute_digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:_DIGEST_LENGTH]
