"""Automatic failover between clouds, from a site's silent death to the changed record."""

import pytest

from tests.lab.dns_failover import EXAMPLES, SITES, DnsFailoverLab
from tests.lab.machine import run_command, wait_until
from tests.support.dns_providers import RECORD_MODULES

OTHER_SITE = {"linode": "gce", "gce": "linode"}


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory):
    with DnsFailoverLab(tmp_path_factory.mktemp("dns-failover")) as lab:
        yield lab


@pytest.fixture
def dns_lab(shared_lab):
    shared_lab.set_dead_sites()
    shared_lab.wait_until_idle()
    yield shared_lab
    # pytest shows this only with a failure.
    print(shared_lab.read_log("ansible-rulebook")[-6000:])


def test_examples_pass_promtool():
    assert "2 rules found" in run_command("promtool", "check", "config", EXAMPLES / "prometheus.yml")


def test_webhook_without_token_or_off_loopback_is_refused(dns_lab):
    assert [dns_lab.post_notification({}, token=token) for token in (None, "wrong")] == [401, 401]
    assert dns_lab.send_request("http://198.51.100.1:5000/alerts", b"{}")[0] is None


def test_repeated_false_alert_with_variables_in_payload_changes_nothing(dns_lab):
    labels = {"alertname": "SiteDown", "failover_switch_to": "gce", "instance": "{{ undefined_variable }}"}
    payload = {"status": "firing", "alerts": [{"labels": labels}], "meta": {"hosts": ["gce"]}, **labels}
    write_count, log_length = len(dns_lab.dns.simulator.writes), len(dns_lab.read_log("ansible-rulebook"))
    assert [dns_lab.post_notification(payload) for _ in range(2)] == [200, 200]
    dns_lab.wait_until_idle()
    assert dns_lab.read_log("ansible-rulebook")[log_length:].count("www.example.com: linode") >= 2
    assert len(dns_lab.dns.simulator.writes) == write_count


@pytest.mark.parametrize("provider", RECORD_MODULES)
def test_second_outage_soon_after_first_moves_name_back(dns_lab, provider):
    dns_lab.select_provider(provider)
    dns_lab.set_dead_sites("linode")
    dns_lab.wait_for_site("gce")
    wait_until(lambda: "www.example.com: gce" in dns_lab.read_log("ansible-rulebook").rpartition("PLAY [")[2])
    dns_lab.set_dead_sites("gce")
    dns_lab.wait_for_site("linode")


def test_flapping_site_does_not_get_name_back(dns_lab):
    dns_lab.select_provider("cloudflare")
    write_count = len(dns_lab.dns.simulator.writes)
    dns_lab.set_dead_sites("linode")
    dns_lab.wait_for_site("gce")
    dns_lab.set_dead_sites()
    wait_until(lambda: not dns_lab.query_prometheus("ALERTS"))
    dns_lab.set_dead_sites("linode")
    wait_until(lambda: dns_lab.query_prometheus("ALERTS"))
    dns_lab.set_dead_sites()
    dns_lab.wait_until_idle()
    assert dns_lab.get_current_site() == "gce"
    assert len(dns_lab.dns.simulator.writes) == write_count + 1


def test_all_sites_down_keeps_records_until_one_recovers(dns_lab):
    site, log_length = dns_lab.get_current_site(), len(dns_lab.read_log("ansible-rulebook"))
    dns_lab.set_dead_sites(*SITES)
    wait_until(lambda: "so nothing was changed" in dns_lab.read_log("ansible-rulebook")[log_length:], 90)
    assert dns_lab.get_current_site() == site
    dns_lab.set_dead_sites(site)
    dns_lab.wait_for_site(OTHER_SITE[site])


def test_controller_without_ipv6_route_does_not_switch(dns_lab):
    dns_lab.select_provider("cloudflare")
    log_length = len(dns_lab.read_log("ansible-rulebook"))
    dns_lab.controller.run_ip("route delete default via 2001:db8:1::2")
    try:
        wait_until(lambda: "This is a local error" in dns_lab.read_log("ansible-rulebook")[log_length:], 90)
    finally:
        dns_lab.controller.run_ip("route add default via 2001:db8:1::2")
    assert dns_lab.get_current_site() == "linode"
