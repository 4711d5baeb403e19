"""Groups that release 1.1.0 set up, operated and upgraded by this release."""

from functools import partial

import pytest

from tests.lab.gce import ALIAS, EXTERNAL, SECONDARY_RANGE, GceLab
from tests.lab.linode import IPV4, IPV6, LinodeLab
from tests.lab.scenarios import assert_failover

VARIABLES = {
    "linode": {"failover_ip_address": [IPV4, IPV6]},
    "gce": {"failover_ip_address": [ALIAS, EXTERNAL], "failover_ip_secondary_range": SECONDARY_RANGE},
}


@pytest.fixture
def lab(request, tmp_path):
    with request.param(tmp_path, release="1.1.0") as lab:
        lab.variables |= VARIABLES[lab.provider]
        lab.run_role("failover_ip")
        lab.release = None
        yield lab


@pytest.mark.parametrize(
    ("lab", "keywords"),
    [
        pytest.param(partial(LinodeLab, debian=13), None, id="linode-debian13-parallel"),
        pytest.param(partial(LinodeLab, debian=12), {"serial": 1}, id="linode-debian12-serial"),
        pytest.param(partial(GceLab, debian=12), None, id="gce-debian12-parallel"),
        pytest.param(partial(GceLab, debian=13), {"serial": 1}, id="gce-debian13-serial"),
    ],
    indirect=["lab"],
)
def test_upgrade_from_1_1_0_loses_no_probe(lab, keywords):
    first, second = lab.variables["failover_ip_address"]
    for address in (first, second):
        lab.restore_all_hosts(address)

    # After this switch of the old group, each host is master of one address and standby of the other.
    lab.switch_address(second, "web-2")
    assert [lab.restore_all_hosts(address)[0] for address in (first, second)] == ["web-1", "web-2"]
    assert "invalid choice" in lab.hosts["web-2"].run("cloudnet-failover", "history", fails=True)

    write_count = len(lab.cloud.writes)
    with lab.probe_address(first) as first_probe, lab.probe_address(second) as second_probe:
        assert lab.run_role("failover_ip", keywords=keywords).changed
        assert [lab.wait_for_steady_state(address)[0] for address in (first, second)] == ["web-1", "web-2"]
        assert not lab.run_role("failover_ip").changed
    assert (first_probe.lost_count, first_probe.servers) == (0, ["web-1"])
    assert (second_probe.lost_count, second_probe.servers) == (0, ["web-2"])
    assert lab.cloud.writes[write_count:] == []
    for host in lab.hosts.values():
        assert "2." in host.run("cloudnet-failover", "--version")

    assert_failover(lab, first, "web-1", "web-2")
    # The upgraded configuration also survives a reboot.
    assert lab.restore_all_hosts(first) == lab.restore_all_hosts(second) == ("web-2", "web-1")
    assert lab.hosts["web-1"].run("systemctl", "list-units", "--failed", "--no-legend") == ""
