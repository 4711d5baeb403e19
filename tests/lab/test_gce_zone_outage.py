"""The forwarding_rule method, on a GCE group whose members are in two zones."""

import time

import pytest

from tests.lab.gce import EXTERNAL, GceLab
from tests.lab.scenarios import assert_failover

INTERNAL = "10.128.9.100"
ADDRESSES = [INTERNAL, EXTERNAL]
# The election with its confirmation takes about 2.5 s and an operation 0.3 s. One request timeout would exceed this.
MAX_OUTAGE = 5


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    zones = ("us-central1-a", "us-central1-b", "us-central1-b")
    with GceLab(tmp_path_factory.mktemp("gce"), len(zones), (INTERNAL,), zones=zones) as lab:
        lab.variables |= {"failover_ip_address": ADDRESSES, "failover_ip_gce_method": "forwarding_rule"}
        lab.run_role("failover_ip")
        yield lab


def list_zonal_calls(calls, zone):
    return [call.path for call in calls if f"/zones/{zone}/" in call.path]


def test_rerun_changes_nothing(lab):
    assert [lab.restore_all_hosts(address)[0] for address in ADDRESSES] == ["web-1", "web-1"]
    assert not lab.run_role("failover_ip").changed


@pytest.mark.parametrize("mode", ["fail", "hang"])
def test_outage_of_master_zone_moves_addresses_with_one_regional_write_each(lab, mode):
    for address in ADDRESSES:
        lab.restore_all_hosts(address)
    lab.switch_address(ADDRESSES, "web-1")
    zone = lab.zones["web-1"]
    lab.gce.start_zone_outage(zone, mode=mode)
    try:
        call_count, write_count = len(lab.gce.log), len(lab.gce.writes)
        with lab.probe_address(EXTERNAL) as external:
            internal_outage = assert_failover(lab, INTERNAL, "web-1", "web-2")
            assert lab.wait_for_single_master(EXTERNAL) == "web-2"
        assert max(internal_outage, external.outage) < MAX_OUTAGE
        assert [call.path.rpartition("/")[2] for call in lab.gce.writes[write_count:]] == ["setTarget", "setTarget"]

        status = lab.run_role("failover_status", failover_status_hosts="web")
        assert status.stats["failover_status_result"]["masters"] == dict.fromkeys(ADDRESSES, "web-2")
        with lab.probe_address(INTERNAL) as probe:
            lab.switch_address(ADDRESSES, "web-3")
            assert [lab.wait_for_single_master(address) for address in ADDRESSES] == ["web-3", "web-3"]
        assert probe.servers == ["web-2", "web-3"]
        assert list_zonal_calls([call for call in lab.gce.log[call_count:] if call.host != "web-1"], zone) == []
    finally:
        lab.gce.end_zone_outage(zone)

    write_count = len(lab.gce.writes)
    assert [lab.restore_all_hosts(address)[0] for address in ADDRESSES] == ["web-3", "web-3"]
    time.sleep(3)
    assert lab.gce.writes[write_count:] == []
