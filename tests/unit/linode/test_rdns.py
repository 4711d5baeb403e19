from functools import partial

import pytest

from tests.simulator.linode.sample import VIP, create_sample_account
from tests.support.module_contract import assert_fault_tolerance, assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok

MODULE = "linode_rdns"
MAIL = {"address": "192.0.2.10", "rdns": "mail.example.com"}


def add_named_addresses(linode, count):
    addresses = linode.add_linode("many", ipv4=count).ipv4
    linode.forward_records["pool.example.com"] = set(addresses)
    return {"address": addresses, "rdns": "pool.example.com"}


@pytest.mark.parametrize(
    ("address", "name", "default"),
    [
        ("192.0.2.10", "mail.example.com", "192-0-2-10.ip.linodeusercontent.com"),
        ("2001:db8::10", "mail.example.com", None),
        ("2001:db8:1::80", "www.example.com", None),
    ],
)
def test_set_and_reset_are_idempotent(linode_variant, address, name, default):
    result = assert_module_contract(linode_variant, MODULE, {"address": address, "rdns": name})
    assert linode_variant.rdns == {address: name}
    assert result["addresses"] == [{"address": address, "rdns": name}]
    result = assert_module_contract(linode_variant, MODULE, {"address": address, "state": "absent"})
    assert [write.body for write in linode_variant.writes] == [{"rdns": name}, {"rdns": None}]
    assert result["addresses"] == [{"address": address, "rdns": default}]


def test_notation_is_not_a_change(linode):
    linode.rdns = {"192.0.2.10": "Mail.Example.COM", "2001:db8::10": "mail.example.com"}
    arguments = {"addresses": " 192.0.2.10/32\r\n\r\n2001:0DB8:0::0010, 192.0.2.10", "rdns": " MAIL.example.com.\n"}
    assert not run_module_ok(linode, MODULE, arguments)["changed"]


def test_slaac_address_accepts_prefix_length(linode):
    slaac = linode.add_linode("mx", slaac="2001:db8::f03c:91ff:fe24:3a2f").slaac
    linode.forward_records["mx.example.com"] = {slaac}
    run_module_ok(linode, MODULE, {"address": f"{slaac}/128", "rdns": "mx.example.com"})
    assert linode.rdns == {slaac: "mx.example.com"}


def test_default_names_count_as_reset(linode):
    linode.rdns = {"192.0.2.10": "li123-10.members.linode.com", VIP: "www.example.com"}
    assert not run_module_ok(linode, MODULE, {"address": "192.0.2.10", "state": "absent"})["changed"]
    assert_module_contract(linode, MODULE, {"address": VIP, "rdns": "192-0-2-50.ip.linodeusercontent.com"})
    assert [write.body for write in linode.writes] == [{"rdns": None}]


def test_reset_with_rdns_retains_other_names(linode):
    linode.rdns = {"192.0.2.10": "mail.example.com", VIP: "www.example.com"}
    assert_module_contract(
        linode, MODULE, {"address": ["192.0.2.10", VIP], "rdns": "WWW.example.com", "state": "absent"}
    )
    assert linode.rdns == {"192.0.2.10": "mail.example.com"}


def test_entry_resets_any_name_only_if_rdns_is_omitted(linode):
    linode.rdns = {VIP: "www.example.com"}
    null = {"entries": [{"address": VIP, "rdns": None}], "state": "absent"}
    assert "rdns is null" in get_error_message(linode, MODULE, null)
    assert not run_module_ok(linode, MODULE, null | {"rdns": "mail.example.com"})["changed"]
    assert run_module_ok(linode, MODULE, {"entries": [{"address": VIP}], "state": "absent"})["changed"]


def test_reset_of_unknown_address_warns(linode):
    result = run_module_ok(linode, MODULE, {"address": "192.0.2.99", "state": "absent"})
    assert not result["changed"]
    assert "192.0.2.99 is not in this Linode account" in result["warnings"][0]


def test_set_retries_until_forward_record_exists(linode_variant):
    linode_variant.forward_lookup = lambda name: {"192.0.2.10"} if len(linode_variant.writes) > 3 else set()
    assert run_module_ok(linode_variant, MODULE, MAIL)["changed"]
    assert [write.status for write in linode_variant.writes] == [400, 400, 400, 200]
    assert 5 < linode_variant.time.skipped < 15


@pytest.mark.parametrize(("address", "record_type"), [("192.0.2.10", "A"), ("2001:db8::10", "AAAA")])
def test_missing_forward_record_is_named_and_old_name_is_retained(linode_variant, address, record_type):
    linode_variant.rdns[address] = "mail.example.com"
    arguments = {"address": address, "rdns": "new.example.com", "wait_timeout": 30}
    assert run_module_ok(linode_variant, MODULE, arguments, check=True)["changed"]
    result = run_module(linode_variant, MODULE, arguments)
    assert f"no {record_type} record of new.example.com that points to {address}" in result["msg"]
    assert not result["changed"]
    assert linode_variant.rdns[address] == "mail.example.com"
    assert 25 < linode_variant.time.skipped <= 30
    assert len(linode_variant.writes) < 16


def test_missing_forward_record_does_not_block_other_addresses(linode):
    result = run_module(linode, MODULE, {**MAIL, "address": [VIP, "192.0.2.10"], "wait_timeout": 5})
    assert result["failed"]
    assert [change["resource"] for change in result["changes"]] == ["192.0.2.10"]
    assert [change["resource"] for change in result["remaining"]] == [VIP]


def test_many_pending_addresses_use_fraction_of_rate_limit(linode):
    run_module(linode, MODULE, {**add_named_addresses(linode, 60), "rdns": "new.example.com", "wait_timeout": 30})
    assert len(linode.writes) < 1600 / 2 / 2 + 120


def test_other_api_error_fails_without_retry(linode):
    linode.faults[1] = linode.build_error(400, "Domain is not valid.")
    assert run_module(linode, MODULE, MAIL)["msg"].startswith(
        "192.0.2.10: Linode rejected the request (Domain is not valid)"
    )
    assert len(linode.writes) == 1
    assert not linode.time.skipped


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"rdns": "not a name"}, "is not a DNS name"),
        ({"rdns": " "}, "rdns is blank"),
        ({"rdns": "", "state": "absent"}, "rdns is blank"),
        ({"rdns": "mail"}, "not a fully qualified host name"),
        ({"rdns": "*.example.com"}, "not a fully qualified host name"),
        ({"rdns": "192.0.2.10"}, "not a fully qualified host name"),
        ({"address": "192.0.2"}, "is not an IP address"),
        ({"address": "192.0.2.010"}, "is not an IP address"),
        ({"address": "2001:db8:1::/64"}, "is a block"),
        ({"address": "192.168.128.10"}, "is private"),
        ({"address": ["192.0.2.10", "192.0.2.99"]}, "192.0.2.99 is not in this Linode account"),
        ({"address": "2001:db8:9::1"}, "is not in this Linode account"),
    ],
)
def test_rdns_rejects_invalid_input(linode, arguments, text):
    assert text in get_error_message(linode, MODULE, MAIL | arguments)


def test_address_without_name_is_rejected(linode):
    assert "is given no name" in get_error_message(linode, MODULE, {"address": VIP})


def test_address_with_two_names_is_rejected(linode):
    entries = [MAIL, {"address": "192.0.2.10/32"}]
    assert "given both" in get_error_message(linode, MODULE, {"entries": entries, "rdns": "www.example.com"})


def test_unassigned_address_is_missing_prerequisite(linode):
    arguments = MAIL | {"address": linode.add_ipv4()}
    assert "assign it first" in run_module_ok(linode, MODULE, arguments, check=True)["warnings"][0]
    assert "assign it first" in run_module(linode, MODULE, arguments)["msg"]
    assert not linode.writes


def test_one_address_takes_one_read_and_one_write(linode):
    run_module_ok(linode, MODULE, MAIL)
    assert [request.path for request in linode.log] == ["/v4/networking/ips/192.0.2.10"] * 2


def test_many_addresses_take_one_listing_with_ipv6_names(linode):
    entries = [add_named_addresses(linode, 50), {"address": "2001:db8::10", "rdns": "mail.example.com"}]
    run_module_ok(linode, MODULE, {"entries": entries})
    assert len(linode.log) == 1 + 51
    assert not run_module_ok(linode, MODULE, {"entries": entries})["changed"]
    assert len(linode.log) == 1 + 51 + 1


def test_500_addresses_stay_within_lowest_known_rate_limit(linode):
    linode.rate_limits["other"] = 400
    run_module_ok(linode, MODULE, add_named_addresses(linode, 500))
    assert len(linode.rdns) == 500
    assert {request.status for request in linode.log} == {200}


def test_rdns_tolerates_faults(behavior_flags):
    entries = [MAIL, {"address": "2001:db8:1::80", "rdns": "www.example.com"}]
    assert_fault_tolerance(partial(create_sample_account, **behavior_flags), MODULE, {"entries": entries})
