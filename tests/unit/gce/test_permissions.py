"""The permissions in the manual are sufficient, and the read permissions are sufficient for check mode."""

import re

import pytest

from tests.support.ansible import ROOT
from tests.support.module_runner import run_module_ok
from tests.unit.gce.sample_project import DEFAULT, OTHER_STATIC, STATIC, VIP, WEB_2

TASKS = {
    "gce_secondary_range": DEFAULT | {"name": "pods", "cidr": "10.8.0.0/14", "replace": True},
    "gce_secondary_range_info": {"network": "default"},
    "gce_alias_ip": WEB_2 | {"aliases": VIP, "move": True},
    "gce_external_ip": WEB_2 | {"address": STATIC, "move": True},
    "gce_alias_ip_info": {
        "instances": "web-1",
        "aliases": VIP,
        "external_addresses": STATIC,
        "forwarded_addresses": VIP,
    },
    "gce_forwarding_rule": WEB_2 | {"addresses": ["10.128.0.70", OTHER_STATIC], "standby_instances": "web-1"},
    "gce_rdns": {"address": STATIC, "rdns": "new.example.com"},
}


@pytest.mark.parametrize("module", TASKS)
def test_documented_permissions_are_sufficient(gce, module):
    row = re.search(
        rf"^\| `{module}` \|(.*)\|(.*)\|$", (ROOT / "docs/reference/credentials.md").read_text(), re.MULTILINE
    )
    to_read, to_write = ({f"compute.{name}" for name in re.findall("`(.*?)`", cell)} for cell in row.groups())
    gce.set_rdns("web-1", "www.example.com")
    gce.forward_records["new.example.com"] = [STATIC]
    gce.granted_permissions = to_read
    run_module_ok(gce, module, TASKS[module], check=True)
    gce.granted_permissions = to_read | to_write
    gce.find_instance("web-1")["networkInterfaces"][0]["aliasIpRanges"].pop()
    assert run_module_ok(gce, module, TASKS[module])["changed"] == bool(to_write)
    assert {call.status for call in gce.log} == {200}
