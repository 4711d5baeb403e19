from ipaddress import ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulator.gce import ALTERNATE_BEHAVIOR, Gce
from tests.support.module_contract import assert_fault_tolerance, assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok
from tests.unit.gce.sample_project import (
    DEFAULT,
    create_gce_project,
    list_sent_cidrs,
    parametrize_variants,
    reject_writes,
    run_before_first_write,
)

MODULE = "gce_secondary_range"
KEY = "secondaryIpRanges"


def assert_range_contract(gce, **arguments):
    return assert_module_contract(gce, MODULE, DEFAULT | arguments)


@parametrize_variants
def test_add_resends_existing_ranges_unchanged_in_one_patch(gce):
    gke = {"reservedInternalRange": "https://networkconnectivity.googleapis.com/v1/projects/p/x", "futureField": 1}
    gce.add_range("gke-pods", "10.52.0.0/14", **gke)
    gce.add_range("six", "fd20:1::/64", ipVersion="IPV6")
    before = list(gce.find_subnetwork("default")[KEY])
    result = assert_range_contract(gce, name="vips", cidr="10.20.0.0/24")
    [write] = gce.writes
    assert write.body.keys() == {"fingerprint", KEY}
    assert all(entry in write.body[KEY] for entry in before)
    assert result["ranges"]["vips"] == {"name": "vips", "cidr": "10.20.0.0/24"}
    assert result["diff"]["prepared"] == "+ range vips cidr=10.20.0.0/24 subnetwork=default region=us-central1\n"


@parametrize_variants
def test_exclusive_removes_then_adds(gce):
    gce.add_range("a", "10.1.0.0/24")
    assert_range_contract(
        gce, ranges=[{"name": "pods", "cidr": "10.4.0.0/14"}, {"name": "b", "cidr": "10.1.0.0/24"}], exclusive=True
    )
    assert list_sent_cidrs(gce, KEY) == [["10.4.0.0/14"], ["10.1.0.0/24", "10.4.0.0/14"]]


def test_changed_cidr_requires_replace(gce):
    gce.add_range("svc", "10.24.0.0/24")
    task = {"name": "svc", "cidr": "10.10.32.0/24"}
    assert "is 10.24.0.0/24, not 10.10.32.0/24; set replace" in get_error_message(gce, MODULE, DEFAULT | task)
    assert_range_contract(gce, **task, replace=True)
    assert list_sent_cidrs(gce, KEY) == [["10.4.0.0/14"], ["10.10.32.0/24", "10.4.0.0/14"]]


def test_failed_replacement_restores_original_entry(gce):
    gce.add_range("svc", "10.24.0.0/24", reservedInternalRange="internal")
    before = gce.find_subnetwork("default")[KEY][-1]
    reject_writes(gce, lambda call: b"10.24.0.0/23" in call.raw, 400)
    result = run_module(gce, MODULE, DEFAULT | {"name": "svc", "cidr": "10.24.0.0/23", "replace": True})
    assert result["failed"]
    assert result["msg"].endswith("were rolled back.")
    assert before in gce.find_subnetwork("default")[KEY]


def test_replacement_during_long_outage_restores_original_range(gce):
    gce.add_range("svc", "10.24.0.0/24")
    reject_writes(gce, lambda _call: len(gce.writes) > 1 and gce.time.skipped < 170, 503)
    result = run_module(gce, MODULE, DEFAULT | {"name": "svc", "cidr": "10.24.0.0/23", "replace": True})
    assert (result["failed"], gce.get_ranges()["svc"]) == (True, "10.24.0.0/24")


def test_remove_last_range_sends_empty_list():
    with Gce() as gce:
        gce.add_range("only", "10.1.0.0/24")
        assert assert_range_contract(gce, name="only", state="absent")["ranges"] == {}
        assert list_sent_cidrs(gce, KEY) == [[]]


def test_remove_range_in_use_warns_in_check_mode_and_otherwise_fails(gce):
    task = DEFAULT | {"name": "pods", "state": "absent"}
    result = run_module(gce, MODULE, task)
    assert "in use by the alias 10.4.9.0/24 of web-1" in result["msg"]
    assert run_module_ok(gce, MODULE, task, check=True)["warnings"] == [result["msg"]]
    assert not gce.writes


@parametrize_variants
def test_remove_range_used_by_another_project_reports_api_error(gce):
    gce.add_range("svc", "10.24.0.0/24")
    gce.add_instance("guest", project="service-project", aliases=["10.24.0.1"])
    result = run_module(gce, MODULE, DEFAULT | {"name": "svc", "state": "absent"})
    assert "already being used by 'projects/service-project" in result["msg"]
    assert not result["changed"]


def test_mask_allocates_first_block_free_in_network_and_peers():
    with Gce() as gce:
        peer = gce.add_network("peer")
        gce.add_network("prod", peers=[peer])
        gce.add_subnetwork("app", "10.0.0.0/24", network="prod")
        gce.add_subnetwork("far", "10.0.1.0/24", network="prod", region="europe-west1", ranges={"x": "10.0.2.128/25"})
        gce.add_subnetwork("peered", "10.0.3.0/24", network="peer")
        gce.add_subnetwork("unrelated", "10.0.5.0/24", network="elsewhere")
        ranges = [{"name": "a", "cidr": "/24"}, {"name": "b", "cidr": "/25"}, {"name": "c", "cidr": "10.0.4.0/24"}]
        assert_range_contract(gce, subnetwork="app", pool="10.0.0.0/16", ranges=ranges)
        assert gce.get_ranges("app") == {"a": "10.0.5.0/24", "b": "10.0.2.0/25", "c": "10.0.4.0/24"}


def test_mask_allocates_again_after_concurrent_allocation(gce):
    run_before_first_write(gce, lambda: gce.add_subnetwork("rival", "10.8.0.0/24", region="us-east1"))
    result = run_module_ok(gce, MODULE, DEFAULT | {"name": "vips", "cidr": "/24", "pool": "10.8.0.0/16"})
    assert gce.get_ranges()["vips"] == "10.8.1.0/24"
    assert [change["after"]["cidr"] for change in result["changes"]] == ["10.8.1.0/24"]


def test_subnetwork_link_selects_host_project(gce):
    link = gce.add_subnetwork("shared", "10.0.0.0/24", network="hub", region="us-east1", project="host")["selfLink"]
    assert_module_contract(gce, MODULE, {"subnetwork": link, "name": "vips", "cidr": "10.1.0.0/24"})
    assert gce.writes[0].path == "/compute/v1/projects/host/regions/us-east1/subnetworks/shared"


def test_different_notation_is_unchanged_in_one_call(gce):
    task = {"subnetwork": " Default\r\n", "region": "regions/US-central1", "name": "PODS ", "cidr": " 10.4.0.0/14\n"}
    assert not run_module_ok(gce, MODULE, task)["changed"]
    assert len(gce.log) == 1


@pytest.mark.parametrize("cidr", [lambda n: f"10.9.{n}.0/24", lambda _n: "/24"], ids=["blocks", "masks"])
def test_add_100_ranges_makes_one_write(gce, cidr):
    run_module_ok(
        gce,
        MODULE,
        DEFAULT | {"pool": "10.9.0.0/16", "ranges": [{"name": f"r{n}", "cidr": cidr(n)} for n in range(100)]},
    )
    assert (len(gce.writes), len(gce.get_ranges())) == (1, 101)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"cidr": "10.5.0.0/24"}, "overlaps range pods (10.4.0.0/14) of subnetwork default in us-central1"),
        ({"cidr": "10.128.0.0/24"}, "overlaps the primary range (10.128.0.0/20)"),
        ({"cidr": "10.200.0.0/24"}, "which an auto-mode network reserves"),
        ({"cidr": "169.254.1.0/24"}, "169.254.0.0/16, which Google prohibits"),
        ({"cidr": "172.0.0.0/8"}, "beyond the private block 172.16.0.0/12"),
        ({"cidr": "10.1.0.0/30"}, "cannot be a /30"),
        ({"cidr": "10.1.0.1/24"}, "host bits"),
        ({"cidr": "fd00::/64"}, "is IPv6"),
        ({"cidr": "/33"}, "is not an IP address"),
        ({"cidr": "/24"}, "needs a pool"),
        ({"cidr": "/24", "pool": "10.4.0.0/16"}, "No /24 is free in the pool"),
        ({"cidr": None}, "cidr is missing"),
        ({"name": "a_b"}, "not a valid range name"),
        ({"name": "a" * 64}, "not a valid range name"),
        ({"region": None}, "region of subnetwork default is not given"),
        ({"subnetwork": "nope"}, "subnetworks/nope' was not found); check the project"),
        ({"name": "pods", "state": "absent"}, "is 10.4.0.0/14, not 10.1.0.0/24"),
        ({"name": "pods", "state": "absent", "cidr": "/24"}, "is 10.4.0.0/14, not a /24;"),
        ({"name": None}, "name is null"),
        ({"name": ""}, "'' is not a valid range name"),
        ({"state": "absent", "exclusive": True}, "exclusive cannot be combined with"),
    ],
)
def test_invalid_range_fails_before_any_write(gce, arguments, reason):
    assert reason in get_error_message(gce, MODULE, DEFAULT | {"name": "new", "cidr": "10.1.0.0/24"} | arguments)


@pytest.mark.parametrize(
    ("ranges", "reason"),
    [
        ([{"name": "a", "cidr": "10.1.0.0/16"}, {"name": "b", "cidr": "10.1.1.0/24"}], "range a (10.1.0.0/16) of this"),
        ([{"name": "a", "cidr": "10.1.0.0/24"}, {"name": "A", "cidr": "10.2.0.0/24"}], "listed twice"),
        ([{"name": "a", "range": "10.1.0.0/24"}], "unknown key 'range'"),
        ([{"cidr": "10.1.0.0/24"}], "has no name"),
        ([None], "has no name"),
        ([False], "False is not a valid range name"),
        (None, "ranges is null"),
        ("", "ranges is blank"),
        ([{"name": f"r{n}", "cidr": f"10.9.{n}.0/24"} for n in range(170)], "would have 171 ranges"),
        ([{"name": "a"}] * 171, "give at most 170"),
    ],
)
def test_invalid_range_list_fails_before_any_write(gce, ranges, reason):
    assert reason in get_error_message(gce, MODULE, DEFAULT | {"ranges": ranges})


ranges = st.dictionaries(st.sampled_from("abcde"), st.integers(0, 7).map("10.1.{}.0/24".format), max_size=4).filter(
    lambda ranges: len(set(ranges.values())) == len(ranges)
)


@given(
    ranges,
    ranges,
    st.sampled_from(["add", "replace", "exclusive", "absent"]),
    st.sampled_from([{}, ALTERNATE_BEHAVIOR]),
)
def test_random_changes_satisfy_module_contract(current, desired, mode, behavior_flags):
    expected = {
        "absent": {name: cidr for name, cidr in current.items() if name not in desired},
        "exclusive": desired,
    }.get(mode, current | desired)
    is_rejected = len(set(map(ip_network, expected.values()))) < len(expected)
    is_rejected |= mode == "add" and not current.items() <= expected.items()
    task = {
        "ranges": list(desired)
        if mode == "absent"
        else [{"name": name, "cidr": cidr} for name, cidr in desired.items()],
        "state": "absent" if mode == "absent" else "present",
        "exclusive": mode == "exclusive",
        "replace": mode != "add",
    }
    with Gce(**behavior_flags) as gce:
        gce.add_subnetwork("app", "10.0.0.0/24", ranges=current)
        gce.add_range("a", "10.2.0.0/24")
        assert assert_range_contract(gce, subnetwork="app", **task).get("failed", False) == is_rejected
        assert gce.get_ranges("app") == (current if is_rejected else expected)
        assert gce.get_ranges("default") == {"a": "10.2.0.0/24"}


@parametrize_variants
def test_transient_faults_are_tolerated(behavior_flags):
    def build():
        gce = create_gce_project(operation_seconds=0.2, **behavior_flags)
        gce.add_range("svc", "10.24.0.0/24")
        return gce

    ranges = [{"name": "svc", "cidr": "10.24.0.0/23"}, {"name": "vips", "cidr": "/28", "pool": "10.8.0.0/16"}]
    assert_fault_tolerance(build, MODULE, DEFAULT | {"ranges": ranges, "replace": True})
