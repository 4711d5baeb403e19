"""The reconciler of gce_alias_ip."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from .._core.errors import TaskError
from .._core.parallel import run_concurrently
from .._core.parsing import check_not_exclusive_and_absent
from .._core.plan import Change, Plan
from .alias_plan import RESOURCE_PREFIX, AliasSpec, AliasState, match_existing_aliases, parse_aliases, plan_aliases
from .client import ComputeClient
from .instances import AssignmentSearch, get_instance, search_assignments
from .networks import is_overlapping
from .reconciler import ComputeReconciler, Permissions
from .resource_paths import parse_instance_path
from .subnetworks import get_subnetwork


class AliasReconciler(ComputeReconciler[AliasState]):
    def __init__(
        self,
        client: ComputeClient,
        *,
        instance: str,
        aliases: Sequence[Any],
        zone: str | None = None,
        interface: str | None = None,
        state: str = "present",
        exclusive: bool = False,
        move: bool = False,
    ) -> None:
        check_not_exclusive_and_absent(state, exclusive, "to remove every alias, give aliases: [] instead")
        self.client = client
        self._instance_path = parse_instance_path(instance, zone, client.project)
        self._interface = interface
        self._spec = AliasSpec(parse_aliases(aliases), state == "present", exclusive, move)
        if state == "absent" and any(alias.cidr is None for alias in self._spec.aliases):
            raise TaskError("A mask does not say which alias to remove; give its address or CIDR.")

    def read_once(self) -> AliasState:
        instance = get_instance(self.client, self._instance_path)
        self._instance_path = instance.path
        nics = instance.nics if self._interface is None else [instance.select_nic(self._interface)]
        existing = match_existing_aliases(self._spec.aliases, nics)
        new = [alias for alias in self._spec.aliases if alias not in existing]
        if not new or not self._spec.present:
            return AliasState(nics)
        paths = list(dict.fromkeys(nic.subnetwork for nic in nics if nic.subnetwork))
        cidrs = [alias.cidr for alias in new if alias.cidr is not None]
        search, *subnetworks = run_concurrently(
            partial(search_assignments, self.client, instance.path.project, paths, cidrs)
            if cidrs
            else AssignmentSearch,
            *(partial(get_subnetwork, self.client, path) for path in paths),
        )
        return AliasState(nics, dict(zip(paths, subnetworks, strict=True)), search)

    def plan(self, state: AliasState) -> Plan:
        return plan_aliases(self._spec, state)

    def get_attach_permissions(self, state: AliasState) -> Permissions:
        locations = [change.after for change in self.plan(state).changes]
        nics = [nic for nic in state.nics if nic.location in locations]
        return {nic.instance: ["compute.instances.updateNetworkInterface"] for nic in nics} | {
            nic.subnetwork: ["compute.subnetworks.use"] for nic in nics if nic.subnetwork
        }

    def build_rollback(self, initial_state: AliasState, changes: Sequence[Change]) -> list[AliasRollback]:
        """Restore removed aliases only if their removal was to be followed by an addition."""
        if not any(change.after for change in self.plan(initial_state).changes):
            return []
        removed_aliases = defaultdict(list)
        for change in changes:
            if holder := change.before:
                path = self._instance_path._replace(location=holder["zone"], name=holder["instance"])
                removed_aliases[path, holder["interface"]].append(change.resource.removeprefix(RESOURCE_PREFIX))
        return [
            AliasRollback(self.client, instance=str(path), interface=interface, aliases=aliases)
            for (path, interface), aliases in removed_aliases.items()
        ]


class AliasRollback(AliasReconciler):
    """Adds only the unassigned aliases, so that one with a new holder does not block the others."""

    def plan(self, state: AliasState) -> Plan:
        assigned = [assignment.cidr for assignment in state.search.assignments]
        unassigned = [
            alias
            for alias in self._spec.aliases
            if alias.cidr is not None and not any(is_overlapping(alias.cidr, cidr) for cidr in assigned)
        ]
        return plan_aliases(replace(self._spec, aliases=unassigned), state)
