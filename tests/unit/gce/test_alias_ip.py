import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulator.gce import ALTERNATE_BEHAVIOR, Gce
from tests.support.module_contract import assert_fault_tolerance, assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok
from tests.unit.gce.sample_project import (
    VIP,
    WEB_1,
    WEB_2,
    A,
    create_gce_project,
    list_sent_cidrs,
    parametrize_variants,
    reject_writes,
    run_before_first_write,
)

MODULE = "gce_alias_ip"
KEY = "aliasIpRanges"
MOVE = WEB_2 | {"aliases": VIP, "move": True}


def add_app_instance(gce, *aliases):
    gce.add_subnetwork("app", "10.0.0.0/24", network="prod", ranges={"blocks": "10.1.0.0/16"})
    gce.add_instance("app", subnetwork="app", aliases=aliases)
    return {"instance": "app", "zone": A}


def test_exclusive_keeps_common_alias_in_both_requests(gce):
    assert_module_contract(
        gce, MODULE, add_app_instance(gce, "10.0.0.2", "10.0.0.3") | {"aliases": "10.0.0.2,10.0.0.4", "exclusive": True}
    )
    assert list_sent_cidrs(gce, KEY) == [["10.0.0.2/32"], ["10.0.0.2/32", "10.0.0.4/32"]]
    assert all(write.body.keys() == {"fingerprint", KEY} for write in gce.writes)


@parametrize_variants
def test_add_100_aliases_infers_range_in_one_write(gce):
    result = assert_module_contract(gce, MODULE, WEB_2 | {"aliases": [f"10.5.{n}.0/24" for n in range(100)]})
    assert (len(gce.writes), len(gce.get_aliases("web-2"))) == (1, 101)
    assert result["aliases"][0] == {"cidr": "10.5.0.0/24", "range_name": "pods", "interface": "nic0"}


@pytest.mark.parametrize("task", [{"aliases": "10.128.0.60", "state": "absent"}, {"aliases": [], "exclusive": True}])
def test_remove_last_alias_sends_empty_list(gce, task):
    assert assert_module_contract(gce, MODULE, WEB_2 | task)["aliases"] == []
    assert list_sent_cidrs(gce, KEY) == [[]]


@parametrize_variants
def test_different_order_and_notation_is_unchanged_in_one_call(gce):
    task = add_app_instance(gce, "10.0.0.5", "10.0.0.7", "10.0.0.9") | {"exclusive": True}
    result = run_module_ok(gce, MODULE, task | {"aliases": ["/32", "10.0.0.9/32", " 10.0.0.5\r\n\n10.0.0.5/32", ""]})
    assert (result["changed"], len(gce.log)) == (False, 1)
    assert result["cidrs"] == ["10.0.0.7/32", "10.0.0.9/32", "10.0.0.5/32"]


@parametrize_variants
def test_masks_match_only_unmatched_aliases_of_same_size_and_range(gce):
    task = add_app_instance(gce, "10.0.0.5", "10.1.0.5", "10.1.1.0/24")
    task["aliases"] = ["10.0.0.5", "/32", "/32", {"cidr": "/24", "range_name": "blocks"}]
    preview = run_module_ok(gce, MODULE, task, check=True)
    assert preview["cidrs"] == ["10.0.0.5/32", "(known after apply)", "(known after apply)", "10.1.1.0/24"]
    assert assert_module_contract(gce, MODULE, task)["cidrs"] == [
        "10.0.0.5/32",
        "10.0.0.2/32",
        "10.0.0.3/32",
        "10.1.1.0/24",
    ]


def test_mask_without_primary_range_on_first_interface_fails(gce):
    add_app_instance(gce)
    gce.add_nic(gce.find_instance("web-2"), subnetwork="app")
    del gce.find_subnetwork("default")["ipCidrRange"]  # As in an IPv6-only subnetwork.
    assert run_module(gce, MODULE, WEB_2 | {"aliases": "/31"})["failed"]
    assert not gce.writes


def test_aliases_infer_interface_and_exclusive_skips_other_interfaces(gce):
    add_app_instance(gce)
    gce.add_nic(gce.find_instance("web-2"), subnetwork="app", name="nic0.7", aliases=["10.0.0.8"])
    assert_module_contract(
        gce, MODULE, WEB_2 | {"aliases": ["10.0.0.9", {"cidr": "/24", "range_name": "blocks"}], "exclusive": True}
    )
    assert gce.get_aliases("web-2", 1) == {"10.0.0.9/32", "10.1.0.0/24"}
    assert_module_contract(gce, MODULE, WEB_2 | {"aliases": ["10.0.0.10", "10.128.0.61"]})
    assert gce.get_aliases("web-2", 0) == {"10.128.0.60/32", "10.128.0.61/32"}
    assert assert_module_contract(gce, MODULE, WEB_2 | {"aliases": ["/31"], "interface": "NIC0.7"})["cidrs"] == [
        "10.0.0.2/31"
    ]


def test_alias_fitting_two_interfaces_requires_interface(gce):
    gce.add_subnetwork("twin", "10.128.0.0/24", network="twin")
    gce.add_nic(gce.find_instance("web-2"), subnetwork="twin")
    assert "fits both nic0 and nic1; set interface" in get_error_message(gce, MODULE, MOVE)
    assert_module_contract(gce, MODULE, MOVE | {"interface": "nic1"})
    assert f"{VIP}/32" in gce.get_aliases("web-1") & gce.get_aliases("web-2", 1)


def test_absent_alias_on_two_interfaces_removes_only_from_named_one(gce):
    gce.add_subnetwork("twin", "10.128.0.0/24", network="twin")
    gce.add_nic(gce.find_instance("web-1"), subnetwork="twin", aliases=[VIP])
    task = WEB_1 | {"aliases": VIP, "state": "absent"}
    assert "is on both nic0 and nic1; set interface" in get_error_message(gce, MODULE, task)
    assert_module_contract(gce, MODULE, task | {"interface": "nic1"})
    assert (len(gce.get_aliases("web-1", 0)), gce.get_aliases("web-1", 1)) == (2, set())


def test_move_in_shared_vpc_uses_project_of_link(gce):
    gce.add_subnetwork("shared", "10.0.0.0/24", network="hub", project="host", ranges={"vips": "10.1.0.0/24"})
    gce.add_instance("old", subnetwork="shared", aliases=["10.1.0.1"], project="service")
    link = gce.add_instance("new", subnetwork="shared", project="service")["selfLink"]
    assert_module_contract(gce, MODULE, {"instance": link, "aliases": "10.1.0.1", "move": True})
    assert gce.get_holder("10.1.0.1") == "new"


@parametrize_variants
@pytest.mark.parametrize("status", ["RUNNING", "TERMINATED"])
def test_move_takes_only_named_alias_and_waits_for_release(gce, status):
    gce.find_instance("web-1")["status"], gce.release_seconds = status, 8
    result = assert_module_contract(gce, MODULE, MOVE | {"zone": None})
    assert (gce.get_aliases("web-1"), gce.get_holder(VIP)) == ({"10.4.9.0/24"}, "web-2")
    assert gce.time.skipped < 9.1
    assert result["diff"]["prepared"].splitlines() == [
        f"- alias {VIP}/32 instance=web-1 zone=us-central1-a interface=nic0",
        f"+ alias {VIP}/32 instance=web-2 zone=us-central1-b interface=nic0",
    ]


def test_move_has_no_read_between_removal_and_addition(gce):
    run_module_ok(gce, MODULE, MOVE)
    removal, addition = map(gce.log.index, gce.writes)
    assert [call.path.rpartition("/")[2] for call in gce.log[removal + 1 : addition]] == ["wait"]


def test_move_from_stopping_holder_waits_until_stopped(gce):
    holder = gce.find_instance("web-1")
    holder["status"] = "STOPPING"
    gce.observers.append(lambda _call: gce.time.skipped > 20 and holder.update(status="TERMINATED"))
    run_module_ok(gce, MODULE, MOVE)
    assert gce.get_holder(VIP) == "web-2"


def test_move_from_concurrently_deleted_holder_completes(gce):
    run_before_first_write(gce, lambda: gce.instances.pop(f"projects/{gce.project}/zones/{A}/instances/web-1"))
    run_module_ok(gce, MODULE, MOVE)
    assert gce.get_holder(VIP) == "web-2"


@parametrize_variants
def test_failed_move_restores_all_aliases(gce):
    gce.release_seconds, before = 3, gce.get_snapshot()
    reject_writes(gce, lambda call: "web-2" in call.path and VIP.encode() in call.raw)
    result = run_module(gce, MODULE, MOVE | {"exclusive": True})
    assert result["msg"].endswith("were rolled back.")
    assert gce.get_snapshot() == before
    assert len(result["remaining"]) == 3


def test_rollback_with_one_alias_reassigned_restores_the_others(gce):
    task = MOVE | {"aliases": [VIP, "10.4.9.0/24"]}
    task["expect_plan"] = run_module_ok(gce, MODULE, task, check=True)["plan_id"]
    gce.interceptors.append(
        lambda call: gce.is_write(call) and len(gce.writes) == 2 and gce.add_instance("third", aliases=[VIP]) and None
    )
    assert "outside the expected plan" in run_module(gce, MODULE, task)["msg"]
    assert (gce.get_holder(VIP), gce.get_holder("10.4.9.0/24")) == ("third", "web-1")


@parametrize_variants
def test_removal_exceeding_timeout_is_rolled_back(gce):
    gce.operation_seconds, gce.behavior_flags.waits_return_early = 2, True
    result = run_module(gce, MODULE, MOVE | {"wait_timeout": 1})
    assert result["failed"]
    gce.time.sleep(60)
    assert gce.get_holder(VIP) == "web-1"


def test_addition_exceeding_timeout_completes_move(gce):
    gce.operation_seconds, gce.behavior_flags.waits_return_early = 2, True
    assert len(run_module_ok(gce, MODULE, MOVE | {"wait_timeout": 3})["changes"]) == 2
    assert gce.get_holder(VIP) == "web-2"


def test_move_from_unreachable_zone_fails_with_warning(gce):
    gce.start_zone_outage(A)
    result = run_module(gce, MODULE, MOVE)
    assert "still after 120 s; look for a holder in another project or an unreachable zone" in result["msg"]
    assert (result["changed"], result["warnings"][0].split()[1]) == (False, A)


def test_absent_changes_only_named_instance(gce):
    assert not run_module_ok(gce, MODULE, MOVE | {"state": "absent"})["changed"]
    assert (len(gce.log), gce.get_holder(VIP)) == (1, "web-1")


def test_missing_range_in_check_mode_warns_and_keeps_plan_id(gce):
    task = WEB_2 | {"aliases": "10.20.0.5"}
    preview = run_module_ok(gce, MODULE, task, check=True)
    assert preview["warnings"] == [run_module(gce, MODULE, task)["msg"]]
    assert "No range of subnetwork default holds 10.20.0.5/32" in preview["warnings"][0]
    assert not gce.writes
    gce.add_range("vips", "10.20.0.0/24")
    assert run_module_ok(gce, MODULE, task | {"expect_plan": preview["plan_id"]})["changed"]


def test_holder_search_in_5000_instances_selects_fields_and_stops_early(gce):
    for number in range(5000):
        gce.add_instance(f"vm-{number:04}", address=f"10.5.{number // 256}.{number % 256}")
    gce.find_instance("vm-1200")["networkInterfaces"][0][KEY].append({"ipCidrRange": "10.128.0.70/32"})
    assert "held by vm-1200" in run_module(gce, MODULE, WEB_2 | {"aliases": "10.128.0.70"})["msg"]
    pages = [call for call in gce.log if "aggregated" in call.path]
    assert len(pages) == 3
    assert gce.dispatch(pages[0])["items"][f"zones/{A}"]["instances"][0].keys() == {
        "selfLink",
        "status",
        "networkInterfaces",
    }


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"aliases": VIP}, f"{VIP}/32 is held by web-1 (nic0, us-central1-a); set move"),
        ({"aliases": "10.4.9.7", "move": True}, "overlaps the alias 10.4.9.0/24 of web-1"),
        ({"aliases": "10.4.0.0/16", "move": True}, "overlaps the alias 10.4.9.0/24 of web-1"),
        ({"aliases": "10.128.0.2", "move": True}, "overlaps the primary address 10.128.0.2 of web-1"),
        ({"aliases": "10.128.0.60/30"}, "overlaps the alias 10.128.0.60/32 of web-2"),
        ({"aliases": "10.128.0.1"}, "first two or last two addresses"),
        ({"aliases": "10.0.0.0/9"}, "does not lie within range pods"),
        ({"aliases": {"cidr": "10.20.0.1", "range_name": "pods"}}, "does not lie within range pods"),
        ({"aliases": {"cidr": "10.128.0.60", "range_name": "pods"}}, "lies in the primary range"),
        ({"aliases": " ", "exclusive": True}, "aliases is blank"),
        ({"aliases": "", "exclusive": True}, "aliases is blank"),
        ({"aliases": "/8"}, "A /8 is larger than the primary range"),
        ({"aliases": "10.5.0.0/24 10.5.0.1"}, "which overlap"),
        ({"aliases": "10.5.0.256"}, "is not an IP address"),
        ({"aliases": [[VIP]]}, "is not an IP address"),
        ({"aliases": "2001:db8::1"}, "is IPv6"),
        ({"aliases": ["/32"] * 151}, "would have 151 aliases"),
        ({"aliases": ["/32"] * 2401}, "give at most 2,400"),
        ({"aliases": "/32", "state": "absent"}, "A mask does not say which"),
        ({"state": "absent", "exclusive": True}, "exclusive cannot be combined with"),
        ({"aliases": {"cidr": "10.128.0.60", "range_name": "pods"}, "state": "absent"}, "is not in range pods"),
        ({"aliases": [], "exclusive": True, "interface": None}, "interface is null"),
        ({"aliases": None, "exclusive": True}, "aliases is null"),
        ({"aliases": [None]}, "An item of aliases has no cidr"),
        ({"interface": "nic1"}, "has no interface 'nic1'; use one of nic0"),
        ({"instance": "web-3"}, "web-3' was not found"),
        ({"instance": "web-3", "zone": None}, "has no instance web-3"),
    ],
)
def test_invalid_arguments_fail_before_any_write(gce, arguments, reason):
    assert reason in get_error_message(gce, MODULE, WEB_2 | {"aliases": "10.128.0.61"} | arguments)


BLOCKS = ["10.128.0.10/32", "10.128.0.11/32", "10.128.0.16/30", "10.4.0.1/32", "10.4.1.0/24"]


@given(
    owners=st.dictionaries(st.sampled_from(BLOCKS), st.sampled_from(["target", "one", "two"])),
    desired=st.lists(st.sampled_from(BLOCKS)),
    mode=st.sampled_from(["add", "exclusive", "absent"]),
    move=st.booleans(),
    behavior_flags=st.sampled_from([{}, ALTERNATE_BEHAVIOR]),
)
def test_random_changes_satisfy_module_contract(owners, desired, mode, move, behavior_flags):
    is_rejected = mode != "absent" and not move and any(owners.get(block, "target") != "target" for block in desired)
    dropped = {"add": (), "exclusive": BLOCKS, "absent": desired}[mode]
    expected = {block: owner for block, owner in owners.items() if owner != "target" or block not in dropped}
    expected |= {} if mode == "absent" else dict.fromkeys(desired, "target")
    task = {"aliases": desired, "move": move, "exclusive": mode == "exclusive"}
    with Gce(**behavior_flags) as gce:
        gce.add_range("pods", "10.4.0.0/14")
        for name in ("target", "one", "two"):
            gce.add_instance(name, aliases=[block for block, owner in owners.items() if owner == name])
        task |= {"instance": "target", "zone": A, "state": "absent" if mode == "absent" else "present"}
        assert assert_module_contract(gce, MODULE, task).get("failed", False) == is_rejected
        held = {item[3]: item[1] for item in gce.get_snapshot() if item[0] == "alias"}
        assert held == (owners if is_rejected else expected)


@parametrize_variants
def test_transient_faults_are_tolerated(behavior_flags):
    task = WEB_1 | {"aliases": ["10.4.9.0/24", "10.128.0.60", "/30"], "move": True, "exclusive": True}
    assert_fault_tolerance(lambda: create_gce_project(operation_seconds=0.1, **behavior_flags), MODULE, task)
