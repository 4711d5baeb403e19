"""The records and reverse DNS of failover_ip under real Ansible."""

import pytest

from tests.support.dns_providers import ZONE, DnsProvider


@pytest.mark.parametrize("dns_provider", ["gce", "linode"])
def test_records_and_rdns_are_set_and_removed(clouds, run_role, dns_provider):
    dns, before = DnsProvider(clouds, dns_provider), clouds.get_snapshot()
    variables = {"provider": "linode", "hosts": "linode_web", "address": "192.0.2.50", "configure_hosts": False}
    variables |= {"name": "www", "zone": ZONE, "dns_provider": dns_provider}
    assert run_role("failover_ip", **variables).stats["failover_ip_result"]["published"] == ["192.0.2.50"]
    assert dns.resolve("www") == {"192.0.2.50"}
    assert clouds.linode.rdns == {"192.0.2.50": "www.example.com"}
    run_role("failover_ip", state="absent", **variables)
    assert clouds.get_snapshot() == before


def test_rdns_on_gce_is_set_on_request_and_follows_switch(clouds, run_role):
    group = {"provider": "gce", "hosts": "app-1,app-2", "address": "203.0.113.10"}
    variables = group | {"configure_hosts": False, "name": "mail.example.com", "dns_provider": "gce", "rdns": True}
    assert "mail.example.com" in run_role("failover_ip", "-CD", **variables).output
    assert not clouds.writes
    run_role("failover_ip", **variables)
    run_role("failover_switch", keepalived=False, to="app-2", **group)
    assert (clouds.gce.get_holder("203.0.113.10"), clouds.gce.get_rdns("203.0.113.10")) == ("app-2", "mail.example.com")
