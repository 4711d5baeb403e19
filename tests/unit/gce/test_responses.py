"""A response with a missing or mistyped field never crashes a task."""

import pytest

from tests.support.module_contract import assert_malformed_response_tolerance
from tests.support.module_runner import run_module, run_module_ok
from tests.unit.gce.sample_project import DEFAULT, OTHER_STATIC, STATIC, WEB_1, WEB_2, create_gce_project

ALIAS, FORWARDED = "10.128.0.61", "10.128.0.70"
TASKS = {
    "gce_alias_ip": WEB_2 | {"aliases": ALIAS},
    "gce_alias_ip_info": WEB_1 | {"external_addresses": STATIC, "forwarded_addresses": FORWARDED},
    "gce_external_ip": WEB_2 | {"address": OTHER_STATIC},
    "gce_forwarding_rule": WEB_1 | {"addresses": FORWARDED, "move": True},
    "gce_rdns": {"address": STATIC, "state": "absent"},
    "gce_secondary_range": DEFAULT | {"name": "vips", "cidr": "10.20.0.0/24"},
    "gce_secondary_range_info": DEFAULT,
}


def build_project():
    gce = create_gce_project(shuffles_lists=False)
    gce.add_forwarding_rule(FORWARDED, "web-2")
    gce.add_target_instance("web-1")
    gce.set_rdns("web-1", "www.example.com")
    return gce


@pytest.mark.parametrize("module", TASKS)
def test_malformed_response_is_ignored_or_named(module):
    assert_malformed_response_tolerance(build_project, module, TASKS[module])


def test_missing_field_is_named_with_its_request(gce):
    gce.response_filters.append(lambda _call, body: {key: body[key] for key in body.keys() - {"networkInterfaces"}})
    message = run_module(gce, "gce_alias_ip", TASKS["gce_alias_ip"])["msg"]
    assert "/instances/web-2 is malformed: networkInterfaces is missing" in message


def test_operation_without_name_and_target_is_accepted(gce):
    gce.response_filters.append(lambda _call, body: {key: body[key] for key in body.keys() - {"name", "targetLink"}})
    run_module_ok(gce, "gce_alias_ip", TASKS["gce_alias_ip"])
    assert (gce.get_holder(ALIAS), len(gce.writes)) == ("web-2", 1)
