"""Steps that add and remove shares.

Linode's share request replaces a Linode's whole share list and has no compare-and-swap. A step therefore contains only
its changes, and the list is read immediately before the write, to minimize the window for a lost update.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._core.errors import add_error_context
from .._core.plan import Change, Request, Step
from .addresses import sort_addresses, strip_prefix_length
from .client import LinodeClient
from .model import Linode
from .paths import SHARE
from .queries import find_ranges, get_linode_addresses


def build_share_change(address: str, linode: Linode, *, is_added: bool) -> Change:
    share = {"address": address, "linode_id": linode.id}
    return Change(f"{address} on {linode.label}", None if is_added else share, share if is_added else None)


def build_share_step(changes: Sequence[Change], sequence_key: str) -> Step:
    """`changes` concern one Linode. `add_share_request_body` adds the request's body."""
    return Step(Request("POST", SHARE), changes, sequence_key)


def get_sharer_id(step: Step) -> int | None:
    """Return the id of the Linode whose share list `step` changes, or None for any other step."""
    share = step.changes[0].before or step.changes[0].after
    return share["linode_id"] if share and step.request.path == SHARE else None


def add_share_request_body(client: LinodeClient, step: Step, linode: Linode) -> Step:
    """Read the Linode's share list, and return `step` with a body that applies its changes to that list."""
    added = {change.after["address"] for change in step.changes if change.after}
    removed = {change.before["address"] for change in step.changes if change.before}
    # Also converts the error to a plain TaskError, so that a failed read is not reported as an unconfirmed write.
    with add_error_context(f"Reading the shares of {linode.label}"):
        addresses = get_linode_addresses(client, [linode])[linode.id]
        ranges = find_ranges(client, addresses.routed_ranges - added - removed, with_owners=False)
    shares = sort_addresses(addresses.get_shares(ranges) - removed | added)
    body = {"linode_id": linode.id, "ips": list(map(strip_prefix_length, shares))}
    return replace(step, request=replace(step.request, body=body))
