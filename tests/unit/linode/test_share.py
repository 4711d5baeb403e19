from functools import partial

import pytest

from tests.simulator.linode import ALTERNATE_BEHAVIOR
from tests.simulator.linode.sample import RANGE, VIP, create_sample_account
from tests.support.module_contract import assert_fault_tolerance, assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok

MODULE = "ip_share"
SHARE = {"linode": "web-2", "ips": VIP}


def list_share_requests(linode):
    return [(write.body["linode_id"], write.body["ips"]) for write in linode.writes]


def test_add_and_remove_retain_other_shares(linode_variant):
    linode_variant.add_shares("web-2", "192.168.128.10", RANGE)
    result = assert_module_contract(linode_variant, MODULE, SHARE)
    assert result["linodes"] == [{"id": 102, "label": "web-2", "shared": [VIP, "192.168.128.10", RANGE]}]
    assert_module_contract(linode_variant, MODULE, SHARE | {"state": "absent"})
    assert linode_variant.get_shares("web-2") == {"192.168.128.10", RANGE}


def test_share_uses_v4beta(linode):
    assert not linode.behavior_flags.share_works_on_v4
    run_module_ok(linode, MODULE, SHARE)
    assert [(write.path, write.status) for write in linode.writes] == [("/v4beta/networking/ips/share", 200)]


def test_empty_exclusive_list_is_sent_once(linode_variant):
    linode_variant.add_shares("web-2", VIP, RANGE)
    assert_module_contract(linode_variant, MODULE, {"linode": 102, "ips": [], "exclusive": True})
    assert list_share_requests(linode_variant) == [(102, [])]


def test_range_is_shared_to_owner_first(linode_variant):
    linode_variant.add_shares("web-1", "192.0.2.20")
    assert_module_contract(linode_variant, MODULE, {"linode": "web-2", "ips": "2001:DB8:1::", "exclusive": True})
    assert list_share_requests(linode_variant) == [(101, ["192.0.2.20", "2001:db8:1::"]), (102, ["2001:db8:1::"])]


def test_owner_retains_shared_range_when_address_is_added(linode_variant):
    linode_variant.add_shares("web-2", RANGE, VIP)
    assert_module_contract(linode_variant, MODULE, {"linode": "web-1", "ips": linode_variant.add_ipv4("web-2")})
    assert RANGE in linode_variant.get_shares("web-1")


def test_linode_list_may_include_owner(linode_variant):
    result = assert_module_contract(linode_variant, MODULE, {"linode": ["web-2", "web-1"], "ips": [VIP, RANGE]})
    shares = sorted((change["after"]["linode_id"], change["after"]["address"]) for change in result["changes"])
    assert shares == [(101, RANGE), (102, VIP), (102, RANGE)]


def test_two_owners_share_ranges_with_each_other(linode_variant):
    ranges = [RANGE, linode_variant.add_range("web-2", prefix=56)]
    assert_module_contract(linode_variant, MODULE, {"linode": ["web-1", "web-2"], "ips": ranges})
    assert linode_variant.get_shares("web-1") == linode_variant.get_shares("web-2") == set(ranges)


@pytest.mark.parametrize("removal", [{"ips": RANGE, "state": "absent"}, {"ips": [], "exclusive": True}])
@pytest.mark.parametrize("routed_again", [True, False])
def test_unshared_range_is_routed_to_owner(removal, routed_again):
    with create_sample_account(unshared_range_is_routed_again=routed_again) as linode:
        before = linode.get_snapshot()
        linode.add_shares("web-2", RANGE)
        assert_module_contract(linode, MODULE, {"linode": ["web-1", "web-2"], **removal})
        assert linode.get_snapshot() == before
        assert [write.body["linode_id"] for write in linode.writes[:2]] == [102, 101]


def test_unrouted_range_with_unknown_owner_fails():
    with create_sample_account(**ALTERNATE_BEHAVIOR) as linode:
        before, removal = linode.get_snapshot(), {"linode": ["web-1", "web-2"], "ips": RANGE, "state": "absent"}
        linode.add_shares("web-2", RANGE)
        result = run_module(linode, MODULE, removal)
        assert result["changed"]
        assert "route it with linode_ip_assign" in result["msg"]
        run_module_ok(linode, "linode_ip_assign", {"address": RANGE, "linode": "web-1"})
        assert linode.get_snapshot() == before
        assert not run_module_ok(linode, MODULE, removal)["changed"]


def test_removing_missing_share_is_unchanged(linode):
    arguments = {"linode": ["gone", 999, "web-2"], "ips": ["192.0.2.99", "2001:db8:9::/64"], "state": "absent"}
    assert not run_module_ok(linode, MODULE, arguments)["changed"]


def test_label_matches_in_any_case(linode_variant):
    linode_variant.add_shares("web-2", VIP)
    assert run_module_ok(linode_variant, MODULE, {"linode": " WEB-2\r\n102", "ips": f"{VIP}/32", "state": "absent"})[
        "changed"
    ]


def test_private_address_is_shared(linode_variant):
    assert_module_contract(linode_variant, MODULE, SHARE | {"ips": "192.168.128.10"})
    assert linode_variant.get_shares("web-2") == {"192.168.128.10"}


def test_unassigned_address_is_validated_by_api(linode_variant):
    result = run_module(linode_variant, MODULE, SHARE | {"ips": linode_variant.add_ipv4()})
    assert (
        result["changed"] == linode_variant.behavior_flags.unassigned_address_can_be_shared == ("failed" not in result)
    )


def test_only_public_address_requires_force(linode):
    arguments = {"linode": "web-1", "ips": "192.0.2.20"}
    assert "the only public IPv4 address of web-2" in get_error_message(linode, MODULE, arguments)
    run_module_ok(linode, MODULE, arguments | {"force": True})
    assert not run_module_ok(linode, MODULE, arguments)["changed"]


@pytest.mark.parametrize("members", ["web-2", ["web-1", "web-2"]])
def test_last_unshared_public_address_requires_force(linode, members):
    linode.add_shares("web-2", VIP)
    arguments = {"linode": members, "ips": "192.0.2.10"}
    assert "every public IPv4 address of web-1" in get_error_message(linode, MODULE, arguments)
    assert run_module_ok(linode, MODULE, arguments | {"exclusive": True})["changed"]


def test_owners_of_many_addresses_take_one_listing(linode):
    ips = [linode.add_linode(f"node-{number}", ipv4=2).ipv4[1] for number in range(20)]
    run_module_ok(linode, MODULE, SHARE | {"ips": ips})
    assert len(linode.log) == 7


def test_other_shared_ranges_are_retained_without_requests(linode_variant):
    ranges = [linode_variant.add_range(linode_variant.add_linode(f"node-{number}").label) for number in range(20)]
    linode_variant.add_shares("web-2", *ranges)
    run_module_ok(linode_variant, MODULE, SHARE)
    assert linode_variant.get_shares("web-2") == {VIP, *ranges}
    assert len(linode_variant.log) == 7


def test_loop_over_ranges_stays_within_listing_rate_limit(linode_variant):
    ranges = [linode_variant.add_range(linode_variant.add_linode(f"node-{number}").label) for number in range(50)]
    for cidr in ranges:
        run_module_ok(linode_variant, MODULE, SHARE | {"ips": cidr})
    assert linode_variant.get_shares("web-2") == set(ranges)
    assert sum("page" in request.query for request in linode_variant.log) <= 3 * len(ranges)


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"ips": [VIP, "203.0.113.11"]}, "203.0.113.11 is in eu-west but web-2 is in us-east"),
        ({"linode": ["web-2", "far"], "ips": RANGE}, "but far is in eu-west"),
        ({"ips": [VIP, "192.0.2.10"]}, "every public IPv4 address of web-1"),
        ({"ips": "192.0.2.99"}, "not in this Linode account"),
        ({"ips": "2001:db8::10"}, "SLAAC"),
        ({"ips": "2001:db8:1::80"}, f"only a part of the range {RANGE}"),
        ({"ips": "2001:db8:1::/56"}, "not a routed range"),
        ({"ips": "192.0.2.0/24"}, "one by one"),
        ({"ips": "", "exclusive": True}, "ips is blank"),
        ({"exclusive": True, "state": "absent"}, "exclusive cannot be combined with"),
        ({"linode": "gone"}, "no Linode gone"),
    ],
)
def test_share_rejects_invalid_input(linode, arguments, text):
    assert text in get_error_message(linode, MODULE, SHARE | arguments)


def test_share_rejects_address_in_nat(linode):
    assert "1:1 NAT" in get_error_message(linode, MODULE, SHARE | {"ips": linode.add_ipv4("web-1", nat=True)})


def test_overwritten_share_is_written_again(linode):
    def replace_shares(request):
        if request.method == "POST" and len(linode.writes) == 1:
            linode.get_linode("web-2").shared = {"192.168.128.10"}

    linode.observers.append(replace_shares)
    run_module_ok(linode, MODULE, SHARE)
    assert linode.get_shares("web-2") == {VIP, "192.168.128.10"}


@pytest.mark.parametrize("other_share", ["192.168.128.10", RANGE])
@pytest.mark.parametrize("state", ["present", "absent"])
def test_share_added_by_other_controller_after_planning_is_retained(linode_variant, state, other_share):
    def add_other_share(call):
        if call.path.endswith("/102/ips") and not linode_variant.writes:
            linode_variant.add_shares("web-2", other_share)

    # The observer runs after the response is built, so the plan is based on the list without the other share.
    linode_variant.add_shares("web-2", *([VIP] if state == "absent" else []))
    linode_variant.observers.append(add_other_share)
    run_module_ok(linode_variant, MODULE, SHARE | {"state": state})
    assert linode_variant.get_shares("web-2") == {other_share} | ({VIP} if state == "present" else set())


def test_share_list_is_read_immediately_before_and_after_write(linode):
    run_module_ok(linode, MODULE, SHARE)
    assert [call.path.rpartition("/instances")[2] for call in linode.log[-3:]] == [
        "/102/ips",
        "/v4beta/networking/ips/share",
        "/102/ips",
    ]


def test_rate_limited_write_is_not_resent_with_stale_list(linode):
    def reject_first_write(call):
        if linode.writes == [call]:
            linode.add_shares("web-2", "192.168.128.10")
            return "429"
        return None

    linode.interceptors.append(reject_first_write)
    run_module_ok(linode, MODULE, SHARE)
    assert linode.get_shares("web-2") == {VIP, "192.168.128.10"}


@pytest.mark.parametrize("check", [True, False])
def test_absent_with_empty_ips_warns_if_shares_exist(linode_variant, check):
    arguments = {"linode": ["web-2", "web-3"], "ips": [], "state": "absent"}
    assert "warnings" not in run_module_ok(linode_variant, MODULE, arguments, check=check)
    linode_variant.add_shares("web-2", VIP)
    [warning] = run_module_ok(linode_variant, MODULE, arguments, check=check)["warnings"]
    assert "the shares of web-2 remain; to remove every share, set ips=[] and exclusive=true" in warning
    assert not linode_variant.writes


def test_removing_shares_of_deleted_linode_retains_other_shares(linode_variant):
    for label in ("web-2", "web-3"):
        linode_variant.add_shares(label, VIP, RANGE)
    linode_variant.delete_linode("web-3")
    arguments = {"linode": ["web-3", 103], "ips": [VIP, RANGE], "state": "absent"}
    assert not run_module_ok(linode_variant, MODULE, arguments)["changed"]
    assert linode_variant.get_shares("web-2") == {VIP, RANGE}


def test_range_of_deleted_owner_must_be_assigned_before_sharing(linode):
    linode.delete_linode("web-1")
    assert "route it with linode_ip_assign" in get_error_message(linode, MODULE, SHARE | {"ips": RANGE})


def test_range_moved_before_lock_is_not_written(linode):
    def move_range(request):
        if request.path == "/v4/linode/instances/101":
            linode.ranges[RANGE].owner = linode.get_linode("web-3")

    linode.observers.append(move_range)
    assert "changed during the run" in run_module(linode, MODULE, SHARE | {"ips": RANGE})["msg"]
    assert not linode.writes


@pytest.mark.parametrize("arguments", [{"linode": [102, 101], "ips": RANGE}, {"linode": [102, 103], "ips": VIP}])
def test_share_tolerates_faults(behavior_flags, arguments):
    assert_fault_tolerance(partial(create_sample_account, **behavior_flags), MODULE, arguments)


def test_route_restore_tolerates_faults():
    def create_simulator():
        linode = create_sample_account(unshared_range_is_routed_again=False)
        linode.add_shares("web-1", RANGE, "192.0.2.20")
        return linode

    assert_fault_tolerance(create_simulator, MODULE, {"linode": 101, "ips": RANGE, "state": "absent"})
