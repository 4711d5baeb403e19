"""The DNS decisions of failover_ip, applied at each DNS provider."""

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from tests.unit.failover.dns.steps import run_failover_dns

only_cloudflare = pytest.mark.parametrize("dns_provider", ["cloudflare"], indirect=True)
BOTH_FAMILIES = "192.0.2.50 2001:db8:50::1"


def test_records_are_created_spared_by_purge_and_removed(dns_provider):
    assert run_failover_dns(dns_provider, BOTH_FAMILIES).rdns == BOTH_FAMILIES.split()
    assert {record["ttl"] for record in dns_provider.list_records()} == {30 if dns_provider.name == "linode" else 60}
    dns_provider.write_records({"name": "app", "value": "192.0.2.80"}, purge=True)
    assert not run_failover_dns(dns_provider, BOTH_FAMILIES).records
    run_failover_dns(dns_provider, BOTH_FAMILIES, state="absent")
    assert not [item for item in dns_provider.simulator.get_snapshot() if "www" in str(item)]


@pytest.mark.parametrize(("record_type", "value"), [("A", "192.0.2.1"), ("CNAME", "other.example.net")])
def test_name_that_points_elsewhere_changes_only_with_repoint(dns_provider, record_type, value):
    dns_provider.write_records({"name": "www", "type": record_type, "value": value})
    plan = run_failover_dns(dns_provider)
    assert (plan.records, plan.rdns) == ([], [])
    assert value in plan.warnings[0]
    run_failover_dns(dns_provider, repoint=True)
    assert dns_provider.resolve("www") == {"192.0.2.50"}


def test_routine_run_never_undoes_switch(dns_provider):
    dns_provider.write_records({"name": "www", "value": "203.0.113.10", "owner": "failover_ip", "switched": True})
    assert not run_failover_dns(dns_provider, BOTH_FAMILIES).records
    run_failover_dns(dns_provider, "2001:db8:50::1", repoint=True)
    assert [(record["value"], record["switched"]) for record in dns_provider.list_records()] == [
        ("2001:db8:50::1", False)
    ]


def test_absent_removes_only_own_value(dns_provider):
    dns_provider.write_records(
        {"name": "www", "value": ["192.0.2.50", "192.0.2.1"], "owner": "failover_ip"},
        {"name": "www", "value": "192.0.2.60"},
    )
    assert run_failover_dns(dns_provider, "192.0.2.50 192.0.2.60", state="absent").rdns == ["192.0.2.50"]
    assert dns_provider.resolve("www") == {"192.0.2.1", "192.0.2.60"}


@only_cloudflare
@pytest.mark.parametrize("prefix", ["", "cloudnet.failover: switched. "])
def test_absent_removes_record_with_format_1_mark(dns_provider, prefix):
    comment = f"{prefix}cloudnet.failover: failover_ip"
    dns_provider.simulator.add_record("www.example.com", "A", "192.0.2.50", comment=comment)
    run_failover_dns(dns_provider, state="absent")
    assert not dns_provider.list_records()


@only_cloudflare
def test_rdns_under_proxied_record_is_rejected(dns_provider):
    dns_provider.write_records({"name": "www", "value": "192.0.2.50", "proxied": True})
    with pytest.raises(TaskError, match=r"www\.example\.com is proxied"):
        run_failover_dns(dns_provider)
    assert not run_failover_dns(dns_provider, rdns=False).rdns


@only_cloudflare
def test_internal_address_is_published_only_on_request(dns_provider):
    assert not run_failover_dns(dns_provider, "10.128.0.50", provider="gce").records
    plan = run_failover_dns(dns_provider, "10.128.0.50", provider="gce", publish_internal=True, rdns=True)
    assert (plan.published, plan.rdns) == (["10.128.0.50"], [])


@only_cloudflare
def test_rdns_on_gce_is_set_on_request_unless_forwarding_rule(dns_provider):
    assert not run_failover_dns(dns_provider, provider="gce").rdns
    plan = run_failover_dns(dns_provider, provider="gce", rdns=True)
    assert (plan.rdns_module, plan.rdns) == ("cloudnet.failover.gce_rdns", ["192.0.2.50"])
    with pytest.raises(TaskError, match="forwarding rule"):
        run_failover_dns(dns_provider, provider="gce", rdns=True, gce_method="forwarding_rule")
