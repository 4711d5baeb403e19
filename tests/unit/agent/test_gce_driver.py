"""The GCE driver's jobs against the simulator, and its planner."""

import queue
import sys
import time
from dataclasses import replace

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._agent import events
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.config import AddressConfig, GceConfig
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.drivers import gce_api
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.drivers.gce_driver import GceDriver
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.drivers.gce_planner import (
    GcePlanner,
    Job,
    Outcome,
)
from tests.support.member import create_group
from tests.unit.gce.sample_project import STATIC, VIP, A, B, create_gce_project, reject_writes

ALIASES = [f"10.128.9.{number}" for number in (1, 10, 11, 12)]
FORWARDED = "10.128.0.70"
PTR_NAME = "www.example.com"


@pytest.fixture
def gce(monkeypatch):
    with create_gce_project() as gce:
        for name, value in gce.get_vm_environment().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(gce_api, "RETRY_DELAY", 0)
        monkeypatch.setattr(gce_api, "_ptr_attempt_times", {})
        # The sample addresses are not on this machine, so no test may connect to them.
        monkeypatch.setattr(gce_api, "is_service_reachable", lambda _check, _address: True)
        yield gce


def build_group(*addresses, method="interface", ptr_name=None):
    """Return web-2's configuration."""
    entries = tuple(
        AddressConfig(address, f"{address}/32", "web-1", "external" if address == STATIC else "alias", ptr_name)
        for address in addresses
    )
    gce = GceConfig("demo-project", B, "web-2", method=method)
    return create_group(provider="gce", name=addresses[0], addresses=entries, gce=gce, advert_interval=0.01)


def run_job(kind, *groups, can_write=lambda _name: True, on_report=lambda: None, contact_age=-1000):
    outcomes = {}

    def record_outcome(name, outcome):
        assert name not in outcomes
        outcomes[name] = outcome
        on_report()

    job = Job(kind, {group.name: 1 for group in groups}, 1, time.monotonic() - contact_age)
    gce_api.JobRunner(job, can_write, record_outcome).run(groups)
    return [outcomes[group.name] for group in groups]


def list_statuses(outcomes):
    return [outcome.status for outcome in outcomes]


def test_acquire_stops_before_next_write_after_demotion(gce):
    assert list_statuses(run_job("acquire", build_group(VIP), can_write=lambda _name: not gce.writes)) == ["cancelled"]
    assert (len(gce.writes), gce.get_holder(VIP)) == (1, None)


def test_acquire_long_after_probe_reads_again_before_detaching(gce):
    run_job("acquire", build_group(VIP), contact_age=10)
    previous_call = gce.log[gce.log.index(gce.writes[0]) - 1]
    assert (previous_call.method, previous_call.path.rpartition("/")[2]) == ("GET", "web-2")
    assert gce.get_holder(VIP) == "web-2"


def test_verify_reads_all_held_aliases_with_one_call(gce):
    groups = [build_group(alias) for alias in ALIASES]
    run_job("acquire", *groups)
    call_count = len(gce.compute_calls)
    assert list_statuses(run_job("verify", *groups)) == ["ok"] * 4
    assert len(gce.compute_calls) == call_count + 1


def test_verify_classifies_holders_without_writing(gce):
    outcomes = run_job("verify", *map(build_group, ("10.128.0.60", VIP, ALIASES[0], STATIC)))
    assert (list_statuses(outcomes), gce.writes) == (["ok", "live_holder", "no_holder", "live_holder"], [])


@pytest.mark.parametrize("is_sync_group", [False, True])
def test_batch_of_aliases_moves_in_two_operations(gce, is_sync_group):
    gce.add_instance("dead", aliases=ALIASES)
    run_job("acquire", *([build_group(*ALIASES[1:])] if is_sync_group else map(build_group, ALIASES[1:])))
    assert (len(gce.writes), list(map(gce.get_holder, ALIASES))) == (2, ["dead", *["web-2"] * 3])


def test_sync_group_moves_alias_and_external_address(gce):
    assert list_statuses(run_job("acquire", build_group(VIP, STATIC))) == ["ok"]
    assert (gce.get_holder(VIP), gce.get_holder(STATIC)) == ("web-2", "web-2")


@pytest.mark.parametrize(("fault", "status"), [("in use", "failed"), ("demoted", "cancelled"), ("rejected once", "ok")])
def test_fault_of_one_alias_leaves_others_in_one_batch(gce, monkeypatch, fault, status):
    monkeypatch.setattr(gce_api, "BATCH_RELEASE_TIMEOUT", 0)
    monkeypatch.setattr(gce_api.ComputeClient, "release_timeout", 0)
    gce.add_instance("dead", aliases=ALIASES)
    additions, gce.release_seconds = [], 600 if fault == "in use" else 0

    def inject_fault(call):
        if not gce.is_write(call) or "/dead/" in call.path:
            return None
        additions.append(call)
        # Only the first alias is slow to be released.
        del gce._releases[1:]
        return fault == "rejected once" and len(additions) == 1 and gce.build_error(400, "Not now")

    def can_write(name):
        return not (fault == "demoted" and name == ALIASES[0] and gce.writes)

    gce.interceptors.append(inject_fault)
    assert list_statuses(run_job("acquire", *map(build_group, ALIASES), can_write=can_write)) == [status, *["ok"] * 3]
    assert list(map(gce.get_holder, ALIASES)) == ["web-2" if status == "ok" else None, *["web-2"] * 3]
    assert all(len({alias in str(call.body) for alias in ALIASES[1:]}) == 1 for call in additions)


@pytest.mark.parametrize("other_aliases", [ALIASES[:1], []], ids=["another holder", "no holder"])
def test_holder_that_rejects_removal_delays_no_other_alias(gce, other_aliases):
    gce.add_instance("other", aliases=other_aliases)
    reject_writes(gce, lambda call: "/web-1/" in call.path, 400)
    assert list_statuses(run_job("acquire", build_group(VIP), build_group(ALIASES[0]))) == ["failed", "ok"]
    assert [gce.get_holder(VIP), gce.get_holder(ALIASES[0])] == ["web-1", "web-2"]


def test_probe_names_invalid_alias_and_writes_nothing(gce):
    outcomes = run_job("probe", *map(build_group, (VIP, ALIASES[0], "10.99.0.1")))
    assert (list_statuses(outcomes), gce.writes) == (["ok", "ok", "failed"], [])
    assert "10.99.0.1" in outcomes[2].error


@pytest.mark.parametrize("kind", ["probe", "reclaim"])
@pytest.mark.parametrize("address", [VIP, STATIC])
def test_missing_permission_detaches_nothing(gce, kind, address):
    gce.deny_permissions("web-2")
    (outcome,) = run_job(kind, build_group(address))
    assert (outcome.status, gce.writes) == ("failed", [])
    assert "lacks compute.instances." in outcome.error


def test_forbidden_attachment_fails_without_retry_or_rollback(gce):
    reject_writes(gce, lambda call: "/web-2/" in call.path)
    assert (list_statuses(run_job("acquire", build_group(VIP))), len(gce.writes)) == (["failed"], 2)


@pytest.mark.parametrize("mode", ["fail", "hang"])
def test_forwarding_rule_moves_in_one_write_without_dead_zone(gce, mode):
    gce.add_forwarding_rule(FORWARDED, "web-1")
    gce.add_target_instance("web-2")
    gce.start_zone_outage(A, mode)
    group = build_group(FORWARDED, method="forwarding_rule")
    statuses = [run_job(kind, group)[0].status for kind in ("probe", "verify", "acquire", "verify")]
    assert (statuses, len(gce.writes)) == (["ok", "live_holder", "ok", "ok"], 1)
    assert [call.path for call in gce.log if A in call.path or "aggregated" in call.path] == []


@pytest.mark.parametrize("is_configured", [False, True])
def test_ptr_follows_after_takeover_is_reported(gce, is_configured):
    gce.forward_records[PTR_NAME] = [STATIC]
    if not is_configured:
        gce.set_rdns("web-1", PTR_NAME)
    group, observations = build_group(STATIC, ptr_name=PTR_NAME if is_configured else None), []
    run_job("acquire", group, on_report=lambda: observations.append((gce.get_holder(STATIC), gce.get_rdns(STATIC))))
    assert observations == [("web-2", None)]
    assert gce.get_rdns(STATIC).rstrip(".") == PTR_NAME


def test_rejected_ptr_does_not_fail_takeover_and_is_retried_later(gce, monkeypatch, caplog):
    group = build_group(STATIC, ptr_name=PTR_NAME)
    assert list_statuses(run_job("acquire", group)) == ["ok"]
    assert f"its reverse DNS name {PTR_NAME} is not set" in caplog.text
    gce.forward_records[PTR_NAME] = [STATIC]
    assert (list_statuses(run_job("verify", group)), gce.get_rdns(STATIC)) == (["ok"], None)
    monkeypatch.setattr(gce_api, "PTR_RETRY_INTERVAL", 0)
    run_job("verify", group)
    assert gce.get_rdns(STATIC).rstrip(".") == PTR_NAME


def test_driver_without_libraries_reports_fault(gce, monkeypatch):
    monkeypatch.setitem(sys.modules, gce_api.__name__, None)
    reports = queue.SimpleQueue()
    driver = GceDriver([build_group(VIP)], lambda _name, event: reports.put(event), ())
    driver._run_job(*driver._planner.start_due_jobs(time.monotonic()))
    report = reports.get_nowait()
    assert report.is_fault
    assert "run the role again" in report.error


def test_planner_batches_groups_won_within_window():
    planner = GcePlanner(["a", "b", "c"], ())
    planner.start_due_jobs(1)
    for name, now in (("a", 10), ("b", 10.2)):
        planner.set_intent(name, events.Intent("acquire", 1), now)
        assert planner.start_due_jobs(now) == []
    assert [(job.kind, job.terms) for job in planner.start_due_jobs(10.3)] == [("acquire", {"a": 1, "b": 1})]


@pytest.mark.parametrize(
    ("status", "expected_delays"),
    [("live_holder", [10, 20, 40, 60, 60]), ("silent_holder", [4] * 5), ("no_holder", [0, 4, 4, 4, 4])],
)
def test_planner_reclaims_slowly_only_from_live_holder(status, expected_delays):
    planner, lost_at, delays = GcePlanner(["a"], ["a"]), None, []
    planner.set_intent("a", events.Intent("acquire", 1), 0)
    while len(delays) < 5:
        (job,) = planner.start_due_jobs(now := planner.get_next_deadline())
        lost_at = now if lost_at is None else lost_at
        planner.finish_job(job, "a", Outcome("ok" if job.kind == "reclaim" else status), now)
        if job.kind == "reclaim":
            delays.append(now - lost_at)
            lost_at = None
    assert delays == expected_delays


def test_planner_reports_api_outage_as_fault_only_on_standby():
    planner, failure = GcePlanner(["master", "standby"], ["master"]), Outcome("failed", "HTTP 503")
    planner.set_intent("master", events.Intent("acquire", 1), 0)
    reports = {
        name: planner.finish_job(job, name, failure, 1) for job in planner.start_due_jobs(1) for name in job.terms
    }
    expected = events.DriverReported(True, "HTTP 503", False, 15)
    assert reports == {"master": [expected], "standby": [replace(expected, serving=False, is_fault=True)]}
