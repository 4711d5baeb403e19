"""What the agent needs from the client and the reconcilers: a write guard, short timeouts and a permission check."""

from types import SimpleNamespace

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._core import cache, deadline, rate_limiter
from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from ansible_collections.cloudnet.failover.plugins.module_utils._core.runner import run
from ansible_collections.cloudnet.failover.plugins.module_utils._gce.alias_reconciler import AliasReconciler
from ansible_collections.cloudnet.failover.plugins.module_utils._gce.client import ComputeClient
from ansible_collections.cloudnet.failover.plugins.module_utils._gce.external_ip import ExternalIpReconciler
from ansible_collections.cloudnet.failover.plugins.module_utils._gce.forwarding_rule_reconciler import (
    ForwardingRuleReconciler,
)
from tests.simulator.gce import ACCESS_TOKEN
from tests.support.module_runner import FakeClock
from tests.unit.gce.sample_project import STATIC, VIP, WEB_2, A, B, parametrize_variants

FORWARDED = "10.128.0.70"
MOVES = {
    "alias": lambda client: AliasReconciler(client, **WEB_2, aliases=[VIP], move=True),
    "external": lambda client: ExternalIpReconciler(client, **WEB_2, address=STATIC, move=True),
    "forwarded": lambda client: ForwardingRuleReconciler(client, **WEB_2, addresses=[FORWARDED], move=True),
}


@pytest.fixture
def create_client(gce, monkeypatch):
    gce.time = FakeClock()
    gce.add_forwarding_rule(FORWARDED, "web-1")
    gce.add_target_instance("web-2")
    monkeypatch.setattr(deadline, "time", gce.time)
    monkeypatch.setattr(rate_limiter, "time", gce.time)
    monkeypatch.setattr(cache, "_cache", {})
    account = SimpleNamespace(secrets=set(), get_headers=lambda: {"Authorization": f"Bearer {ACCESS_TOKEN}"})
    return lambda **options: ComputeClient(
        deadline.Deadline(600), api_url=gce.api_url, project=gce.project, account=account, **options
    )


@pytest.mark.parametrize("fault", ["429", "503"])
@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_before_write_cancels_retry_after_back_off(gce, create_client, move, fault):
    def check_is_master(_request):
        # The demotion comes later than the client's first back-off, and within the 429's Retry-After.
        if gce.time.skipped > 0.5:
            raise TaskError("Demoted.")

    before = gce.get_snapshot()
    gce.interceptors.append(lambda call: gce.is_write(call) and gce.time.skipped <= 0.5 and fault)
    assert str(run(move(create_client(before_write=check_is_master))).error) == "Demoted."
    assert gce.writes
    assert gce.get_snapshot() == before


def test_request_timeout_resends_unanswered_write_and_polls_on_new_connections(gce, create_client):
    gce.operation_seconds = 1
    gce.interceptors.append(lambda call: gce.is_write(call) and len(gce.writes) == 1 and "applied-timeout")
    assert not run(MOVES["alias"](create_client(request_timeout=1))).error
    assert gce.get_holder(VIP) == "web-2"
    assert gce.writes[0].get_parameter("requestId") == gce.writes[1].get_parameter("requestId")
    assert not [call for call in gce.log if call.path.endswith("/wait")]
    assert gce.log[-1].client_port != gce.log[-2].client_port


@pytest.mark.parametrize(("mode", "reason"), [("fail", "HTTP 503"), ("hang", "timed out")])
def test_request_to_zone_in_outage_fails(gce, create_client, mode, reason):
    gce.start_zone_outage(A, mode)
    with pytest.raises(TaskError, match=reason):
        create_client(request_timeout=0.05 if mode == "hang" else 5).get(
            "projects", gce.project, "zones", A, "instances", "web-1"
        )


@pytest.mark.parametrize(
    ("kind", "permission"),
    [
        ("alias", "instances.updateNetworkInterface"),
        ("alias", "subnetworks.use"),
        ("external", "instances.addAccessConfig"),
        ("external", "instances.deleteAccessConfig"),
        ("external", "addresses.use"),
        ("external", "subnetworks.useExternalIp"),
        ("forwarded", "targetInstances.use"),
    ],
)
def test_check_permissions_names_missing_permission(gce, create_client, kind, permission):
    reconciler = MOVES[kind](create_client())
    reconciler.check_permissions(state := reconciler.read())
    gce.denied_permissions.add(f"compute.{permission}")
    with pytest.raises(TaskError, match=f"lacks compute.{permission} on") as raised:
        reconciler.check_permissions(state)
    assert (raised.value.status, gce.writes) == (403, [])


def test_unavailable_permission_test_does_not_block_move(gce, create_client):
    gce.denied_permissions.add("compute.subnetworks.list")
    reconciler = MOVES["alias"](create_client())
    reconciler.check_permissions(reconciler.read())
    assert 403 in [call.status for call in gce.log]


@parametrize_variants
@pytest.mark.parametrize("address", ["10.128.0.2", FORWARDED], ids=["found by planner", "found by API"])
def test_error_of_batch_names_failed_alias(create_client, address):
    client = create_client()
    client.release_timeout = 2
    try:
        error = run(AliasReconciler(client, **WEB_2, aliases=["10.128.0.61", address, "10.128.0.62"])).error
    except TaskError as raised:
        error = raised
    assert error.resource == f"alias {address}/32"


def test_operation_in_zone_in_outage_finishes_only_after_outage(gce, create_client):
    gce.operation_seconds = 5
    gce.observers.append(lambda call: gce.is_write(call) and gce.start_zone_outage(B))
    client = create_client()
    client.deadline.shorten(20)
    assert run(AliasReconciler(client, **WEB_2, aliases=["10.128.0.61"])).unconfirmed
    assert gce.get_holder("10.128.0.61") is None
    gce.end_zone_outage(B)
    assert gce.get_holder("10.128.0.61") == "web-2"
