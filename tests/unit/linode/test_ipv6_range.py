from functools import partial

import pytest

from tests.simulator.linode.sample import RANGE, create_sample_account
from tests.support.module_contract import assert_fault_tolerance, assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok

MODULE = "linode_ipv6_range"


def test_range_is_created_once_and_deleted_by_name(linode_variant):
    before = linode_variant.get_snapshot()
    [created] = assert_module_contract(linode_variant, MODULE, {"linode": "web-2", "prefix_length": 56})["ranges"]
    assert created["range"].endswith("/56")
    assert linode_variant.get_owner(created["range"]).id == created["linode_id"] == 102
    assert_module_contract(
        linode_variant, MODULE, {"range": created["range"].removesuffix("/56").upper(), "state": "absent"}
    )
    assert linode_variant.get_snapshot() == before


def test_deleting_missing_range_is_unchanged(linode_variant):
    assert assert_module_contract(linode_variant, MODULE, {"range": RANGE, "state": "absent"})["changed"]
    assert not run_module_ok(linode_variant, MODULE, {"range": RANGE, "state": "absent"})["changed"]


def test_shared_range_is_neither_replaced_nor_deleted(linode_variant):
    linode_variant.add_shares("web-2", RANGE)
    result = run_module_ok(linode_variant, MODULE, {"linode": "web-1"})
    assert (result["changed"], result["ranges"][0]["range"]) == (False, RANGE)
    assert "shared to Linode 101, 102" in get_error_message(linode_variant, MODULE, {"range": RANGE, "state": "absent"})


def test_shared_range_counts_only_if_owner_is_unknown(linode_variant):
    linode_variant.add_shares("web-2", RANGE)
    assert (
        run_module_ok(linode_variant, MODULE, {"linode": "web-2"})["changed"]
        == linode_variant.behavior_flags.shared_range_names_its_owner
    )


def test_range_quota_error_is_reported(linode):
    result = run_module(linode, MODULE, {"linode": "web-1", "prefix_length": 56})
    assert result["msg"].startswith("/56 range of web-1: Linode rejected")
    assert not result["changed"]


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"linode": "web-1"}, "missing: range"),
        ({"range": "2001:db8:1::80"}, "only a part"),
        ({"range": "192.0.2.50"}, "not an IPv6 range"),
    ],
)
def test_deletion_rejects_invalid_input(linode, arguments, text):
    assert text in get_error_message(linode, MODULE, arguments | {"state": "absent"})


def test_range_creation_tolerates_faults(behavior_flags):
    assert_fault_tolerance(partial(create_sample_account, **behavior_flags), MODULE, {"linode": 102}, may_fail=True)


def test_range_deletion_tolerates_faults(behavior_flags):
    assert_fault_tolerance(
        partial(create_sample_account, **behavior_flags), MODULE, {"range": RANGE, "state": "absent"}
    )
