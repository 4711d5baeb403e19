"""Sets Network Helper: one setting with Linode interfaces, otherwise one in each configuration profile."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus

from .._core.errors import ApiError, TaskError
from .._core.parallel import map_concurrently
from .._core.plan import Change, Json, Plan, Request, Step
from .client import LinodeClient
from .model import Linode
from .options import parse_linodes
from .paths import INSTANCES
from .queries import get_linodes
from .reconciler import LinodeReconciler

INTERFACE_SETTINGS = ("interfaces", "settings")


@dataclass(frozen=True)
class NetworkHelperSpec:
    linode_names: Sequence[str]
    enabled: bool
    force: bool


@dataclass(frozen=True)
class HelperSetting:
    enabled: bool
    # For a configuration profile: its id and all of its helpers, which an update must repeat.
    config_id: int | None = None
    helpers: Mapping[str, bool] | None = None


NetworkHelperState = Mapping[Linode, Sequence[HelperSetting]]


def plan_network_helper(spec: NetworkHelperSpec, state: NetworkHelperState) -> Plan:
    steps = [
        _build_step(spec, linode, setting)
        for linode, settings in state.items()
        for setting in settings
        if setting.enabled != spec.enabled
    ]
    missing_prerequisites = [
        f"{linode.label} has no configuration profile, which Network Helper requires; create one first."
        for linode, settings in state.items()
        if spec.enabled and not settings
    ]
    results = [{"id": linode.id, "label": linode.label, "network_helper": spec.enabled} for linode in state]
    return Plan({"linodes": results}, steps, missing_prerequisites=missing_prerequisites)


def _build_step(spec: NetworkHelperSpec, linode: Linode, setting: HelperSetting) -> Step:
    path: tuple[str | int, ...]
    body: Json
    if setting.config_id is not None:
        resource, path = f"{linode.label} profile {setting.config_id}", ("configs", setting.config_id)
        body = {"helpers": {**(setting.helpers or {}), "network": spec.enabled}}
    elif linode.is_offline or spec.force:
        resource, path, body = linode.label, INTERFACE_SETTINGS, {"network_helper": spec.enabled}
    else:
        raise TaskError(
            f"{linode.label} uses Linode interfaces, so Linode requires it to be offline to change Network Helper; "
            f"power it off, run linode_network_helper with state={'present' if spec.enabled else 'absent'}, and boot "
            "it. That module's force=true sends the request to a running Linode, which may reject it.",
            resource=linode.label,
        )
    change = Change(resource, {"network_helper": setting.enabled}, {"network_helper": spec.enabled})
    return Step(Request("PUT", (*INSTANCES, linode.id, *path), body, idempotent=True), [change], linode.label)


def create_network_helper_reconciler(client: LinodeClient, params: Json) -> NetworkHelperReconciler:
    spec = NetworkHelperSpec(parse_linodes(params["linode"]), params["state"] == "present", params["force"])
    return NetworkHelperReconciler(client, spec)


class NetworkHelperReconciler(LinodeReconciler[NetworkHelperState]):
    def __init__(self, client: LinodeClient, spec: NetworkHelperSpec) -> None:
        self.client = client
        self._spec = spec
        self._linodes = list(dict.fromkeys(get_linodes(client, spec.linode_names)))

    def read(self) -> NetworkHelperState:
        return dict(zip(self._linodes, map_concurrently(self._read_settings, self._linodes), strict=True))

    def plan(self, state: NetworkHelperState) -> Plan:
        return plan_network_helper(self._spec, state)

    def classify_error(self, step: Step, error: ApiError) -> TaskError:
        label = step.changes[0].resource
        if error.status == HTTPStatus.BAD_REQUEST and any(
            linode.label == label and not linode.is_offline for linode in self._linodes
        ):
            return TaskError(f"{label} is running and uses Linode interfaces, so power it off first: {error}")
        return super().classify_error(step, error)

    def get_resources(self, plan: Plan, responses: Sequence[Json]) -> Json | None:
        values = {
            response["network_helper"]
            if step.request.path[-2:] == INTERFACE_SETTINGS
            else response["helpers"]["network"]
            for step, response in zip(plan.steps, responses, strict=True)
        }
        return plan.resources if values == {self._spec.enabled} else None

    def _read_settings(self, linode: Linode) -> list[HelperSetting]:
        if linode.has_interfaces:
            return [HelperSetting(self.client.get(*INSTANCES, linode.id, *INTERFACE_SETTINGS)["network_helper"])]
        configs = self.client.list_all(*INSTANCES, linode.id, "configs")
        return [HelperSetting(config["helpers"]["network"], config["id"], config["helpers"]) for config in configs]
