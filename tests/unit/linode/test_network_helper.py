from tests.simulator.linode.sample import create_sample_account
from tests.support.module_contract import assert_fault_tolerance, assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok

MODULE = "linode_network_helper"


def test_offline_linode_with_interfaces_uses_interface_settings(linode):
    linode.get_linode("web-3").status = "offline"
    assert_module_contract(linode, MODULE, {"linode": "web-3", "state": "absent"})
    [write] = linode.writes
    assert (write.path, write.body) == ("/v4/linode/instances/103/interfaces/settings", {"network_helper": False})


def test_every_profile_is_updated_and_retains_other_helpers(linode):
    profiles = linode.add_linode("two", configs=2, network_helper=False).configs
    assert_module_contract(linode, MODULE, {"linode": "two"})
    assert [all(helpers.values()) for helpers in profiles.values()] == [True, True]


def test_enabling_fails_without_profile(linode):
    linode.add_linode("bare", configs=0)
    assert "no configuration profile" in run_module(linode, MODULE, {"linode": "bare"})["msg"]
    assert not run_module_ok(linode, MODULE, {"linode": "bare", "state": "absent"})["changed"]


def test_unknown_linode_fails_before_any_write(linode):
    assert "no Linode gone" in get_error_message(linode, MODULE, {"linode": ["web-1", "gone"], "state": "absent"})


def test_running_linode_with_interfaces_fails_in_check_mode_too(linode_variant):
    assert "power it off" in get_error_message(linode_variant, MODULE, {"linode": [101, 103], "state": "absent"})
    assert not run_module_ok(linode_variant, MODULE, {"linode": "web-3"})["changed"]


def test_force_sends_request_to_running_linode(linode_variant):
    result = run_module(linode_variant, MODULE, {"linode": "web-3", "state": "absent", "force": True})
    is_rejected = linode_variant.behavior_flags.network_helper_requires_power_off
    assert linode_variant.get_linode("web-3").network_helper == is_rejected
    assert ("power it off first" in result.get("msg", "")) == is_rejected


def test_network_helper_tolerates_faults(behavior_flags):
    def create_simulator():
        linode = create_sample_account(**behavior_flags)
        linode.get_linode("web-3").status = "offline"
        return linode

    assert_fault_tolerance(create_simulator, MODULE, {"linode": [101, 103], "state": "absent"})
