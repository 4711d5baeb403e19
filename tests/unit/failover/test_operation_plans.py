"""The decisions of failover_switch, failover_status and failover_maintenance."""

import uuid

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover import maintenance, status_report, switchover
from tests.unit.failover.fake_group import ADDRESS, MASTER, STANDBY, UNHEALTHY

IPV6 = "2001:db8:50::1"
IN_MAINTENANCE = STANDBY | {"state": "maintenance", "maintenance": True}


@pytest.fixture(autouse=True)
def _set_up(group):
    group.set_up(hosts="web web-3", address=[ADDRESS, IPV6], failover_host_sync_group="site")


def plan_switch(group, **variables):
    context = group.create_context("failover_switch", {"hosts": "web web-3", "address": ADDRESS} | variables)
    return switchover.plan_keepalived_switch(context, group, switchover.parse_switch(context))


def report_status(group, **variables):
    return status_report.report_status(
        group.create_context("failover_status", {"hosts": "web web-3"} | variables), group
    )


def plan_maintenance(group, hosts, **variables):
    variables, task_id = {"hosts": "web web-3"} | variables, uuid.uuid4().hex
    contexts = [group.create_context("failover_maintenance", variables, host, task_id) for host in hosts]
    spec, *_others = map(maintenance.parse_maintenance, contexts)
    return maintenance.plan_maintenance(contexts[0], group, spec)


def test_switch_of_one_address_moves_its_sync_group(group):
    assert plan_switch(group, to="WEB-2").sources == {ADDRESS: "web-1", IPV6: "web-1"}


def test_switch_without_target_selects_first_eligible_member_unless_sticky(group):
    group.update_status("web-1", **IN_MAINTENANCE)
    group.update_status("web-3", **MASTER)
    assert (plan_switch(group).to, plan_switch(group, sticky=True).to) == ("web-2", "web-3")
    with pytest.raises(TaskError, match=r"is eligible \(web-1: in maintenance\)"):
        plan_switch(group, to="web-1")


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        ({}, []),
        ({"web-2": UNHEALTHY, "web-3": IN_MAINTENANCE}, []),
        ({"web-1": UNHEALTHY}, [f"{ADDRESS} has no master."]),
        ({"web-2": MASTER}, [f"{ADDRESS} has 2 masters: web-1 and web-2."]),
        ({"web-1": UNHEALTHY | MASTER}, [f"web-1, the master of {ADDRESS}, fails its check: port 80 fails."]),
        (
            {"web-1": {"serving": False, "reason": "no route"}},
            [f"web-1, the master of {ADDRESS}, does not serve it: no route."],
        ),
    ],
)
def test_status_fails_unless_one_healthy_master_serves(group, statuses, expected):
    for host, fields in statuses.items():
        group.update_status(host, **fields)
    assert report_status(group)["errors"][:1] == expected


def test_status_shows_every_group_and_unreachable_member(group):
    group.use_gce("10.128.0.50")
    group.set_up(hosts="app")
    group.unreachable = ["web-3"]
    result = report_status(group, hosts="all")["ansible_stats"]["data"]["failover_status_result"]
    assert result["masters"] == {ADDRESS: "web-1", IPV6: "web-1", "10.128.0.50": "app-1"}
    assert [row["state"] for row in result["members"]] == ["master", "standby", "unreachable", "master", "standby"]


def test_status_with_whole_group_unreachable_fails(group):
    group.unreachable = ["app-1", "app-2"]
    assert report_status(group, hosts="all")["errors"] == [
        "The addresses of app-1 and app-2 are not known, so they may have no master."
    ]


def test_maintenance_of_last_eligible_members_needs_force(group):
    group.update_status("web-3", **UNHEALTHY)
    assert plan_maintenance(group, ["web-1"]).descriptions[ADDRESS]["web-2"] == "master"
    with pytest.raises(TaskError, match=r"No other member can serve .* \(web-3: fault \(port 80 fails\)\)"):
        plan_maintenance(group, ["web-1", "web-2"])
    assert plan_maintenance(group, ["web-1", "web-2"], force="yes").changing == ["web-1", "web-2"]


def test_maintenance_in_desired_state_is_unchanged(group):
    group.update_status("web-2", **IN_MAINTENANCE)
    assert (
        plan_maintenance(group, ["web-2"]).changing == plan_maintenance(group, ["web-3"], state="absent").changing == []
    )
