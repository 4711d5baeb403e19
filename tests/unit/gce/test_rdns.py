import pytest

from tests.support.module_contract import assert_fault_tolerance, assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok
from tests.unit.gce.sample_project import OTHER_STATIC, STATIC, WEB_2, A, create_gce_project, parametrize_variants

MODULE = "gce_rdns"
NAME, IPV4, IPV6 = "mail.example.com", "198.51.100.25", "2001:db8:10::"
TASK = {"address": [IPV4, IPV6], "rdns": NAME}


def add_mail_server(gce):
    gce.add_instance("mail", external=IPV4, external_ipv6="2001:db8:10:0:0:0:0:0")
    gce.forward_records[NAME] = [IPV4, IPV6]
    return gce


@parametrize_variants
def test_set_and_reset_for_both_families_satisfy_module_contract(gce):
    result = assert_module_contract(add_mail_server(gce), MODULE, TASK)
    assert result["addresses"] == [{"address": IPV4, "rdns": NAME}, {"address": IPV6, "rdns": NAME}]
    assert (gce.get_rdns(IPV4), gce.get_rdns(IPV6)) == (NAME, NAME)
    assert not run_module_ok(gce, MODULE, {"address": "2001:DB8:10::0", "rdns": " Mail.Example.com.\n"})["changed"]
    assert not run_module_ok(gce, MODULE, TASK | {"rdns": "other.example.com", "state": "absent"})["changed"]
    assert_module_contract(gce, MODULE, {"address": [IPV4, IPV6], "state": "absent"})
    assert (gce.get_rdns(IPV4), gce.get_rdns(IPV6)) == (None, None)


def test_entries_on_two_instances_get_own_names(gce):
    add_mail_server(gce).forward_records["www.example.com"] = [STATIC]
    entries = [{"address": STATIC, "rdns": "www.example.com"}, {"address": IPV4}]
    assert_module_contract(gce, MODULE, {"entries": entries, "rdns": NAME})
    assert (gce.get_rdns(STATIC), gce.get_rdns(IPV4)) == ("www.example.com", NAME)


def test_missing_forward_record_is_awaited(gce):
    add_mail_server(gce).forward_lookup = lambda _name: [IPV4, IPV6] if gce.time.skipped > 90 else []
    run_module_ok(gce, MODULE, TASK)
    assert gce.get_rdns(IPV6) == NAME


def test_missing_forward_record_after_timeout_fails_and_keeps_old_name(gce):
    gce.set_rdns("web-1", "old.example.com")
    result = run_module(gce, MODULE, {"address": STATIC, "rdns": NAME, "wait_timeout": 30})
    assert f"Google finds no A record of {NAME} that points to {STATIC}" in result["msg"]
    assert (result["changed"], result["error"]["resource"], gce.get_rdns(STATIC)) == (False, STATIC, "old.example.com")


def test_unattached_reserved_address_warns_in_check_mode_and_keeps_plan_id(gce):
    gce.forward_records[NAME] = [OTHER_STATIC]
    task = {"address": OTHER_STATIC, "rdns": NAME}
    preview = run_module_ok(gce, MODULE, task, check=True)
    assert preview["warnings"] == [run_module(gce, MODULE, task)["msg"]]
    run_module_ok(gce, "gce_external_ip", WEB_2 | {"address": OTHER_STATIC})
    assert run_module_ok(gce, MODULE, task | {"expect_plan": preview["plan_id"]})["changed"]


def test_reset_of_unknown_address_warns(gce):
    result = run_module_ok(gce, MODULE, {"address": "192.0.2.1", "state": "absent"})
    assert (result["changed"], "has no name to reset" in result["warnings"][0]) == (False, True)


@pytest.mark.parametrize(
    ("address", "reason"),
    [
        ("192.0.2.1", "is not the external address of an instance"),
        ("10.128.0.2", "is not the external address of an instance"),
        ("2001:db8:10::1", "give the first address"),
        (OTHER_STATIC, "only an instance's own address can have reverse DNS"),
        ("198.51.100.26", "only nic0 can have reverse DNS"),
    ],
)
def test_address_that_cannot_have_rdns_fails_before_any_write(gce, address, reason):
    add_mail_server(gce).add_forwarding_rule(OTHER_STATIC, "web-1")
    gce.add_subnetwork("app", "10.0.0.0/24", network="prod")
    gce.add_nic(gce.find_instance("mail"), subnetwork="app", external="198.51.100.26")
    task = TASK | {"address": [IPV4, address]}
    assert reason in get_error_message(gce, MODULE, task)
    assert run_module(gce, MODULE, task, check=True)["error"]["resource"] == address


def test_reset_in_unreachable_zone_fails(gce):
    gce.start_zone_outage(A)
    assert f"zone {A} did not answer" in get_error_message(gce, MODULE, {"address": STATIC, "state": "absent"})


def test_transient_faults_are_tolerated():
    assert_fault_tolerance(lambda: add_mail_server(create_gce_project(operation_seconds=0.1)), MODULE, TASK)
