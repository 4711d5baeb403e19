from functools import partial

import pytest

from tests.simulator.linode.sample import RANGE, VIP, create_sample_account
from tests.support.module_contract import assert_fault_tolerance, assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok

MODULE = "linode_ip_assign"
MOVE = {"address": VIP, "linode": "web-2"}
SWAP = {"assignments": [{"address": "192.0.2.20", "linode": 103}, {"address": "192.0.2.30", "linode_id": "102"}]}


def test_swap_sends_one_request_with_only_needed_moves(linode_variant):
    assignments = [*SWAP["assignments"], {"address": VIP, "linode": "web-1"}]
    result = assert_module_contract(linode_variant, MODULE, {"assignments": assignments})
    moves = [{"address": "192.0.2.20", "linode_id": 103}, {"address": "192.0.2.30", "linode_id": 102}]
    assert [write.body for write in linode_variant.writes] == [{"region": "us-east", "assignments": moves}]
    assert result["diff"]["prepared"] == "~ 192.0.2.20 linode=web-2 -> web-3\n~ 192.0.2.30 linode=web-3 -> web-2\n"


@pytest.mark.parametrize("address", [RANGE, "2001:db8:1:0::", "192.168.128.10"])
def test_assign_moves_range_or_private_address(linode_variant, address):
    assert_module_contract(linode_variant, MODULE, MOVE | {"address": address})
    assert linode_variant.get_owner(address).label == "web-2"


def test_assign_sends_one_request_per_region(linode):
    linode.add_linode("far-2", region="eu-west")
    assert_module_contract(linode, MODULE, {"assignments": [MOVE, {"address": "203.0.113.11", "linode": "far-2"}]})
    assert sorted(write.body["region"] for write in linode.writes) == ["eu-west", "us-east"]


@pytest.mark.parametrize("fault", [None, "applied-lost"])
def test_assign_preserves_rdns(linode_variant, fault):
    linode_variant.rdns[VIP] = "www.example.com"
    preview = run_module_ok(linode_variant, MODULE, MOVE, check=True)
    linode_variant.interceptors.append(lambda request: request.method == "POST" and fault)
    assert (
        run_module_ok(linode_variant, MODULE, MOVE | {"expect_plan": preview["plan_id"]})["changes"]
        == preview["changes"]
    )
    assert linode_variant.rdns == {VIP: "www.example.com"}


def test_assign_reports_rejected_rdns_restore_and_keeps_move():
    with create_sample_account(assignment_retains_rdns=False) as linode:
        linode.rdns[VIP] = "old.example.com"
        result = run_module(linode, MODULE, MOVE)
        assert result["changed"]
        assert "moved but lost its reverse DNS" in result["msg"]
        assert "old.example.com" in result["msg"]
        assert linode.get_owner(VIP).label == "web-2"


def test_partly_applied_request_is_rolled_back(linode_variant):
    for number in range(25):
        linode_variant.add_linode(f"node-{number}")
    linode_variant.add_shares("web-3", VIP)
    before = linode_variant.get_snapshot()
    result = run_module(linode_variant, MODULE, {"address": ["192.168.128.10", VIP], "linode": "web-2"})
    assert "Shared addresses cannot be swapped" in result["msg"]
    assert linode_variant.get_snapshot() == before
    assert (
        result["changed"]
        == ("were rolled back" in result["msg"])
        == (not linode_variant.behavior_flags.assign_is_atomic)
    )


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"address": "2001:db8::10"}, "SLAAC or link-local address cannot leave its Linode; use a range"),
        ({"address": "192.0.2.30"}, "web-3 would be left with no public IPv4"),
        ({"linode": "far"}, "but far is in eu-west"),
        ({"address": "192.168.128.10", "linode": "web-3"}, "cannot receive the private"),
        ({"address": "192.0.2.99"}, "not in this Linode account"),
        ({"linode": "web-2 web-3"}, "one Linode"),
        ({"linode": 999}, "no Linode 999"),
        ({"state": "absent"}, "must be one of: present"),
    ],
)
def test_assign_rejects_invalid_input(linode, arguments, text):
    assert text in get_error_message(linode, MODULE, MOVE | arguments)


def test_assign_validates_final_addresses(linode):
    linode.add_linode("vlan-only", interfaces=True, public_interface=False)
    assert "no public interface" in get_error_message(linode, MODULE, MOVE | {"linode": "vlan-only"})
    assert "1:1 NAT" in get_error_message(linode, MODULE, MOVE | {"address": linode.add_ipv4("web-1", nat=True)})
    assert "both web-2 and web-3" in get_error_message(
        linode, MODULE, {"assignments": [MOVE, MOVE | {"linode": "web-3"}]}
    )
    linode.add_ipv4("web-2", public=False)
    assert "may have one private address" in get_error_message(linode, MODULE, MOVE | {"address": "192.168.128.10"})
    linode.add_range("web-2")
    assert "may have one IPv6 range" in get_error_message(linode, MODULE, MOVE | {"address": RANGE})


@pytest.mark.parametrize("sharer", ["web-2", "web-3"])
@pytest.mark.parametrize("address", [VIP, "192.168.128.10", RANGE])
def test_assign_rejects_shared_address(linode_variant, address, sharer):
    linode_variant.add_shares(sharer, address)
    assert "remove the sharing with ip_share" in get_error_message(linode_variant, MODULE, MOVE | {"address": address})


def test_assign_reads_large_region_only_in_check_mode(linode):
    for number in range(30):
        linode.add_linode(f"other-{number}")
    linode.add_shares("other-29", VIP)
    assert "remove the sharing with ip_share" in run_module(linode, MODULE, MOVE, check=True)["msg"]
    linode.log.clear()
    before, result = linode.get_snapshot(), run_module(linode, MODULE, MOVE)
    assert (result["failed"], result["changed"], linode.get_snapshot()) == (True, False, before)
    assert len(linode.log) < 10

    linode.add_linode("far-2", region="eu-west")
    linode.log.clear()
    run_module_ok(
        linode, MODULE, {"assignments": [*SWAP["assignments"], {"address": "203.0.113.11", "linode": "far-2"}]}
    )
    assert len(linode.log) < 30


def test_assign_tolerates_deletion_of_unrelated_linode(linode):
    linode.interceptors.append(
        lambda request: request.path.endswith("/103/ips") and linode.build_error(404, "Not found")
    )
    assert run_module_ok(linode, MODULE, MOVE)["changed"]


def test_swap_tolerates_faults(behavior_flags):
    assert_fault_tolerance(partial(create_sample_account, **behavior_flags), MODULE, SWAP)


def test_multi_region_move_with_rdns_tolerates_faults(behavior_flags):
    def create_simulator():
        linode = create_sample_account(**behavior_flags)
        linode.add_linode("far-2", region="eu-west")
        linode.rdns[VIP] = "www.example.com"
        return linode

    # Where Linode resets the name, no client can keep it in place meanwhile.
    reset = (
        set()
        if create_simulator().behavior_flags.assignment_retains_rdns
        else create_simulator().get_snapshot() - create_sample_account().get_snapshot()
    )
    moves = {"assignments": [MOVE, {"address": "203.0.113.11", "linode": "far-2"}]}
    assert_fault_tolerance(
        create_simulator, MODULE, moves, transient_items={item for item in reset if "www.example.com" in item}
    )
