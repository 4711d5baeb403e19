"""The smallest possible provider, for testing the core on its own: a set of named items."""

from dataclasses import dataclass

from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import (
    ApiError,
    ConflictError,
    ResourceNotReadyError,
)
from ansible_collections.cloudnet.failover.plugins.module_utils._core.http_client import Client
from ansible_collections.cloudnet.failover.plugins.module_utils._core.plan import Change, Plan, Request, Step
from ansible_collections.cloudnet.failover.plugins.module_utils._core.rate_limiter import Quota
from ansible_collections.cloudnet.failover.plugins.module_utils._core.reconciler import Reconciler
from tests.simulator.server import Response, Simulator, route

TOKEN = "fake-token-0123456789"


class FakeApi(Simulator):
    def __init__(self):
        super().__init__()
        self.items = set()

    def build_error(self, status, text):
        return Response(status, {"error": text})

    @route("GET", "/items")
    def list_items(self, call):
        return {"items": sorted(self.items)}

    @route("PUT", "/items/{}")
    def add(self, call, name):
        self.items.add(name)
        return {}

    @route("DELETE", "/items/{}")
    def remove(self, call, name):
        self.items.discard(name)
        return {}

    def reject(self, name, status=400):
        self.interceptors.append(lambda call: call.path == f"/items/{name}" and self.build_error(status, f"no {name}"))


class FakeClient(Client):
    api_name = "Fake API"

    def get_auth_headers(self):
        return {"Authorization": f"Bearer {TOKEN}"}

    def check(self, request, status, body):
        if status == 409:
            raise ConflictError(body["error"])
        if status == 425:
            raise ResourceNotReadyError(body["error"], "the item")
        if status != 200:
            raise ApiError(body["error"], status)

    def parse_quota(self, headers):
        return Quota(int(headers["Left"]), float(headers["Reset"])) if "Left" in headers else None


@dataclass
class FakeReconciler(Reconciler):
    """Removes, then adds, in one sequence. Removed items are restored if that fails."""

    client: FakeClient
    add: tuple = ()
    remove: tuple = ()
    at_most_once: bool = False

    def read(self):
        return set(self.client.get("items")["items"])

    def plan(self, state):
        removals = [Step(Request("DELETE", ("items", n)), [Change(n, {}, None)]) for n in self.remove if n in state]
        additions = [
            Step(Request("PUT", ("items", name)), [Change(name, None, {})], at_most_once=self.at_most_once)
            for name in self.add
            if name not in state
        ]
        return Plan({"items": sorted(state - {*self.remove} | {*self.add})}, removals + additions)

    def build_rollback(self, initial_state, changes):
        return [FakeReconciler(self.client, add=[change.resource for change in changes if change.action == "delete"])]
