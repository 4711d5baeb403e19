import pytest

from tests.support.module_runner import get_error_message, run_module_ok
from tests.unit.gce.sample_project import DEFAULT, OTHER_STATIC, STATIC, VIP, A, B, parametrize_variants

SUBNETWORK = "projects/demo-project/regions/us-central1/subnetworks/default"


def read_ranges(gce, **arguments):
    return run_module_ok(gce, "gce_secondary_range_info", arguments)["ranges"]


def read_aliases(gce, **arguments):
    return run_module_ok(gce, "gce_alias_ip_info", arguments)


@parametrize_variants
def test_range_info_returns_ranges_by_name_with_utilization(gce):
    gce.add_range("empty", "10.1.0.0/24")
    gce.add_range("six", "fd20:1::/64")
    assert read_ranges(gce, **DEFAULT) == {
        "empty": {"name": "empty", "cidr": "10.1.0.0/24", "subnetwork": SUBNETWORK, "allocated": 0, "free": 256},
        "pods": {"name": "pods", "cidr": "10.4.0.0/14", "subnetwork": SUBNETWORK, "allocated": 256, "free": 261888},
        "six": {"name": "six", "cidr": "fd20:1::/64", "subnetwork": SUBNETWORK, "allocated": None, "free": None},
    }
    assert len(gce.log) == 1


def test_range_info_filters_network_by_name_cidr_and_region(gce):
    gce.add_subnetwork(
        "default", "10.142.0.0/20", region="us-east1", ranges={"pods": "10.8.0.0/14", "x": "10.1.0.0/24"}
    )
    gce.add_subnetwork("other", "10.0.0.0/24", network="not-default", ranges={"pods": "10.4.0.0/14"})
    assert list(read_ranges(gce, network="default", name="Pods")) == [
        "us-central1/default/pods",
        "us-east1/default/pods",
    ]
    link = "projects/demo-project/global/networks/default"
    assert read_ranges(gce, network=link, cidr="10.4.9.7")["us-central1/default/pods"]["allocated"] == 256
    assert list(read_ranges(gce, network="default", cidr="10.0.0.0/15,10.99.0.1")) == ["us-east1/default/x"]
    assert read_ranges(gce, network="default", region="us-central1", name="x") == {}
    assert "networks/nope' was not found" in get_error_message(gce, "gce_secondary_range_info", {"network": "nope"})
    gce.outages["regions/us-east1"] = "fail"
    assert "us-east1 did not answer" in get_error_message(gce, "gce_secondary_range_info", {"network": "default"})


@parametrize_variants
def test_alias_info_describes_instances_in_given_order(gce):
    gce.add_subnetwork("app", "10.0.0.0/24", network="prod", google_access=True)
    gce.add_nic(gce.find_instance("web-2"), subnetwork="app", address="10.0.0.2")
    second, first = read_aliases(gce, instances=[{"name": "web-2", "zone": B}, "WEB-1"])["instances"]
    assert first == {
        "name": "web-1",
        "zone": A,
        "region": "us-central1",
        "project": "demo-project",
        "status": "RUNNING",
        "interfaces": [
            {
                "name": "nic0",
                "subnetwork": SUBNETWORK,
                "private_google_access": False,
                "address": "10.128.0.2",
                "aliases": [{"cidr": "10.4.9.0/24", "range_name": "pods"}, {"cidr": f"{VIP}/32", "range_name": None}],
                "external_address": STATIC,
                "external_ipv6": None,
                "rdns": None,
            }
        ],
    }
    assert [nic["private_google_access"] for nic in second["interfaces"]] == [False, True]


def test_alias_info_finds_many_instances_in_one_listing(gce):
    names = [gce.add_instance(f"vm-{number}")["name"] for number in range(60)]
    assert [instance["name"] for instance in read_aliases(gce, instances=names)["instances"]] == names
    assert len(gce.log) == 2


@parametrize_variants
def test_alias_info_returns_holder_of_each_address(gce):
    gce.reserve_address("203.0.113.41", user="projects/p/regions/us-central1/forwardingRules/lb")
    external = [STATIC, OTHER_STATIC, "203.0.113.41", "203.0.113.99"]
    result = read_aliases(
        gce, zone=A, aliases=[VIP, "10.4.9.7", "10.128.0.3", "10.128.0.99"], external_addresses=external
    )
    assert {text: holder and (holder["instance"], holder["kind"]) for text, holder in result["holders"].items()} == {
        VIP: ("web-1", "alias"),
        "10.4.9.7": ("web-1", "alias"),
        "10.128.0.3": ("web-2", "primary"),
        "10.128.0.99": None,
        STATIC: ("web-1", "external"),
        OTHER_STATIC: None,
        "203.0.113.41": (None, "other"),
        "203.0.113.99": None,
    }
    assert result["not_reserved"] == ["203.0.113.99"]
    assert list(read_aliases(gce)["holders"]) == ["10.4.9.0/24", f"{VIP}/32", "10.128.0.60/32"]


def test_alias_info_with_address_in_two_networks_requires_scope(gce):
    gce.add_subnetwork("twin", "10.128.0.0/24", network="twin")
    gce.add_instance("twin", subnetwork="twin", aliases=[VIP])
    assert "set subnetwork" in get_error_message(gce, "gce_alias_ip_info", {"aliases": VIP})
    assert "set subnetwork" in get_error_message(gce, "gce_alias_ip_info", {})
    assert read_aliases(gce, aliases=VIP, instances="web-2")["holders"][VIP]["instance"] == "web-1"
    assert read_aliases(gce, aliases=VIP, subnetwork="twin", zone=A)["holders"][VIP]["instance"] == "twin"


def test_alias_info_with_unreachable_zone_fails_unless_holder_is_found(gce):
    gce.start_zone_outage(A)
    assert f"{A} did not answer" in get_error_message(gce, "gce_alias_ip_info", {"aliases": VIP})
    assert f"{A} did not answer" in get_error_message(gce, "gce_alias_ip_info", {"instances": "web-1"})
    assert read_aliases(gce, aliases="10.128.0.60")["holders"]["10.128.0.60"]["instance"] == "web-2"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"instances": "web-1"}, "web-1 in both us-central1-a and us-central1-c; give its zone"),
        ({"external_addresses": STATIC}, "region of external_addresses is not known"),
        ({"aliases": "/32"}, "is not an IP address"),
        ({"aliases": [VIP] * 5001}, "give at most 5,000"),
    ],
)
def test_alias_info_with_invalid_arguments_fails(gce, arguments, reason):
    gce.add_instance("web-1", zone="us-central1-c")
    assert reason in get_error_message(gce, "gce_alias_ip_info", arguments)


@pytest.mark.parametrize("blank", ["", " \n"])
def test_blank_or_null_filter_fails(gce, blank):
    for module, options in [
        ("gce_secondary_range_info", ("name", "cidr")),
        ("gce_alias_ip_info", ("instances", "aliases", "external_addresses")),
    ]:
        for option in options:
            assert f"{option} is blank" in get_error_message(gce, module, DEFAULT | {option: blank})
            assert f"{option} is null" in get_error_message(gce, module, DEFAULT | {option: None})
    assert "not a valid network name" in get_error_message(gce, "gce_secondary_range_info", {"network": blank})


def test_alias_info_returns_holders_of_forwarding_rules(gce):
    gce.add_forwarding_rule("10.128.0.70", "web-2")
    gce.add_forwarding_rule(OTHER_STATIC, "web-1", target_name="primary")
    addresses = ["10.128.0.70", OTHER_STATIC, VIP, "10.128.0.99"]
    lists = dict.fromkeys(("aliases", "external_addresses", "forwarded_addresses"), addresses)
    holders = read_aliases(gce, instances="web-1", **lists)["holders"]
    assert [holder and (holder["instance"], holder["zone"], holder["kind"]) for holder in holders.values()] == [
        ("web-2", B, "forwarding_rule"),
        ("web-1", A, "forwarding_rule"),
        ("web-1", A, "alias"),
        None,
    ]
    gce.denied_permissions.add("compute.forwardingRules.list")
    assert "forwardingRules.list" in get_error_message(gce, "gce_alias_ip_info", lists | {"zone": A})
    assert read_aliases(gce, zone=A, ignore_forbidden_rules=True, **lists)["holders"][VIP]["kind"] == "alias"


@pytest.mark.parametrize("zone", [A, None])
def test_alias_info_with_ignore_unreachable_calls_no_zone(gce, zone):
    gce.add_forwarding_rule("10.128.0.70", "web-1")
    gce.start_zone_outage(A, "hang")
    lists = dict.fromkeys(("aliases", "external_addresses", "forwarded_addresses"), ("10.128.0.70", STATIC, VIP))
    result = read_aliases(gce, instances=[{"name": "web-1", "zone": zone}, "web-2"], ignore_unreachable=True, **lists)
    assert [(item["status"], len(item["interfaces"])) for item in result["instances"]] == [
        ("UNREACHABLE", 0),
        ("RUNNING", 1),
    ]
    assert [holder and holder["instance"] for holder in result["holders"].values()] == ["web-1", "web-1", None]
    assert result["unreachable_zones"] == [A]
    assert not [call.path for call in gce.log if "/zones/" in call.path]
