import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._core.plan import Change, Plan, compute_plan_id
from ansible_collections.cloudnet.failover.plugins.module_utils._core.result import build_result, describe, mask
from ansible_collections.cloudnet.failover.plugins.module_utils._core.runner import MAX_TRIES, run
from tests.simulator.server import Response
from tests.unit.core.fake_api import FakeReconciler


def run_reconciler(reconciler, check_mode=False, **options):
    return build_result(run(reconciler, check_mode=check_mode, **options), check_mode=check_mode, diff=True)


def list_resources(changes):
    return [change["resource"] for change in changes]


def test_check_mode_predicts_run_without_writes(fake_api, client):
    fake_api.items = {"old", "other"}
    reconciler = FakeReconciler(client, add=["new"], remove=["old"])
    preview = run_reconciler(reconciler, check_mode=True)
    assert not fake_api.writes
    assert preview == run_reconciler(reconciler)
    assert preview["diff"] == {"prepared": "- old\n+ new\n"}
    assert preview["items"] == ["new", "other"]
    assert not run_reconciler(reconciler)["changed"]


def test_plan_id_ignores_order_but_not_content():
    a, b = Change("a", None, {"x": 1, "y": 2}), Change("b", {}, None)
    assert compute_plan_id([a, b]) == compute_plan_id([b, Change("a", None, {"y": 2, "x": 1})])
    assert compute_plan_id([a, b]) != compute_plan_id([b, Change("a", None, {"x": 1, "y": 3})])


@pytest.mark.parametrize("check_mode", [False, True])
def test_expect_plan_mismatch_fails_before_writes(fake_api, client, check_mode):
    reviewed = run_reconciler(FakeReconciler(client, add=["a"]), check_mode=True)["plan_id"]
    result = run_reconciler(FakeReconciler(client, add=["a", "b"]), check_mode, expect_plan=reviewed)
    assert f"not the expected {reviewed}" in result["msg"]
    assert not fake_api.writes


def test_expect_plan_with_empty_plan_passes(client):
    assert "failed" not in run_reconciler(FakeReconciler(client), expect_plan="plan-0")


def test_expect_plan_with_replan_outside_approved_changes_fails(fake_api, client):
    reconciler = FakeReconciler(client, add=["a"], remove=["b"])
    reviewed = run_reconciler(reconciler, check_mode=True)["plan_id"]
    fake_api.faults[2] = lambda call: fake_api.items.add("b")
    assert "outside the expected plan" in run_reconciler(reconciler, expect_plan=reviewed)["msg"]
    assert fake_api.items == {"a", "b"}


def test_partial_failure_reports_applied_and_remaining_changes(fake_api, client):
    fake_api.reject("b")
    reconciler = FakeReconciler(client, add=["a", "b", "c"])
    result = run_reconciler(reconciler)
    assert (result["changed"], list_resources(result["changes"]), list_resources(result["remaining"])) == (
        True,
        ["a"],
        ["b", "c"],
    )
    fake_api.interceptors.clear()
    assert list_resources(run_reconciler(reconciler, expect_plan=result["remaining_plan_id"])["changes"]) == ["b", "c"]


def test_write_with_lost_response_is_read_back_not_resent(fake_api, client):
    fake_api.faults[1] = "applied-lost"
    assert list_resources(run_reconciler(FakeReconciler(client, add=["a"]))["changes"]) == ["a"]
    assert len(fake_api.writes) == 1


def test_write_without_read_back_counts_as_changed(fake_api, client):
    fake_api.faults = dict.fromkeys(range(1, 50), "applied-lost")
    result = run_reconciler(FakeReconciler(client, add=["a"]))
    assert (result["failed"], result["changed"], list_resources(result["unconfirmed"])) == (True, True, ["a"])


def test_at_most_once_step_is_not_resent(fake_api, client):
    fake_api.faults[1] = "503"
    result = run_reconciler(FakeReconciler(client, add=["a"], at_most_once=True))
    assert "not repeated" in result["msg"]
    assert len(fake_api.writes) == 1


def test_at_most_once_step_with_delayed_effect_is_confirmed(fake_api, client):
    fake_api.faults = {1: "503", 3: lambda call: fake_api.items.add("a")}
    assert list_resources(run_reconciler(FakeReconciler(client, add=["a"], at_most_once=True))["changes"]) == ["a"]
    assert len(fake_api.writes) == 1


@pytest.mark.parametrize("response", [Response(409, {"error": "conflict"}), Response(200, {}), "503"])
def test_write_without_effect_fails_after_max_tries(fake_api, client, response):
    fake_api.interceptors.append(lambda call: call.method == "PUT" and response)
    assert run_reconciler(FakeReconciler(client, add=["a"]))["failed"]
    assert len(fake_api.writes) == MAX_TRIES


def test_resource_not_ready_is_retried_until_deadline(fake_api, connect, fake_clock):
    fake_api.reject("a", 425)
    result = run_reconciler(FakeReconciler(connect(fake_api.url, wait_timeout=60), add=["a"]))
    assert result["msg"] == "Gave up waiting for the item (wait_timeout is 60 s): no a"
    assert 55 < fake_clock.skipped <= 60
    assert len(fake_api.writes) < 30


def test_failed_move_is_rolled_back_after_deadline(fake_api, connect):
    fake_api.items = {"old"}
    fake_api.reject("new", 425)
    reconciler = FakeReconciler(connect(fake_api.url, wait_timeout=5), add=["new"], remove=["old"])
    result = run_reconciler(reconciler)
    assert result["msg"].endswith("were rolled back.")
    assert fake_api.items == {"old"}
    assert result["remaining_plan_id"] == result["plan_id"]


def test_failed_rollback_is_reported(fake_api, client):
    fake_api.items = {"old"}
    fake_api.interceptors.append(lambda call: call.method == "PUT" and fake_api.build_error(400, "full"))
    assert "failed too: full" in run_reconciler(FakeReconciler(client, add=["new"], remove=["old"]))["msg"]


def test_rollback_with_unexpected_error_reports_applied_changes(fake_api, client):
    fake_api.items = {"old"}
    fake_api.reject("new")
    fake_api.faults[4] = Response(200, {"unexpected": "shape"})
    result = run_reconciler(FakeReconciler(client, add=["new"], remove=["old"]))
    assert (result["changed"], list_resources(result["changes"])) == (True, ["old"])
    assert "failed too: Unexpected KeyError" in result["msg"]


def test_completed_move_without_read_back_is_not_rolled_back(fake_api, client):
    fake_api.items = {"old"}
    fake_api.faults = dict.fromkeys((3, 4), fake_api.build_error(403, "no reading"))
    result = run_reconciler(FakeReconciler(client, add=["new"], remove=["old"]))
    assert (result["msg"], fake_api.items) == ("no reading Changes made: 2; remaining: 0.", {"new"})


def test_write_applied_late_with_rejected_retry_is_reported_as_applied(fake_api, client):
    fake_api.faults = {1: "503", 3: lambda call: fake_api.items.add("a") or fake_api.build_error(400, "exists")}
    result = run_reconciler(FakeReconciler(client, add=["a"]))
    assert (result.get("failed"), result["changed"], list_resources(result["changes"])) == (None, True, ["a"])


def test_missing_prerequisite_warns_in_check_mode_and_fails_run(fake_api, client):
    reconciler = FakeReconciler(client, add=["a"])
    reconciler.plan = lambda state: Plan(
        {}, FakeReconciler.plan(reconciler, state).steps, missing_prerequisites=["No parent."]
    )
    assert run_reconciler(reconciler, check_mode=True)["warnings"] == ["No parent."]
    assert run_reconciler(reconciler)["msg"] == "No parent."
    assert not fake_api.writes


def test_large_result_is_truncated_and_plan_id_covers_all_changes(client):
    item_names = [f"item{number}" for number in range(1000)]
    result = run_reconciler(FakeReconciler(client, add=item_names), check_mode=True)
    assert len(result["changes"]) == 200
    assert (result["cut"], result["counts"]) == ({"changes": 1000, "items": 1000}, {"create": 1000})
    assert result["plan_id"] != run_reconciler(FakeReconciler(client, add=item_names[:-1]), check_mode=True)["plan_id"]


def test_describe_update_returns_one_line_of_changed_fields():
    change = Change("www TXT", {"value": "a", "ttl": 60}, {"value": "b\n\x1b", "ttl": 60})
    assert describe(change) == r'~ www TXT value=a -> "b\n\u001b"'


def test_mask_replaces_secrets_at_any_depth():
    assert mask({"a": [{"b": ('x se"cret y',)}], "n": 1}, {'se"cret'}) == {"a": [{"b": ["x ******** y"]}], "n": 1}
