"""The role host_dns under real Ansible."""

import pytest

from tests.support.dns_providers import RECORD_MODULES, ZONE, DnsProvider


def set_inventory(ansible, text):
    ansible.environment["ANSIBLE_INVENTORY"] = str(ansible.write("hosts.ini", text))


@pytest.mark.parametrize("provider", RECORD_MODULES)
def test_mixed_inventory_from_preview_to_removal(clouds, run_role, provider):
    dns = DnsProvider(clouds, provider)
    before, variables = clouds.get_snapshot(), {"zone": ZONE, "dns_provider": provider}
    preview = run_role("host_dns", "-CD", **variables)
    assert "+ web-1.example.com A value=192.0.2.11" in preview.output
    assert "The ansible_host of app-1 and app-2 is an internal address" in preview.output
    assert not clouds.writes

    run = run_role("host_dns", **variables)
    # Without comments, each name has a companion record for its marks.
    count = 2 if provider == "cloudflare" else 4
    assert run["Show the summary"]["msg"][0] == f"Changed: create {count} records; update reverse DNS of 2 addresses."
    assert run.stats == preview.stats
    assert run.stats["host_dns_result"] == {"names": 2, "records_changed": True, "rdns_changed": True, "pruned": []}
    assert [dns.resolve("web-2"), dns.resolve("app-1")] == [{"192.0.2.12"}, set()]
    assert clouds.linode.rdns == {"192.0.2.11": "web-1.example.com", "192.0.2.12": "web-2.example.com"}
    assert not run_role("host_dns", **variables).changed

    run_role("host_dns", state="absent", **variables)
    assert clouds.get_snapshot() == before


def test_task_count_does_not_grow_with_host_count(clouds, ansible, run_role):
    small_run = run_role("host_dns", zone=ZONE)
    linodes = [clouds.linode.add_linode(f"node-{number}") for number in range(60)]
    hosts = {f"{linode.label}.example.com": {"host_dns_addresses": [*linode.ipv4, linode.slaac]} for linode in linodes}
    ansible.environment["ANSIBLE_INVENTORY"] = str(ansible.write("many.yml", {"all": {"hosts": hosts}}))
    assert len(run_role("host_dns").results) == len(small_run.results)
    assert clouds.linode.rdns[linodes[-1].slaac] == "node-59.example.com"


def test_address_outside_linode_account_error_names_host_and_variable(clouds, ansible, run_role):
    set_inventory(ansible, "web-1 ansible_host=192.0.2.11\naway ansible_host=198.51.100.7")
    (error,) = run_role("host_dns", zone=ZONE, fails=True).errors
    assert error.startswith("Reverse DNS of away cannot be set: 198.51.100.7")
    assert "host_dns_rdns_hosts" in error
    assert not clouds.writes


def test_reverse_dns_is_set_on_linode_and_gce_in_one_run(clouds, ansible, run_role):
    clouds.gce.add_instance("mail", external="198.51.100.9")
    set_inventory(ansible, "web-1 ansible_host=192.0.2.11\nmail ansible_host=198.51.100.9 host_dns_rdns_provider=gce")
    run_role("host_dns", zone=ZONE)
    assert clouds.linode.rdns == {"192.0.2.11": "web-1.example.com"}
    assert clouds.gce.get_rdns("198.51.100.9") == "mail.example.com"


def test_limit_narrows_hosts_and_prevents_prune(clouds, ansible, run_role):
    hosts = [f"web-{number} ansible_host=192.0.2.{number}" for number in (1, 2, 3)]
    set_inventory(ansible, "\n".join(hosts))
    run_role("host_dns", "--limit", "web-1,web-2", zone=ZONE, rdns=False)
    set_inventory(ansible, "\n".join(hosts[::2]))
    run_role("host_dns", "--limit", "web-1", zone=ZONE, rdns=False, prune=True)
    assert {record["content"] for record in clouds.cloudflare.records()} == {"192.0.2.1", "192.0.2.2"}
    assert run_role("host_dns", zone=ZONE, rdns=False, prune=True).stats["host_dns_result"]["pruned"] == ["web-2"]
    assert {record["content"] for record in clouds.cloudflare.records()} == {"192.0.2.1", "192.0.2.3"}


def test_null_variables_and_listed_localhost_are_ignored(clouds, ansible, run_role):
    set_inventory(ansible, "localhost\nweb-1 ansible_host=192.0.2.11")
    names = ("hosts", "state", "ttl", "replace", "rdns", "rdns_hosts", "rdns_provider", "dns_provider", "prune")
    run_role("host_dns", zone=ZONE, **dict.fromkeys(names))
    assert clouds.linode.rdns == {"192.0.2.11": "web-1.example.com"}
