"""linode_ip_assign with shared_with: replaces the owner of a shared address. web-2 is serving it."""

import os
import signal

import pytest

from tests.simulator.linode.sample import RANGE, VIP, create_sample_account
from tests.support.module_contract import assert_fault_tolerance
from tests.support.module_runner import get_error_message, run_module, run_module_ok

MODULE = "linode_ip_assign"
REPLACEMENT = {"address": [VIP, RANGE], "linode": "web-2", "shared_with": ["web-2", "web-3"]}


def create_group(behavior_flags):
    linode = create_sample_account(**behavior_flags)
    linode.get_linode("web-1").status = "offline"
    linode.add_shares("web-2", VIP, RANGE)
    linode.add_shares("web-3", VIP, RANGE, "192.168.128.10")
    return linode


@pytest.fixture
def group(behavior_flags):
    with create_group(behavior_flags) as linode:
        yield linode


def assert_check_mode_and_rerun(linode, arguments):
    preview = run_module_ok(linode, MODULE, arguments, check=True)
    assert not linode.writes
    assert run_module_ok(linode, MODULE, arguments | {"expect_plan": preview["plan_id"]})["diff"] == preview["diff"]
    write_count = len(linode.writes)
    assert not run_module_ok(linode, MODULE, arguments)["changed"]
    assert len(linode.writes) == write_count


def test_dead_owner_is_replaced_and_shares_follow(group):
    group.rdns[VIP] = "www.example.com"
    assert_check_mode_and_rerun(group, REPLACEMENT)
    assert group.get_owner(VIP).label == group.get_owner(RANGE).label == "web-2"
    shares = [group.get_shares(label) for label in ("web-1", "web-2", "web-3")]
    assert shares == [set(), {RANGE}, {VIP, RANGE, "192.168.128.10"}]
    assert group.rdns == {VIP: "www.example.com"}


def test_address_is_routed_away_from_master_for_one_request(group):
    def record_route(_call):
        is_routed_to_master.append(VIP in group.get_shares("web-2") or group.get_owner(VIP).label == "web-2")

    is_routed_to_master = []
    group.observers.append(record_route)
    run_module_ok(group, MODULE, REPLACEMENT | {"address": VIP})
    assert is_routed_to_master.count(False) == 1


def test_reserved_address_of_deleted_owner_is_assigned(group):
    group.ipv4[VIP].reserved = True
    group.delete_linode("web-1")
    assert_check_mode_and_rerun(group, REPLACEMENT | {"address": VIP})
    assert group.get_owner(VIP).label == "web-2"
    assert [linode.label for linode in group.list_sharers(VIP)] == ["web-3"]


@pytest.mark.parametrize("shares_outlive_owner", [True, False])
def test_range_of_deleted_owner_is_shared_to_remaining_members(shares_outlive_owner):
    with create_group({"shares_outlive_owner": shares_outlive_owner}) as linode:
        linode.delete_linode("web-1")
        run_module_ok(linode, MODULE, REPLACEMENT | {"address": RANGE})
        assert linode.get_shares("web-2") == linode.get_shares("web-3") == {RANGE}
        assert bool(linode.writes) != shares_outlive_owner


def test_ordinary_address_of_deleted_owner_fails_with_explanation(group):
    group.delete_linode("web-1")
    assert "released when its Linode is deleted" in get_error_message(group, MODULE, REPLACEMENT)


def test_unlisted_sharer_in_large_region_loses_its_share(group):
    for number in range(30):
        group.add_linode(f"node-{number}")
    group.add_shares("node-29", VIP)
    assert_check_mode_and_rerun(group, REPLACEMENT | {"address": VIP})
    assert [linode.label for linode in group.list_sharers(VIP)] == ["web-3"]


def test_sigint_after_share_removal_completes_move(group):
    def send_interrupt(call):
        if group.writes == [call]:
            os.kill(os.getpid(), signal.SIGINT)

    group.observers.append(send_interrupt)
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_module(group, MODULE, REPLACEMENT)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert not run_module_ok(group, MODULE, REPLACEMENT, check=True)["changed"]


def test_rejected_move_restores_shares(group):
    before = group.get_snapshot()
    group.interceptors.append(lambda call: call.path.endswith("/assign") and group.build_error(400, "Not permitted."))
    result = run_module(group, MODULE, REPLACEMENT)
    assert "Not permitted" in result["msg"]
    assert "were rolled back" in result["msg"]
    assert group.get_snapshot() == before


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"shared_with": ["web-3", "far"]}, "but far is in eu-west"),
        ({"shared_with": "gone"}, "no Linode gone"),
        ({"shared_with": ""}, "shared_with is blank"),
        ({"address": "192.0.2.20"}, "the only public IPv4 address of web-2"),
    ],
)
def test_invalid_shared_with_fails_before_any_write(group, arguments, text):
    assert text in get_error_message(group, MODULE, REPLACEMENT | arguments)


def test_replacement_tolerates_faults(behavior_flags):
    shares = {
        item for item in create_group(behavior_flags).get_snapshot() if item[0] == "shares" and item[2] in (VIP, RANGE)
    }
    assert_fault_tolerance(lambda: create_group(behavior_flags), MODULE, REPLACEMENT, transient_items=shares)
