"""Behaviour that all Compute Engine modules share: operations, concurrent writers, and name validation."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
import urllib3

from ansible_collections.cloudnet.failover.plugins.module_utils._core import cache, deadline
from ansible_collections.cloudnet.failover.plugins.module_utils._core.runner import run
from ansible_collections.cloudnet.failover.plugins.module_utils._gce.alias_reconciler import AliasReconciler
from ansible_collections.cloudnet.failover.plugins.module_utils._gce.client import ComputeClient
from ansible_collections.cloudnet.failover.plugins.module_utils._gce.range_reconciler import RangeReconciler
from tests.simulator.gce import ACCESS_TOKEN, protocol
from tests.simulator.server import Response
from tests.support.ansible import ROOT
from tests.support.module_runner import FakeClock, get_error_message, run_module, run_module_ok
from tests.unit.gce.sample_project import DEFAULT, STATIC, VIP, WEB_2, parametrize_variants

ADD = WEB_2 | {"aliases": "10.128.0.61"}


@pytest.mark.parametrize("concurrent_write", ["in-operation", "stale", "not-ready"])
@pytest.mark.parametrize("resource", ["subnetwork", "interface"])
def test_twenty_concurrent_writers_all_succeed(gce, monkeypatch, concurrent_write, resource):
    gce.behavior_flags.concurrent_write, gce.operation_seconds, gce.time = concurrent_write, 0.5, FakeClock()
    monkeypatch.setattr(deadline, "time", gce.time)
    monkeypatch.setattr(cache, "_cache", {})
    before = gce.get_snapshot()

    def write(number):
        client = ComputeClient(
            deadline.Deadline(600), api_url=gce.api_url, project=gce.project, access_token=ACCESS_TOKEN
        )
        if resource == "interface":
            return run(AliasReconciler(client, **WEB_2, aliases=[f"10.5.0.{number}"]))
        return run(RangeReconciler(client, **DEFAULT, name=f"r{number}", cidr="/24", pool="10.8.0.0/16"))

    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(write, range(20)))
    assert [(result.error, len(result.changes)) for result in results] == [(None, 1)] * 20
    assert before < gce.get_snapshot()
    assert len(gce.get_snapshot() - before) == 20


@parametrize_variants
def test_task_returns_when_operation_finishes(gce):
    gce.operation_seconds = 4
    run_module_ok(gce, "gce_alias_ip", ADD)
    assert gce.time.skipped < 4.2
    assert len(gce.log) <= (50 if gce.behavior_flags.waits_return_early else 6)


def test_operation_longer_than_long_poll_is_awaited(gce):
    gce.operation_seconds = 300
    run_module_ok(gce, "gce_alias_ip", ADD)
    assert len(gce.writes) == 1


def test_operation_error_fails_task(gce):
    gce.add_subnetwork("tiny", "10.0.0.0/29", network="prod")
    gce.add_instance("tiny", subnetwork="tiny")
    result = run_module(gce, "gce_alias_ip", {"instance": "tiny", "aliases": "/30"})
    assert result["msg"] == "Compute Engine refused (IP space of '10.0.0.0/29' is exhausted)."
    assert not result["changed"]


def test_request_id_is_reused_only_for_same_body(gce):
    gce.faults[3] = "applied-lost"
    run_module_ok(gce, "gce_alias_ip", WEB_2 | {"aliases": VIP, "move": True})
    first, repeat, other = (write.get_parameter("requestId") for write in gce.writes)
    assert first == repeat != other


def test_exceeded_quota_is_retried_beyond_one_minute(gce):
    exceeded = protocol.build_error(403, "rateLimitExceeded", "Quota exceeded for quota metric 'Queries'")
    gce.interceptors.append(lambda _call: gce.time.skipped < 65 and exceeded)
    assert run_module_ok(gce, "gce_alias_ip", ADD)["changed"]


def test_move_without_permission_to_read_operations_completes(gce):
    gce.denied_permissions, gce.operation_seconds = {"compute.zoneOperations.get"}, 10
    assert len(run_module_ok(gce, "gce_alias_ip", WEB_2 | {"aliases": VIP, "move": True})["changes"]) == 2
    assert gce.get_holder(VIP) == "web-2"


@pytest.mark.parametrize("reads_work", [False, True])
@pytest.mark.parametrize(("seconds", "holder"), [(80, "web-2"), (170, "web-1")])
def test_api_outage_during_move_leaves_address_with_a_holder(gce, seconds, holder, reads_work):
    def is_down(call):
        return len(gce.writes) > 1 and gce.time.skipped < seconds and (gce.is_write(call) or not reads_work)

    gce.interceptors.append(lambda call: is_down(call) and gce.build_error(503, "Down"))
    result = run_module(gce, "gce_alias_ip", WEB_2 | {"aliases": VIP, "move": True})
    assert (gce.get_holder(VIP), result.get("failed", False)) == (holder, holder == "web-1")


def test_network_outage_between_writes_completes_move(gce, monkeypatch):
    send = requests.adapters.HTTPAdapter.send

    def send_unless_down(adapter, request, **options):
        if gce.log and gce.log[-1].path.endswith("/wait") and gce.time.skipped < 10:
            raise requests.ConnectionError from urllib3.exceptions.NewConnectionError(None, "No route")
        return send(adapter, request, **options)

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send_unless_down)
    run_module_ok(gce, "gce_alias_ip", WEB_2 | {"aliases": VIP, "move": True})
    assert gce.get_holder(VIP) == "web-2"


@pytest.mark.parametrize(("status", "code"), [(503, "INTERNAL_ERROR"), (403, "RESOURCE_OPERATION_RATE_EXCEEDED")])
def test_transient_operation_error_is_retried(gce, status, code):
    failed = {"status": "DONE", "httpErrorStatusCode": status, "error": {"errors": [{"code": code, "message": "No"}]}}
    links = dict.fromkeys(("selfLink", "targetLink"), "projects/p/zones/z/operations/o")
    gce.interceptors.append(lambda call: gce.is_write(call) and len(gce.writes) == 2 and Response(200, failed | links))
    run_module_ok(gce, "gce_alias_ip", WEB_2 | {"aliases": VIP, "move": True})
    assert gce.get_holder(VIP) == "web-2"


@pytest.mark.parametrize(
    ("module", "task"),
    [
        ("gce_alias_ip", ADD),
        ("gce_external_ip", WEB_2 | {"address": "203.0.113.11"}),
        ("gce_secondary_range", DEFAULT | {"name": "vips", "cidr": "10.20.0.0/24"}),
    ],
)
def test_plan_id_of_another_project_is_rejected(gce, module, task):
    reviewed = run_module_ok(gce, module, task, check=True)["plan_id"]
    for resources in (gce.networks, gce.subnetworks, gce.instances, gce.addresses):
        resources.update(json.loads(json.dumps(resources).replace(gce.project, "production")))
    assert "not the expected" in get_error_message(
        gce, module, task | {"project": "production", "expect_plan": reviewed}
    )


@pytest.mark.parametrize(
    ("module", "task"), [("gce_alias_ip", {"aliases": VIP}), ("gce_external_ip", {"address": STATIC})]
)
def test_move_to_repairing_instance_fails_before_any_write(gce, module, task):
    gce.find_instance("web-2")["status"] = "REPAIRING"
    assert "web-2 is REPAIRING" in get_error_message(gce, module, WEB_2 | task | {"move": True})


@parametrize_variants
def test_write_exceeding_timeout_is_reported_as_unconfirmed(gce):
    gce.operation_seconds, gce.behavior_flags.waits_return_early = 30, True
    result = run_module(gce, "gce_alias_ip", ADD | {"wait_timeout": 2})
    assert result["msg"].startswith("Gave up waiting for the operation on web-2 to finish (wait_timeout is 2 s)")
    assert (result["changed"], len(result["unconfirmed"]), len(gce.writes)) == (True, 1, 1)


@pytest.mark.parametrize(
    "malformed_name", ["a/b", "a?b=c", "a#b", "..", "a\nb", "zones/z/instances/..", "projects/../zones/z/instances/a"]
)
def test_malformed_names_fail_before_any_request(gce, malformed_name):
    for module, task, options in [
        ("gce_alias_ip", ADD, ("project", "zone", "instance")),
        ("gce_external_ip", WEB_2 | {"address": STATIC}, ("zone", "instance", "address")),
        ("gce_secondary_range", DEFAULT | {"name": "a", "cidr": "10.1.0.0/24"}, ("region", "subnetwork", "name")),
        ("gce_secondary_range_info", {"network": "default"}, ("network", "region", "project")),
        ("gce_alias_ip_info", {"region": "us-central1"}, ("subnetwork", "region", "project")),
    ]:
        for option in options:
            assert " is not a" in get_error_message(gce, module, task | {option: malformed_name})
    assert not gce.log


def test_reconcilers_work_with_vm_account_and_without_ansible(gce):
    script = f"""
import os, sys
sys.modules["ansible"] = None
from module_utils._core.deadline import Deadline
from module_utils._core.runner import run
from module_utils._gce.alias_reconciler import AliasReconciler
from module_utils._gce.client import ComputeClient
from module_utils._gce.external_ip import ExternalIpReconciler

client = ComputeClient(Deadline(60), auth_kind="machineaccount", api_url=os.environ["GCE_API_URL"])
assert run(AliasReconciler(client, **{WEB_2}, aliases=["{VIP}"], move=True)).changed
assert run(ExternalIpReconciler(client, **{WEB_2}, address="{STATIC}", move=True)).changed
"""
    subprocess.run([sys.executable, "-Bc", script], cwd=ROOT / "plugins", env=gce.get_vm_environment(), check=True)
    assert (gce.get_holder(VIP), gce.get_holder(STATIC), gce.tokens_issued) == ("web-2", "web-2", 1)
