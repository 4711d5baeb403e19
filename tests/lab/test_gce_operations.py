"""Status, maintenance, sync groups, reverse DNS and membership on GCE. The tests share one group."""

import pytest

from tests.lab.gce import EXTERNAL, GceLab
from tests.lab.machine import wait_until

ALIASES = ["10.128.9.1", "10.128.9.2"]
SPARE_ALIAS = "10.128.9.3"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with GceLab(tmp_path_factory.mktemp("gce-operations"), 3, [*ALIASES, SPARE_ALIAS]) as lab:
        lab.gce.forward_lookup = lab.cloudflare.resolve
        lab.variables |= {"failover_ip_address": ALIASES}
        lab.variables |= {"failover_status_hosts": "web", "failover_maintenance_hosts": "web"}
        lab.run_role("failover_ip")
        yield lab


def test_existing_aliases_join_sync_group_under_traffic_and_share_two_operations(lab):
    lab.variables["failover_host_sync_group"] = "site"
    write_count = len(lab.gce.writes)
    with lab.probe_address(ALIASES[0]) as first, lab.probe_address(ALIASES[1]) as second:
        lab.run_role("failover_ip")
    assert (first.lost_count, second.lost_count, len(lab.gce.writes)) == (0, 0, write_count)
    lab.switch_address(ALIASES[1], "web-2")
    assert [lab.gce.get_holder(alias) for alias in ALIASES] == ["web-2", "web-2"]
    assert len(lab.gce.writes) == write_count + 2


def test_maintenance_of_master_returns_after_addresses_have_moved(lab):
    lab.run_role("failover_maintenance", "--limit", "web-2")
    assert [lab.gce.get_holder(alias) for alias in ALIASES] == ["web-1", "web-1"]
    rows = lab.run_role("failover_status").stats["failover_status_result"]["members"]
    assert [(row["addresses"], row["state"]) for row in rows] == [
        (ALIASES, state) for state in ("master", "maintenance", "standby")
    ]
    lab.run_role("failover_maintenance", "--limit", "web-2", failover_maintenance_state="absent")
    assert lab.get_status("web-2", ALIASES[0]) == "standby"


def test_reverse_dns_of_external_address_follows_failover(lab):
    variables = {"failover_ip_name": "mail.example.com", "failover_ip_rdns": True, "failover_host_sync_group": None}
    lab.run_role("failover_ip", failover_ip_address=EXTERNAL, **variables)
    lab.switch_address(EXTERNAL, "web-2")
    assert lab.gce.get_holder(EXTERNAL) == "web-2"
    assert wait_until(lambda: lab.gce.get_rdns(EXTERNAL)).rstrip(".") == "mail.example.com"
    lab.run_role("failover_ip", failover_ip_address=EXTERNAL, failover_ip_state="absent", **variables)


def test_setup_with_unhealthy_first_member_elects_healthy_one(lab):
    lab.hosts["web-1"].run("systemctl", "stop", "lab-service")
    variables = {"failover_ip_address": SPARE_ALIAS, "failover_host_sync_group": None}
    run = lab.run_role("failover_ip", **variables)
    lab.hosts["web-1"].run("systemctl", "start", "lab-service")
    lab.run_role("failover_ip", failover_ip_state="absent", **variables)
    assert run.stats["failover_ip_result"]["masters"] == {SPARE_ALIAS: "web-2"}
    assert f"web-1 cannot take over {SPARE_ALIAS} now" in run.output


def test_running_master_is_retired(lab):
    lab.restore_all_hosts(ALIASES[0])
    lab.switch_address(ALIASES, "web-3")
    run = lab.run_role("failover_ip", failover_ip_hosts="web-1 web-2", failover_host_retired="web-3")
    assert run.stats["failover_ip_result"]["masters"] == dict.fromkeys(ALIASES, "web-1")
    assert lab.wait_for_single_master(ALIASES[0]) == "web-1"
    assert not lab.hosts["web-3"].has_file("/usr/local/bin/cloudnet-failover")
