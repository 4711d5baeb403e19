"""Builds the write requests that several planners share."""

from __future__ import annotations

from collections.abc import Mapping

from .._core.plan import Request
from .paths import ASSIGN, IPS


def build_assign_request(region: str, target_ids: Mapping[str, int]) -> Request:
    assignments = [{"address": address, "linode_id": linode_id} for address, linode_id in target_ids.items()]
    return Request("POST", ASSIGN, {"region": region, "assignments": assignments})


def build_rdns_request(address: str, name: str | None) -> Request:
    """A `name` of None restores the default."""
    return Request("PUT", (*IPS, address), {"rdns": name}, idempotent=True)
