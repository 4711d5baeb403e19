import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulator.gce import ALTERNATE_BEHAVIOR
from tests.support.ansible import ROOT
from tests.support.module_contract import assert_fault_tolerance, assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok
from tests.unit.gce.sample_project import (
    OTHER_STATIC,
    STATIC,
    VIP,
    WEB_1,
    WEB_2,
    A,
    B,
    create_gce_project,
    parametrize_variants,
    run_before_first_write,
)

MODULE = "gce_forwarding_rule"
INTERNAL = "10.128.0.70"
ADDRESSES = [INTERNAL, OTHER_STATIC]
SET_UP = WEB_1 | {"addresses": ADDRESSES, "standby_instances": ["web-2"]}
MOVE = WEB_2 | {"addresses": INTERNAL, "move": True}


def list_targets(gce):
    return {item[1] for item in gce.get_snapshot() if item[0] == "target"}


@parametrize_variants
def test_set_up_move_and_teardown_satisfy_module_contract(gce):
    before = gce.get_snapshot()
    result = assert_module_contract(gce, MODULE, SET_UP)
    assert result["rules"] == [
        {"address": INTERNAL, "name": "cloudnet-10-128-0-70", "scheme": "internal", **WEB_1, "interface": "nic0"},
        {"address": OTHER_STATIC, "name": "cloudnet-203-0-113-11", "scheme": "external", **WEB_1, "interface": "nic0"},
    ]
    assert list_targets(gce) == {"web-1-nic0", "web-2-nic0"}
    result = assert_module_contract(gce, MODULE, MOVE | {"addresses": ADDRESSES})
    assert [gce.get_holder(address) for address in ADDRESSES] == ["web-2", "web-2"]
    assert result["diff"]["prepared"].startswith(
        f"~ forwarded address {INTERNAL} instance=web-1 -> web-2 zone={A} -> {B}\n"
    )
    assert_module_contract(gce, MODULE, SET_UP | {"state": "absent"})
    assert gce.get_snapshot() == before


@pytest.mark.parametrize("mode", ["fail", "hang"])
@pytest.mark.parametrize("zone", [B, None])
def test_move_during_zone_outage_is_one_regional_write_with_documented_permissions(gce, mode, zone):
    run_module_ok(gce, MODULE, SET_UP)
    row = re.search(r"only moves \|(.*)", (ROOT / "docs/reference/credentials.md").read_text())[1]
    gce.granted_permissions = {
        f"compute.{name}" for name in re.findall("`(.*?)`", row + "`instances.list`" * (not zone))
    }
    gce.start_zone_outage(A, mode)
    gce.log.clear()
    holders = set()
    gce.observers.append(lambda _call: holders.add(gce.get_holder(INTERNAL)))
    run_module_ok(gce, MODULE, MOVE | {"zone": zone})
    assert [write.path.split("/", 5)[5] for write in gce.writes] == [
        "regions/us-central1/forwardingRules/cloudnet-10-128-0-70/setTarget"
    ]
    assert not [call.path for call in gce.log if A in call.path]
    assert holders == {"web-1", "web-2"}


@pytest.mark.parametrize("is_zone_down", [False, True])
def test_rerun_without_move_leaves_address_on_standby(gce, is_zone_down):
    run_module_ok(gce, MODULE, SET_UP)
    run_module_ok(gce, MODULE, MOVE)
    if is_zone_down:
        gce.start_zone_outage(B, "hang")
    result = run_module_ok(gce, MODULE, SET_UP)
    assert (result["changed"], result["rules"][0]["instance"]) == (False, "web-2")
    assert ("web-2 did not answer" in str(result.get("warnings"))) == is_zone_down


def test_absent_keeps_rules_of_other_instances_and_targets_that_they_need(gce):
    run_module_ok(gce, MODULE, SET_UP)
    assert not run_module_ok(gce, MODULE, MOVE | {"state": "absent"})["changed"]
    assert_module_contract(gce, MODULE, SET_UP | {"addresses": INTERNAL, "state": "absent"})
    assert (gce.get_holder(INTERNAL), list_targets(gce)) == (None, {"web-1-nic0", "web-2-nic0"})


def test_rule_and_targets_of_another_tool_are_used_and_targets_are_not_deleted(gce):
    gce.add_forwarding_rule(INTERNAL, "web-1", name="vip", target_name="primary")
    gce.add_target_instance("web-2", name="secondary")
    assert not run_module_ok(gce, MODULE, WEB_1 | {"addresses": INTERNAL})["changed"]
    assert_module_contract(gce, MODULE, MOVE)
    assert (gce.get_holder(INTERNAL), len(gce.writes)) == ("web-2", 1)
    assert_module_contract(gce, MODULE, MOVE | {"state": "absent"})
    assert list_targets(gce) == {"primary", "secondary"}


def test_second_interface_gets_own_rule_for_address_that_another_network_also_uses(gce):
    gce.add_forwarding_rule(INTERNAL, "web-1")
    gce.add_subnetwork("twin", "10.128.0.0/24", network="twin")
    for name in ("web-1", "web-2"):
        gce.add_nic(gce.find_instance(name), subnetwork="twin")
    task = MOVE | {"interface": "nic1", "standby_instances": "web-1"}
    assert "exists for another address or network; set name" in get_error_message(gce, MODULE, task)
    assert_module_contract(gce, MODULE, task | {"name": "twin"})
    assert {
        ("rule", "twin", INTERNAL, "web-2"),
        ("rule", "cloudnet-10-128-0-70", INTERNAL, "web-1"),
    } < gce.get_snapshot()
    assert list_targets(gce) == {"web-1-nic0", "web-1-nic1", "web-2-nic1"}


def test_instance_with_63_character_name_and_standard_tier_address_gets_rule(gce):
    name = gce.add_instance("a" * 63)["name"]
    gce.reserve_address("203.0.113.20", tier="STANDARD")
    assert_module_contract(gce, MODULE, {"instance": name, "address": "203.0.113.20"})
    info = run_module_ok(gce, "gce_alias_ip_info", {"zone": A, "forwarded_addresses": "203.0.113.20"})
    assert info["holders"]["203.0.113.20"]["instance"] == name


def test_concurrently_created_target_causes_new_plan(gce):
    run_before_first_write(gce, lambda: gce.add_target_instance("web-2"))
    run_module_ok(gce, MODULE, MOVE)
    assert gce.get_holder(INTERNAL) == "web-2"


@pytest.mark.parametrize("has_own_target", [True, False])
def test_move_completes_although_standby_target_creation_fails(gce, has_own_target):
    gce.add_forwarding_rule(INTERNAL, "web-1")
    gce.add_instance("web-3", zone="us-central1-c")
    if has_own_target:
        gce.add_target_instance("web-2")
    gce.interceptors.append(
        lambda call: gce.is_write(call) and "/us-central1-c/" in call.path and gce.build_error(503, "Unavailable")
    )
    result = run_module(gce, MODULE, MOVE | {"standby_instances": "web-3"})
    assert gce.get_holder(INTERNAL) == "web-2"
    assert [change["resource"] for change in result["remaining"]] == ["target instance web-3-nic0"]


def test_only_internal_rule_allows_global_access(gce):
    run_module_ok(gce, MODULE, SET_UP)
    global_access = {rule["IPAddress"]: rule.get("allowGlobalAccess") for rule in gce.forwarding_rules.values()}
    assert global_access == {INTERNAL: True, OTHER_STATIC: None}


def test_rejected_move_leaves_holder_and_names_address(gce):
    run_module_ok(gce, MODULE, SET_UP)
    gce.deny_permissions("web-2")
    result = run_module(gce, MODULE, MOVE)
    assert result["error"] == {"status": 403, "codes": ["forbidden"], "resource": f"forwarded address {INTERNAL}"}
    assert gce.get_holder(INTERNAL) == "web-1"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"move": False}, f"{INTERNAL} is forwarded to web-1 ({A}); set move"),
        ({"addresses": VIP}, f"is the alias {VIP}/32 of web-1 (nic0, {A}); remove it with gce_alias_ip first"),
        ({"addresses": STATIC}, "is attached to web-1; detach it with gce_external_ip first"),
        ({"addresses": "10.128.0.2"}, "is the primary address 10.128.0.2 of web-1"),
        ({"addresses": "10.4.0.1"}, "a forwarding rule needs the primary range"),
        ({"addresses": "192.0.2.1"}, "is neither in the subnetwork of web-2"),
        ({"addresses": "10.128.0.71"}, "forwarding rule lb of a load balancer"),
        ({"addresses": "10.128.0.72"}, "has the forwarding rules tcp and udp; set name"),
        ({"addresses": "203.0.113.41"}, "is used by projects/p/regions/us-central1/routers/nat"),
        ({"addresses": "2001:db8::1"}, "is IPv6"),
        ({"addresses": " "}, "addresses is blank"),
        ({"addresses": ADDRESSES, "name": "one"}, "name identifies one rule"),
        ({"name": "typo"}, "has the forwarding rule cloudnet-10-128-0-70; correct name"),
        ({"name": "a/b"}, "not a valid rule name"),
        ({"standby_instances": "far"}, "is not in the project and region of web-2"),
        ({"standby_instances": "web-3"}, "has no instance web-3"),
    ],
)
def test_invalid_arguments_fail_before_any_write(gce, arguments, reason):
    gce.add_forwarding_rule(INTERNAL, "web-1")
    del gce.add_forwarding_rule("10.128.0.71", "web-1", name="lb")["target"]
    for name in ("tcp", "udp"):
        gce.add_forwarding_rule("10.128.0.72", "web-1", name=name)
    gce.reserve_address("203.0.113.41", user="projects/p/regions/us-central1/routers/nat")
    gce.add_subnetwork("default", "10.142.0.0/20", region="us-east1")
    gce.add_instance("far", zone="us-east1-b")
    assert reason in get_error_message(gce, MODULE, MOVE | arguments)


@given(
    holders=st.dictionaries(st.sampled_from(ADDRESSES), st.sampled_from(["web-1", "web-2", "other"])),
    addresses=st.lists(st.sampled_from(ADDRESSES), min_size=1),
    mode=st.sampled_from(["present", "move", "absent"]),
    behavior_flags=st.sampled_from([{}, ALTERNATE_BEHAVIOR]),
)
def test_random_changes_satisfy_module_contract(holders, addresses, mode, behavior_flags):
    is_rejected = mode == "present" and any(holders.get(address) == "other" for address in addresses)
    expected = {
        "present": dict.fromkeys(addresses, "web-1") | holders,
        "move": holders | dict.fromkeys(addresses, "web-1"),
        "absent": {address: name for address, name in holders.items() if address not in addresses or name == "other"},
    }[mode]
    task = SET_UP | {
        "addresses": addresses,
        "move": mode == "move",
        "state": "absent" if mode == "absent" else "present",
    }
    with create_gce_project(**behavior_flags) as gce:
        gce.add_instance("other")
        for address, name in holders.items():
            gce.add_forwarding_rule(address, name)
        assert assert_module_contract(gce, MODULE, task).get("failed", False) == is_rejected
        actual = {item[2]: item[3] for item in gce.get_snapshot() if item[0] == "rule"}
        assert actual == (holders if is_rejected else expected)


def test_transient_faults_are_tolerated():
    def build():
        gce = create_gce_project(operation_seconds=0.1)
        gce.add_forwarding_rule(INTERNAL, "web-1")
        return gce

    assert_fault_tolerance(build, MODULE, MOVE | {"addresses": ADDRESSES})
