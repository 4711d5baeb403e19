"""The reconciler of ip_share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

from .._core.parallel import run_concurrently
from .._core.parsing import check_not_exclusive_and_absent, list_unallocated_warnings
from .._core.plan import Json, Plan, Step
from .addresses import is_ipv6, is_private
from .client import LinodeClient
from .model import Address, Linode, LinodeAddresses, Range
from .options import parse_addresses_and_ranges, parse_linodes
from .queries import (
    MAX_INDIVIDUAL_LOOKUPS,
    find_addresses,
    find_linodes,
    find_ranges,
    get_linode_addresses,
    get_linodes,
    get_linodes_by_id,
    list_linodes,
)
from .reconciler import LinodeReconciler
from .share_plan import ShareSpec, ShareState, plan_share
from .share_steps import add_share_request_body, get_sharer_id


def create_share_reconciler(client: LinodeClient, params: Json) -> ShareReconciler:
    check_not_exclusive_and_absent(
        params["state"], params["exclusive"], "to remove every share, omit state and set ips=[]"
    )
    spec = ShareSpec(
        linode_names=parse_linodes(params["linode"]),
        ips=dict.fromkeys(parse_addresses_and_ranges("ips", params["ips"])).keys(),
        is_present=params["state"] == "present",
        exclusive=params["exclusive"],
        force=params["force"],
        missing_prerequisites=list_unallocated_warnings(params),
    )
    return ShareReconciler(client, spec)


class ShareReconciler(LinodeReconciler[ShareState]):
    def __init__(self, client: LinodeClient, spec: ShareSpec) -> None:
        self.client = client
        self._spec = spec
        # After its last share is removed, a range may be in no Linode's address list.
        self._previous_ranges: set[str] = set()
        # The owners whose ranges have since been shared, so that later reads can omit them.
        self._finished_owner_ids: set[int] = set()
        # Most of a task's addresses are new, and these are cheap, so the first read fetches them speculatively.
        ipv4 = [text for text in spec.ips if spec.is_present and not is_ipv6(text) and not is_private(text)]
        self._addresses_to_prefetch = ipv4 if len(ipv4) <= MAX_INDIVIDUAL_LOOKUPS else []

    @cached_property
    def _linodes(self) -> list[Linode]:
        linodes = (get_linodes if self._spec.is_present else find_linodes)(self.client, self._spec.linode_names)
        return list(dict.fromkeys(filter(None, linodes)))

    @cached_property
    def _writable_linodes(self) -> dict[int, Linode]:
        """The task's Linodes, and the owners of its ranges that are not shared yet."""
        linodes, ranges = run_concurrently(
            lambda: {linode.id: linode for linode in self._linodes},
            lambda: find_ranges(self.client, self._spec.ips if self._spec.is_present else (), with_owners=False),
        )
        owners = get_linodes_by_id(self.client, {item.linode_id for item in ranges.values()} - linodes.keys())
        return {**linodes, **{owner.id: owner for owner in owners}}

    def lock(self) -> AbstractContextManager[None]:
        return self.lock_linodes(self._writable_linodes)

    def read(self) -> ShareState:
        spec = self._spec
        linodes = [linode for linode in self._writable_linodes.values() if linode.id not in self._finished_owner_ids]
        prefetch, self._addresses_to_prefetch = self._addresses_to_prefetch, []
        linode_addresses, ranges, prefetched = run_concurrently(
            lambda: get_linode_addresses(self.client, linodes),
            lambda: self._find_ranges([*spec.ips, *self._previous_ranges]),
            lambda: find_addresses(self.client, prefetch),
        )
        ranges |= self._find_ranges(self._list_ranges_to_query(linode_addresses.values()) - ranges.keys())
        plain_owner_ids = {item.linode_id for item in ranges.values() if not item.is_bgp}
        self._finished_owner_ids = (
            self._writable_linodes.keys() - plain_owner_ids - {linode.id for linode in self._linodes}
        )
        named = [linode_addresses[linode.id] for linode in self._linodes]
        if spec.exclusive:
            self._previous_ranges.update(cidr for owned in named for cidr in owned.get_shares(ranges) if is_ipv6(cidr))
        new_ipv4 = [
            text
            for text in spec.ips
            if spec.is_present and not is_ipv6(text)
            if any(text not in owned.shared_ipv4 and not owned.is_owner_of(text) for owned in named)
        ]
        addresses, all_linodes = run_concurrently(
            lambda: find_addresses(self.client, [text for text in new_ipv4 if text not in prefetch]),
            # Many addresses may have many owners, which one listing returns without waiting for the addresses.
            lambda: list_linodes(self.client) if len(new_ipv4) > MAX_INDIVIDUAL_LOOKUPS and not spec.force else [],
        )
        addresses |= {text: prefetched[text] for text in new_ipv4 if text in prefetched}
        owners = (
            {} if spec.force else self._get_owner_public_addresses(addresses.values(), linode_addresses, all_linodes)
        )
        return ShareState(self._linodes, linode_addresses, ranges, addresses, owners)

    def plan(self, state: ShareState) -> Plan:
        return plan_share(self._spec, state)

    def write(self, step: Step) -> Any:
        if sharer_id := get_sharer_id(step):
            step = add_share_request_body(self.client, step, self._writable_linodes[sharer_id])
        return super().write(step)

    def _find_ranges(self, addresses: Iterable[str]) -> dict[str, Range]:
        # The owner of a shared range matters only for the order of removals.
        return find_ranges(self.client, addresses, with_owners=self._spec.can_remove)

    def _list_ranges_to_query(self, linodes: Iterable[LinodeAddresses]) -> set[str]:
        """A range without a static route is shared. More is needed about it only if it may be removed."""
        return {cidr for owned in linodes for cidr in (owned.ranges if self._spec.exclusive else owned.routed_ranges)}

    def _get_owner_public_addresses(
        self,
        addresses: Iterable[Address],
        linode_addresses: Mapping[int, LinodeAddresses],
        known_linodes: Iterable[Linode],
    ) -> dict[str, list[str]]:
        owner_ids = {item.linode_id for item in addresses if item.public}
        other_ids = owner_ids - linode_addresses.keys()
        other_owners = [linode for linode in known_linodes if linode.id in other_ids]
        other_owners += get_linodes_by_id(self.client, other_ids - {linode.id for linode in other_owners})
        return {
            **{owner.label: [address for address in owner.ipv4 if not is_private(address)] for owner in other_owners},
            **{
                owned.linode.label: list(owned.public)
                for owned in linode_addresses.values()
                if owned.linode.id in owner_ids
            },
        }


class ShareRollback(ShareReconciler):
    def lock(self) -> AbstractContextManager[None]:
        """The task that is rolled back still holds its locks."""
        return nullcontext()
