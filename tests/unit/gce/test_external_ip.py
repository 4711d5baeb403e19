import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulator.gce import ALTERNATE_BEHAVIOR, Gce
from tests.support.module_contract import assert_fault_tolerance, assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok
from tests.unit.gce.sample_project import (
    OTHER_STATIC,
    STATIC,
    WEB_1,
    WEB_2,
    A,
    create_gce_project,
    parametrize_variants,
    reject_writes,
    run_before_first_write,
)

MODULE = "gce_external_ip"
MOVE = WEB_2 | {"address": STATIC, "move": True}


@parametrize_variants
@pytest.mark.parametrize("status", ["RUNNING", "TERMINATED"])
def test_move_replaces_ephemeral_address_and_waits_for_release(gce, status):
    gce.find_instance("web-1")["status"], gce.release_seconds = status, 8
    result = assert_module_contract(gce, MODULE, MOVE)
    assert (gce.get_external_address("web-1"), gce.get_external_address("web-2"), result["address"]) == (
        None,
        STATIC,
        STATIC,
    )
    assert [line.split(" zone=")[0] for line in result["diff"]["prepared"].splitlines()] == [
        "- ephemeral external address instance=web-2",
        f"- external address {STATIC} instance=web-1",
        f"+ external address {STATIC} instance=web-2",
    ]


@pytest.mark.parametrize("task", [WEB_1 | {"address": f" {STATIC}/32\n", "move": True}, MOVE | {"state": "absent"}])
def test_unchanged_task_makes_one_call(gce, task):
    assert not run_module_ok(gce, MODULE, task)["changed"]
    assert len(gce.log) == 1


def test_attach_uses_reserved_tier_and_given_interface(gce):
    gce.reserve_address("203.0.113.20", tier="STANDARD")
    gce.add_subnetwork("app", "10.0.0.0/24", network="prod")
    gce.add_nic(gce.find_instance("web-1"), subnetwork="app")
    assert_module_contract(gce, MODULE, WEB_1 | {"address": "203.0.113.20", "interface": "nic1"})
    assert (gce.get_external_address("web-1", 0), gce.get_external_address("web-1", 1)) == (STATIC, "203.0.113.20")
    assert (
        assert_module_contract(gce, MODULE, WEB_1 | {"address": "203.0.113.20", "state": "absent"})["interface"]
        == "nic1"
    )


def test_static_address_of_host_project_is_not_treated_as_ephemeral(gce):
    gce.add_subnetwork("shared", "10.0.0.0/24", network="hub", project="host")
    gce.reserve_address("203.0.113.30", project="host")
    gce.add_instance("guest", subnetwork="shared", external="203.0.113.30")
    assert "set exclusive" in get_error_message(gce, MODULE, {"instance": "guest", "address": OTHER_STATIC})


def test_host_project_is_not_read_unless_needed(gce):
    gce.add_subnetwork("shared", "10.0.0.0/24", network="hub", project="host")
    gce.add_instance("guest", subnetwork="shared")
    assert_module_contract(gce, MODULE, {"instance": "guest", "address": OTHER_STATIC})
    assert not any("/host/" in call.path for call in gce.log)


@parametrize_variants
@pytest.mark.parametrize("own", ["198.51.100.7", OTHER_STATIC])
def test_failed_move_restores_both_instances(gce, own):
    gce.set_rdns("web-1", "www.example.com")
    [held], [config] = (gce.find_instance(name)["networkInterfaces"][0]["accessConfigs"] for name in ("web-1", "web-2"))
    config["natIP"] = own
    gce.release_seconds, before = 3, gce.get_snapshot()
    reject_writes(gce, lambda call: "web-2" in call.path and STATIC.encode() in call.raw)
    assert run_module(gce, MODULE, MOVE | {"exclusive": True})["msg"].endswith("were rolled back.")
    assert gce.get_snapshot() == before
    assert gce.find_instance("web-1")["networkInterfaces"][0]["accessConfigs"] == [held]


def test_concurrent_change_causes_new_plan(gce):
    run_before_first_write(gce, gce.find_instance("web-2")["networkInterfaces"][0]["accessConfigs"].clear)
    run_module_ok(gce, MODULE, MOVE)
    assert gce.get_holder(STATIC) == "web-2"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"move": False}, f"{STATIC} is held by web-1 (nic0, us-central1-a); set move"),
        (WEB_1 | {"address": OTHER_STATIC}, f"has the static address {STATIC}, and can have only one; set exclusive"),
        ({"address": "203.0.113.40"}, "is not a static external address in us-central1"),
        ({"address": "203.0.113.41"}, "used by projects/p/regions/us-central1/forwardingRules/lb, which is not an"),
        ({"address": "203.0.113.0/24"}, "is a block"),
        ({"address": "2001:db8::1"}, "is IPv6"),
        ({"interface": None}, "interface is null"),
        ({"state": "absent", "exclusive": True}, "exclusive cannot be combined with"),
    ],
)
def test_invalid_arguments_fail_before_any_write(gce, arguments, reason):
    gce.reserve_address("203.0.113.40", region="us-east1")
    gce.reserve_address("203.0.113.41", user="projects/p/regions/us-central1/forwardingRules/lb")
    assert reason in get_error_message(gce, MODULE, MOVE | arguments)


@given(
    addresses=st.permutations([STATIC, OTHER_STATIC, "198.51.100.7", None]),
    mode=st.sampled_from(["add", "exclusive", "absent"]),
    move=st.booleans(),
    behavior_flags=st.sampled_from([{}, ALTERNATE_BEHAVIOR]),
)
def test_random_changes_satisfy_module_contract(addresses, mode, move, behavior_flags):
    current = dict(zip(("target", "one", "two"), addresses, strict=False))
    is_elsewhere = STATIC in (current["one"], current["two"])
    is_rejected = mode != "absent" and is_elsewhere and not move
    is_rejected |= mode == "add" and current["target"] == OTHER_STATIC
    if mode == "absent":
        expected = current | ({"target": None} if current["target"] == STATIC else {})
    else:
        expected = {name: None if address == STATIC else address for name, address in current.items()}
        expected["target"] = STATIC
    task = {"instance": "target", "zone": A, "address": STATIC, "move": move, "exclusive": mode == "exclusive"}
    with Gce(**behavior_flags) as gce:
        gce.reserve_address(STATIC)
        gce.reserve_address(OTHER_STATIC)
        for name, address in current.items():
            gce.add_instance(name, external=address)
        result = assert_module_contract(gce, MODULE, task | {"state": "absent" if mode == "absent" else "present"})
        assert result.get("failed", False) == is_rejected
        assert {name: gce.get_external_address(name) for name in current} == (current if is_rejected else expected)


@parametrize_variants
def test_transient_faults_are_tolerated(behavior_flags):
    def build():
        gce = create_gce_project(operation_seconds=0.1, **behavior_flags)
        gce.set_rdns("web-1", "mail.example.com")
        return gce

    assert_fault_tolerance(build, MODULE, MOVE)


@parametrize_variants
def test_move_keeps_rdns_in_a_last_separate_write(gce):
    gce.set_rdns("web-1", "mail.example.com")
    gce.release_seconds = 3
    assert_module_contract(gce, MODULE, MOVE)
    assert (gce.get_holder(STATIC), gce.get_rdns(STATIC)) == ("web-2", "mail.example.com")
    assert [b"mail.example.com" in write.raw for write in gce.writes][-2:] == [False, True]


@pytest.mark.parametrize("cause", ["verification", "permission"])
def test_move_with_rejected_rdns_completes_with_warning(gce, cause):
    gce.set_rdns("web-1", "mail.example.com")
    if cause == "verification":
        gce.forward_records.clear()
    else:
        gce.denied_permissions.add("compute.instances.updateAccessConfig")
    result = run_module_ok(gce, MODULE, MOVE)
    assert (gce.get_holder(STATIC), gce.get_rdns(STATIC), len(result["changes"])) == ("web-2", None, 3)
    assert "reverse DNS name mail.example.com is not set" in result["warnings"][0]
    assert gce.time.skipped < 1


def test_api_outage_during_rdns_write_does_not_roll_back_move(gce):
    gce.set_rdns("web-1", "mail.example.com")
    reject_writes(gce, lambda call: call.path.endswith("updateAccessConfig"), 503)
    result = run_module(gce, MODULE, MOVE)
    assert [change["after"] for change in result["remaining"]] == [{"rdns": "mail.example.com"}]
    assert gce.get_holder(STATIC) == "web-2"
    assert sum(write.path.endswith("addAccessConfig") for write in gce.writes) == 1


@pytest.mark.parametrize(
    "arguments", [{"address": STATIC, "state": "absent"}, {"address": OTHER_STATIC, "exclusive": True}]
)
def test_detaching_without_new_holder_warns_that_rdns_is_lost(gce, arguments):
    gce.set_rdns("web-1", "mail.example.com")
    [warning] = assert_module_contract(gce, MODULE, WEB_1 | arguments)["warnings"]
    assert warning.startswith(f"Detaching {STATIC} from web-1")
    assert "mail.example.com" in warning


def test_move_to_second_interface_warns_that_rdns_is_lost(gce):
    gce.set_rdns("web-1", "mail.example.com")
    gce.add_subnetwork("app", "10.0.0.0/24", network="prod")
    gce.add_nic(gce.find_instance("web-2"), subnetwork="app")
    assert "only nic0 can have one" in assert_module_contract(gce, MODULE, MOVE | {"interface": "nic1"})["warnings"][0]


@pytest.mark.parametrize("name", [" Mail-IP\n", "projects/demo-project/regions/us-central1/addresses/mail-ip"])
def test_reservation_name_or_link_selects_address(gce, name):
    gce.reserve_address("203.0.113.20", name="mail-ip")
    assert assert_module_contract(gce, MODULE, WEB_2 | {"address": name})["address"] == "203.0.113.20"
    assert_module_contract(gce, MODULE, WEB_2 | {"address": name, "state": "absent"})
    assert gce.get_holder("203.0.113.20") is None


@pytest.mark.parametrize("name", ["mial-ip", "projects/demo-project/regions/us-east1/addresses/mail-ip"])
def test_unknown_reservation_fails(gce, name):
    gce.reserve_address("203.0.113.20", name="mail-ip")
    assert f"{name} is not a static external address in us-central1" in get_error_message(
        gce, MODULE, MOVE | {"address": name}
    )
