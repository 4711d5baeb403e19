from functools import partial

import pytest

from tests.simulator.linode.sample import VIP, create_sample_account
from tests.simulator.server import Response
from tests.support.module_contract import assert_fault_tolerance, assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok

MODULE = "linode_ip"
UNKNOWN = "(known after apply)"
ALLOCATIONS = [{"linode": 102, "count": 2}, {"tag": "shop-vip", "region": "us-east"}]


def list_addresses(result):
    return [item["address"] for item in result["addresses"]]


def test_count_allocates_only_missing_addresses(linode):
    arguments = {"linode": "web-2", "count": "3"}
    assert list_addresses(run_module_ok(linode, MODULE, arguments, check=True)) == ["192.0.2.20", UNKNOWN, UNKNOWN]
    assert list_addresses(assert_module_contract(linode, MODULE, arguments)) == linode.get_linode("web-2").ipv4
    assert not run_module_ok(linode, MODULE, arguments | {"count": 1})["changed"]
    assert len(linode.writes) == 2


@pytest.mark.parametrize("options", [{"public": False}, {"reserved": True}])
def test_count_allocates_private_or_reserved_address(linode, options):
    [allocated] = assert_module_contract(linode, MODULE, {"linode": "web-2", "count": 1, **options})["addresses"]
    assert options.items() <= allocated.items()
    assert linode.get_linode("web-2").ipv4 == ["192.0.2.20", allocated["address"]]


def test_tag_is_reserved_once_and_attached(linode_variant):
    [allocated] = assert_module_contract(linode_variant, MODULE, {"tag": "Shop VIP", "linode": "web-3"})["addresses"]
    assert linode_variant.get_owner(allocated["address"]).label == "web-3"
    assert run_module_ok(linode_variant, MODULE, {"tag": " shop vip ", "region": "US-East"})["addresses"] == [allocated]


def test_moved_tagged_address_is_neither_reallocated_nor_reassigned(linode):
    linode.add_ipv4("web-2", reserved=True, tags=["shop-vip"])
    assert not run_module_ok(linode, MODULE, {"tag": "shop-vip", "region": "us-east"})["changed"]
    assert "move it with linode_ip_assign" in get_error_message(linode, MODULE, {"tag": "shop-vip", "linode": "web-1"})
    assert "is in us-east, not eu-west" in get_error_message(linode, MODULE, {"tag": "shop-vip", "region": "eu-west"})
    linode.add_ipv4(tags=["shop-vip"])
    assert "on several addresses" in get_error_message(linode, MODULE, {"tag": "shop-vip", "state": "absent"})


def test_reserved_option_converts_address_both_ways(linode):
    for reserved in (True, False):
        assert_module_contract(linode, MODULE, {"address": VIP, "reserved": reserved})
        assert linode.ipv4[VIP].reserved == reserved
    assert "would release it" in get_error_message(linode, MODULE, {"address": linode.add_ipv4(), "reserved": False})


def test_release_affects_only_named_addresses(linode_variant):
    retained = linode_variant.ipv4.keys() - {VIP, "192.168.128.10"}
    linode_variant.add_ipv4("web-2", reserved=True, tags=["attached"])
    linode_variant.add_ipv4(tags=["spare"])
    assert_module_contract(
        linode_variant, MODULE, {"address": [VIP, "192.168.128.10", "192.0.2.99"], "state": "absent"}
    )
    assert_module_contract(linode_variant, MODULE, {"tag": ["attached", "spare", "gone"], "state": "absent"})
    assert linode_variant.ipv4.keys() == retained


@pytest.mark.parametrize("other_count", [0, 30])
def test_release_rejects_shared_address(linode_variant, other_count):
    for number in range(other_count):
        linode_variant.add_linode(f"node-{number}")
    for address in (VIP, "192.168.128.10", linode_variant.add_ipv4("web-1", reserved=True), linode_variant.add_ipv4()):
        linode_variant.add_shares("web-3", address)
        assert "is shared to Linode 103" in get_error_message(
            linode_variant, MODULE, {"address": address, "state": "absent"}
        )


def test_attach_rejects_shared_address(linode):
    linode.add_shares("web-3", linode.add_ipv4(tags=["shop-vip"]))
    assert "is shared to Linode 103" in get_error_message(linode, MODULE, {"tag": "shop-vip", "linode": "web-2"})
    for number in range(30):
        linode.add_linode(f"node-{number}")
    assert (
        "is shared to Linode 103"
        in run_module(linode, MODULE, {"tag": "shop-vip", "linode": "web-2"}, check=True)["msg"]
    )


def test_release_rejects_address_with_other_reserved_value(linode):
    arguments = {"address": linode.add_ipv4("web-1", reserved=True), "state": "absent"}
    assert "is reserved, but" in get_error_message(linode, MODULE, arguments | {"reserved": False})
    assert run_module_ok(linode, MODULE, arguments | {"reserved": True})["changed"]


def test_release_from_deleted_linode_is_unchanged(linode):
    assert not run_module_ok(linode, MODULE, {"address": "192.0.2.99", "linode": "gone", "state": "absent"})["changed"]


def test_two_tags_of_one_address_attach_it_once(linode_variant):
    address = linode_variant.add_ipv4(tags=["shop", "blog"])
    assert (
        list_addresses(assert_module_contract(linode_variant, MODULE, {"tag": ["shop", "blog"], "linode": "web-2"}))
        == [address] * 2
    )
    assert len(linode_variant.writes) == 1


def test_reservation_is_read_back_only_if_response_differs(linode):
    run_module_ok(linode, MODULE, {"address": VIP, "reserved": True})
    assert [request.method for request in linode.log] == ["GET", "PUT"]
    linode.faults[3] = Response(200, {"address": VIP, "region": "us-east", "linode_id": 101, "reserved": True})
    run_module_ok(linode, MODULE, {"address": VIP, "reserved": False})
    assert not linode.ipv4[VIP].reserved


def test_release_on_linode_interfaces_updates_interface(linode):
    extra, ipv6_range = linode.add_ipv4("web-3"), linode.add_range("web-3")
    arguments = {"address": "192.0.2.30", "state": "absent"}
    assert "power it off" in get_error_message(linode, MODULE, arguments)
    linode.get_linode("web-3").status = "offline"
    assert_module_contract(linode, MODULE, arguments)
    assert linode.get_linode("web-3").ipv4 == [extra]
    assert ipv6_range in linode.ranges


@pytest.mark.parametrize("arguments", ALLOCATIONS)
def test_delayed_allocation_is_not_repeated(linode, arguments):
    def defer_write(request):
        if request.method == "POST":
            pending.append(request)
            return "503"
        if pending and linode.time.skipped > 2:
            linode.dispatch(pending.pop())
        return None

    pending, before = [], len(linode.ipv4)
    linode.interceptors.append(defer_write)
    assert run_module_ok(linode, MODULE, arguments)["changed"]
    assert (len(linode.writes), len(linode.ipv4)) == (1, before + 1)


def test_quota_error_reports_applied_allocations(linode):
    linode.quotas["public_per_linode"] = 2
    result = run_module(linode, MODULE, {"linode": "web-2", "count": 3})
    assert "require technical justification" in result["msg"]
    assert [change["resource"] for change in result["changes"]] == ["public IPv4 2 of web-2"]


def test_release_waits_for_reserved_rate_limit(linode):
    linode.rate_limits["reserved"] = 5
    spare = [linode.add_ipv4() for _ in range(8)]
    run_module_ok(linode, MODULE, {"address": spare, "state": "absent"})
    assert not linode.ipv4.keys() & spare


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"linode": "web-2"}, "one of the following is required: address, tag, count"),
        ({"linode": "web-2", "count": 1, "state": "absent"}, "does not specify which address"),
        ({"linode": "web-2", "count": 101}, "from 0 to 100"),
        ({"linode": "web-2", "count": 2, "public": False}, "at most one private"),
        ({"tag": "shop-vip"}, "give region or linode"),
        ({"tag": "shop-vip", "region": "us-eest"}, "no region 'us-eest'"),
        ({"tag": "shop-vip", "region": "us-east", "public": False}, "only with count"),
        ({"tag": "shop-vip", "region": "us-east", "reserved": False}, "Only a reserved address"),
        ({"tag": "", "region": "us-east"}, "tag is blank"),
        ({"tag": "ab", "region": "us-east"}, "cannot be a tag"),
        ({"tag": "shop-vip", "region": " "}, "region is blank"),
        ({"address": VIP, "reserved": True, "state": "absent"}, "is not reserved, but"),
        ({"address": VIP, "linode": "gone", "state": "absent"}, "no Linode gone"),
        ({"tag": "shop-vip", "linode": "gone"}, "no Linode gone"),
        ({"address": "192.0.2.99"}, "not in this Linode account"),
        ({"address": "2001:db8::10", "state": "absent"}, "not an IPv4 address"),
        ({"address": "192.168.128.10", "reserved": True}, "is private"),
        ({"address": [VIP, "192.0.2.10"], "state": "absent"}, "last public IPv4"),
        ({"address": VIP, "linode": "web-2", "state": "absent"}, "is on Linode 101, not web-2"),
    ],
)
def test_linode_ip_rejects_invalid_input(linode, arguments, text):
    assert text in get_error_message(linode, MODULE, arguments)


@pytest.mark.parametrize("arguments", [{"linode": 102, "count": 3}, {"tag": "shop-vip", "linode": 102}])
def test_allocation_tolerates_faults(behavior_flags, arguments):
    assert_fault_tolerance(partial(create_sample_account, **behavior_flags), MODULE, arguments, may_fail=True)


def test_attachment_and_reservation_tolerate_faults(behavior_flags):
    def create_simulator():
        linode = create_sample_account(**behavior_flags)
        linode.add_ipv4(address="192.0.2.90")
        return linode

    assert_fault_tolerance(
        create_simulator, MODULE, {"address": ["192.0.2.90", "192.0.2.20"], "linode": "web-2", "reserved": True}
    )


def test_release_tolerates_faults(behavior_flags):
    def create_simulator():
        linode = create_sample_account(**behavior_flags)
        linode.add_ipv4("web-2", reserved=True, tags=["shop-vip"])
        return linode

    assert_fault_tolerance(create_simulator, MODULE, {"tag": "shop-vip", "state": "absent"})


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"count": 2}, "with tag"),
        ({"count": 1, "reserved": True}, "with tag"),
        ({"count": 1, "public": False}, "use a VPC"),
    ],
)
def test_count_on_linode_interfaces_fails_in_check_mode_too(linode_variant, options, remedy):
    assert remedy in get_error_message(linode_variant, MODULE, {"linode": "web-3", **options})
    assert not run_module_ok(linode_variant, MODULE, {"linode": "web-3", "count": 1})["changed"]
