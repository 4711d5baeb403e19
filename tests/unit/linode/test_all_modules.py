import json

import pytest

from tests.simulator.linode import TOKEN
from tests.simulator.linode.sample import RANGE, VIP, create_sample_account
from tests.simulator.server import Response
from tests.support.module_contract import assert_malformed_response_tolerance
from tests.support.module_runner import get_error_message, run_module, run_module_ok

TASKS = {
    "linode_rdns": {"address": VIP, "rdns": "www.example.com"},
    "ip_share": {"linode": "web-2", "ips": VIP},
    "linode_ip": {"linode": "web-2", "count": 2},
    "linode_ip_assign": {"address": VIP, "linode": "web-2"},
    "linode_ipv6_range": {"linode": "web-2"},
    "linode_network_helper": {"linode": "web-2", "state": "absent"},
    "linode_ip_info": {"address": VIP, "linode": "web-2"},
}
MALFORMED_NAMES = ["../101", "101/ips", "101?page=2", "101#", "..", "x\r\nHost: y", '"},{"+neq":"']
parametrize_modules = pytest.mark.parametrize(("module", "arguments"), TASKS.items(), ids=TASKS)


@parametrize_modules
def test_single_address_task_does_not_list_account(linode, module, arguments):
    for number in range(30):
        linode.add_linode(f"node-{number}")
    run_module_ok(linode, module, arguments)
    listings = [
        item for item in linode.log if item.get_parameter("page") and item.path.endswith(("/instances", "/ips"))
    ]
    unfiltered = [item for item in listings if "label" not in json.loads(item.headers["X-Filter"])]
    # A move requests one short page, to learn whether the region is small enough to search for shares.
    assert [item.get_parameter("page_size") for item in unfiltered] == (["25"] if module == "linode_ip_assign" else [])
    assert len(linode.log) < 10


@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        ("ip_share", {"linode": "web-2", "ips": None, "exclusive": True}),
        ("linode_ip_assign", {"address": VIP, "linode": "web-2", "shared_with": None}),
        ("ip_share", {"linode": None, "ips": VIP}),
        ("linode_network_helper", {"linode": None}),
        ("linode_ipv6_range", {"linode": None}),
        ("linode_ip", {"linode": "web-2", "count": None}),
        ("linode_ip_assign", {"address": None, "linode": "web-2"}),
        ("linode_ip_assign", {"address": VIP, "linode": None}),
        ("linode_rdns", {"address": VIP, "rdns": None, "state": "absent"}),
        ("linode_rdns", {"addresses": None, "state": "absent"}),
        ("linode_rdns", {"entries": None}),
        ("linode_ip", {"address": VIP, "linode": None, "state": "absent"}),
        ("linode_ip", {"address": VIP, "linode_id": None, "state": "absent"}),
        ("linode_ip", {"address": VIP, "region": None, "state": "absent"}),
        ("linode_ip", {"address": None}),
        ("linode_ip", {"tag": None, "linode": "web-2"}),
        ("linode_ip_assign", {"assignments": None}),
        ("linode_ipv6_range", {"range": None, "state": "absent"}),
        ("linode_ip_info", {"address": None}),
    ],
)
def test_null_option_fails_with_option_name(linode, module, arguments):
    [option] = [name for name, value in arguments.items() if value is None]
    message = get_error_message(linode, module, arguments)
    assert "null" in message
    assert {"addresses": "address", "linode_id": "linode"}.get(option, option) in message


@pytest.mark.parametrize(("name", "id"), [("0102", 102), ("Web-2", 7), ("web-2", 102), ("103", 103)])
@pytest.mark.parametrize("other_count", [0, 20])
def test_linode_name_prefers_id_then_exact_label(linode, name, id, other_count):
    linode.add_linode("Web-2", id=7)
    linode.add_linode("103")
    names = [name, *(linode.add_linode(f"node-{number}").label for number in range(other_count))]
    assert run_module_ok(linode, "linode_ip_info", {"linode": names})["linodes"][0]["id"] == id


@parametrize_modules
def test_malformed_name_fails_before_any_request(linode, module, arguments):
    for option in arguments.keys() - {"state", "count"}:
        for text in MALFORMED_NAMES:
            assert run_module(linode, module, arguments | {option: text})["failed"]
    assert not linode.log


@pytest.mark.parametrize("text", MALFORMED_NAMES)
def test_malformed_region_stays_one_path_segment(linode, text):
    get_error_message(linode, "linode_ip_info", {"region": text})
    assert all(item.path.count("/") == 3 and not item.query for item in linode.log)


def test_tag_with_url_characters_is_stored_unchanged(linode):
    [allocated] = run_module_ok(linode, "linode_ip", {"tag": "../a?b#c", "region": "us-east"})["addresses"]
    assert linode.ipv4[allocated["address"]].tags == ["../a?b#c"]


@parametrize_modules
def test_token_in_error_response_is_masked(linode, module, arguments):
    linode.interceptors.append(lambda request: linode.build_error(400, f"Bad {request.headers['Authorization']}"))
    result = run_module(linode, module, arguments)
    assert "Bad Bearer" in result["msg"]
    assert TOKEN not in json.dumps(result)


@pytest.mark.parametrize(
    ("token", "text"),
    [("", "set LINODE_API_TOKEN"), ("0" * 64, "(Invalid Token); check that api_token"), ("a b", "copy it again")],
)
def test_invalid_token_fails_with_remedy(linode, token, text):
    assert text in get_error_message(linode, "ip_share", TASKS["ip_share"], environment={"LINODE_API_TOKEN": token})


def test_token_and_url_accept_formats_of_other_tools(linode):
    environment = {"LINODE_API_TOKEN": "", "LINODE_TOKEN": f"{TOKEN}\n", "LINODE_API_URL": f"{linode.url}/v4beta/"}
    assert run_module_ok(linode, "ip_share", TASKS["ip_share"], environment=environment)["changed"]


def test_read_only_token_allows_only_check_mode(linode):
    linode.read_only = True
    assert run_module_ok(linode, "ip_share", TASKS["ip_share"], check=True)["changed"]
    assert "read and write access" in run_module(linode, "ip_share", TASKS["ip_share"])["msg"]


def test_busy_linode_is_retried_for_allocation(linode):
    linode.interceptors.append(
        lambda request: request.method == "POST" and len(linode.writes) < 8 and linode.build_error(400, "Linode busy.")
    )
    assert len(run_module_ok(linode, "linode_ip", TASKS["linode_ip"])["addresses"]) == 2


@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        ("linode_rdns", {"address": "(known after apply)", "rdns": "www.example.com"}),
        ("ip_share", {"linode": "web-2", "ips": ["(known after apply)", RANGE]}),
        ("linode_ip_assign", {"assignments": [{"address": "(known after apply)", "linode": "web-2"}]}),
    ],
)
def test_unallocated_address_warns_in_check_mode(linode, module, arguments):
    assert "yet to allocate" in run_module_ok(linode, module, arguments, check=True)["warnings"][0]
    assert "yet to allocate" in run_module(linode, module, arguments)["msg"]
    assert not linode.writes


@pytest.mark.parametrize(
    ("module", "arguments", "limit"),
    [
        ("linode_rdns", {"address": f"{VIP} " * 10_001, "state": "absent"}, "10,000"),
        ("ip_share", {"linode": "1 " * 501, "ips": VIP}, "500"),
        ("linode_ip", {"tag": ["tag"] * 101}, "100"),
    ],
)
def test_oversized_list_is_rejected(linode, module, arguments, limit):
    assert f"at most {limit}." in get_error_message(linode, module, arguments)
    assert not linode.log


@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        ("linode_rdns", {"address": [VIP, "2001:db8:1::80"], "rdns": "www.example.com"}),
        ("ip_share", {"linode": 102, "ips": RANGE}),
        ("linode_ip", {"tag": "shop-vip", "linode": 103}),
        ("linode_ip_assign", {"address": VIP, "linode": 102, "shared_with": [101]}),
        ("linode_ipv6_range", {"linode": 102}),
        ("linode_network_helper", {"linode": [101, 103], "state": "absent", "force": True}),
        ("linode_ip_info", {"region": "eu-west"}),
    ],
)
def test_malformed_response_error_names_request_and_field(module, arguments):
    def create_simulator():
        linode = create_sample_account(network_helper_requires_power_off=False)
        linode.add_shares("web-2", VIP)
        return linode

    assert_malformed_response_tolerance(create_simulator, module, arguments)


@pytest.mark.parametrize("body", [{}, {"errors": None}, {"errors": ["text"]}, {"errors": [{"reason": 1}]}])
def test_malformed_error_response_reports_status(linode, body):
    linode.interceptors.append(lambda _call: Response(400, body))
    assert "rejected the request (HTTP 400)" in get_error_message(linode, "linode_ip_info", {"address": VIP})


@pytest.mark.parametrize("module", ["linode_rdns", "ip_share", "linode_ip", "linode_ip_assign", "linode_ip_info"])
@pytest.mark.parametrize("check", [True, False])
def test_unknown_address_error_has_resource_and_code(linode, module, check):
    arguments = {"ips" if module == "ip_share" else "address": "192.0.2.99/32"}
    result = run_module(linode, module, (TASKS[module] if module != "linode_ip" else {}) | arguments, check=check)
    assert result["error"] == {"status": None, "codes": ["not_in_account"], "resource": "192.0.2.99"}


def test_rejected_write_error_has_status_reason_and_resource(linode):
    linode.read_only = True
    result = run_module(linode, "linode_rdns", TASKS["linode_rdns"])
    assert result["error"] == {"status": 403, "codes": ["Unauthorized"], "resource": VIP}
