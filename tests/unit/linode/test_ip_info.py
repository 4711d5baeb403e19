import pytest

from tests.simulator.linode.sample import RANGE, VIP
from tests.support.module_runner import get_error_message, run_module_ok

MODULE = "linode_ip_info"


def get_columns(items, *keys):
    return [tuple(item[key] for key in keys) for item in items]


def test_info_preserves_input_order(linode_variant):
    linode_variant.add_shares("web-2", VIP)
    linode_variant.rdns["2001:db8:1::80"] = "www.example.com"
    addresses = ["2001:db8:1::81", VIP, RANGE, "2001:db8:1::80", "2001:DB8::20/128", "192.168.128.10"]
    result = run_module_ok(linode_variant, MODULE, {"linode": ["web-2", 101], "address": addresses})
    assert get_columns(result["linodes"], "id", "slaac", "public_ipv4", "private_ipv4", "ranges", "shared") == [
        (102, "2001:db8::20", ["192.0.2.20"], [], [], [VIP]),
        (101, "2001:db8::10", ["192.0.2.10", VIP], ["192.168.128.10"], [RANGE], []),
    ]
    assert get_columns(result["linodes"], "label", "region", "status")[0] == ("web-2", "us-east", "running")
    assert get_columns(result["addresses"], "address", "type", "linode_id", "range", "rdns") == [
        ("2001:db8:1::81", "in_range", 101, RANGE, None),
        (VIP, "ipv4", 101, None, "192-0-2-50.ip.linodeusercontent.com"),
        (RANGE, "range", 101, RANGE, None),
        ("2001:db8:1::80", "in_range", 101, RANGE, "www.example.com"),
        ("2001:db8::20", "slaac", 102, None, None),
        ("192.168.128.10", "ipv4", 101, None, None),
    ]
    assert {item["region"] for item in result["addresses"]} == {"us-east"}


def test_info_with_sharing_lists_sharers(linode_variant):
    linode_variant.add_shares("web-3", VIP, RANGE)
    result = run_module_ok(linode_variant, MODULE, {"address": [VIP, "2001:db8:1::80", "192.0.2.20"], "sharing": True})
    owner = 101 if linode_variant.behavior_flags.shared_range_names_its_owner else None
    assert get_columns(result["addresses"], "linode_id", "shared_with") == [
        (101, [103]),
        (owner, [101, 103]),
        (102, []),
    ]


def test_info_lists_primary_address_first(linode):
    linode.get_linode("web-3").primary = primary = linode.add_ipv4("web-3")
    assert run_module_ok(linode, MODULE, {"linode": "web-3"})["linodes"][0]["public_ipv4"] == [primary, "192.0.2.30"]


def test_info_omits_unallocated_address_with_warning(linode):
    result = run_module_ok(linode, MODULE, {"address": ["(known after apply)", VIP]}, check=True)
    assert get_columns(result["addresses"], "address") == [(VIP,)]
    assert "yet to allocate" in result["warnings"][0]


def test_info_with_region_lists_addresses_and_ranges(linode):
    linode.add_range("far", "2001:db8:2::/56")
    linode.add_ipv4(address="203.0.113.9", region="eu-west")
    assert get_columns(run_module_ok(linode, MODULE, {"region": "EU-West"})["addresses"], "address", "linode_id") == [
        ("203.0.113.9", None),
        ("203.0.113.10", 104),
        ("203.0.113.11", 104),
        (linode.get_linode("far").slaac, 104),
        ("2001:db8:2::/56", 104),
    ]


def test_info_uses_listing_for_many_linodes_and_private_addresses(linode):
    labels = [linode.add_linode(f"node-{number}").label for number in range(20)]
    private = [linode.add_ipv4(label, public=False) for label in labels]
    result = run_module_ok(linode, MODULE, {"linode": labels, "address": private})
    assert get_columns(result["linodes"], "id") == get_columns(result["addresses"], "linode_id")
    assert sum(request.path.endswith("/instances") for request in linode.log) == 2


def test_info_reads_every_page(linode):
    addresses = linode.add_linode("many", ipv4=1100).ipv4
    assert len(run_module_ok(linode, MODULE, {"address": addresses})["addresses"]) == 1100
    assert len(linode.log) == 3


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"address": "192.0.2.99"}, "not in this Linode account"),
        ({"address": "2001:db8:9::/64"}, "not in this Linode account"),
        ({"linode": "gone"}, "no Linode gone"),
        ({"region": "us-eest"}, "no region"),
    ],
)
def test_info_fails_for_unknown_item(linode, arguments, text):
    assert text in get_error_message(linode, MODULE, arguments)


def test_ignore_missing_lists_deleted_linodes_and_their_addresses(linode_variant):
    reserved = linode_variant.add_ipv4("web-1", reserved=True)
    linode_variant.delete_linode("web-1")
    arguments = {"linode": ["web-1", "web-2", 101], "address": [VIP, reserved], "ignore_missing": True, "sharing": True}
    result = run_module_ok(linode_variant, MODULE, arguments)
    assert (result["missing_linodes"], result["missing_addresses"]) == (["web-1", "101"], [VIP])
    assert get_columns(result["linodes"], "label") == [("web-2",)]
    assert get_columns(result["addresses"], "address", "linode_id") == [(reserved, None)]
