"""failover_switch by DNS under real Ansible."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.simulator.server import Response, Simulator
from tests.support.ansible import Ansible
from tests.support.dns_providers import RECORD_MODULES, ZONE, DnsProvider

INVENTORY = """localhost
[sites]
down ansible_host=127.0.0.2
up failover_switch_host_addresses=127.0.0.1
[public]
east failover_switch_host_addresses=203.0.113.1
west failover_switch_host_addresses=203.0.113.2,2001:db8::2
"""
all_providers = pytest.mark.parametrize("dns", RECORD_MODULES, indirect=True)


class Service(Simulator):
    """Listens on 127.0.0.1 only, so a site at 127.0.0.2 is down."""

    def is_healthy(self):
        return True

    def dispatch(self, call):
        return Response(200 if self.is_healthy() else 503, {})


@pytest.fixture
def service():
    with Service() as service:
        yield service


@pytest.fixture
def dns(request, clouds):
    dns = DnsProvider(clouds, getattr(request, "param", "cloudflare"))
    comment = {"comment": "production"} if dns.name == "cloudflare" else {}
    dns.write_records(
        {"name": "www", "value": "192.0.2.1", "ttl": 300} | comment,
        {"name": "www", "value": "2001:db8::1", "ttl": 120, "owner": "failover_ip"},
    )
    dns.simulator.log.clear()
    return dns


@pytest.fixture
def switch(ansible, run_role, service, dns):
    ansible.environment["ANSIBLE_INVENTORY"] = str(ansible.write("hosts.ini", INVENTORY))
    url = service.url.replace("127.0.0.1", "www.example.com") + "/health"
    variables = {"hosts": "sites", "name": "www", "zone": ZONE, "dns_provider": dns.name, "check_url": url}
    variables |= {"verify_timeout": "0", "check_interval": 0.05}
    return lambda *flags, **overrides: run_role("failover_switch", *flags, **variables | overrides)


@all_providers
def test_first_healthy_site_replaces_both_families(dns, switch, service):
    preview = switch("-CD")
    assert "~ www.example.com A value=192.0.2.1 -> 127.0.0.1" in preview.output
    run = switch()
    assert [(record["value"], record["ttl"], record["switched"]) for record in dns.list_records()] == [
        ("127.0.0.1", 300, True)
    ]
    assert dns.name == "linode" or len(dns.simulator.writes) == 1
    moves = [{"name": "www.example.com", "from": ["192.0.2.1", "2001:db8::1"]}]
    assert run.stats == preview.stats == {"failover_switch_result": {"to": "up", "moves": moves, "went_back": False}}
    assert "www.example.com: up (127.0.0.1)" in run.output
    assert service.log[0].headers["Host"].startswith("www.example.com:")
    assert not switch().changed


def test_unhealthy_target_is_rejected(clouds, switch):
    assert "down: at 127.0.0.2" in switch(fails=True, to="down").errors[0]
    assert not clouds.writes


@all_providers
def test_failed_verification_restores_records_and_marks(clouds, dns, switch, service):
    before = clouds.get_snapshot()
    service.is_healthy = lambda: not dns.simulator.writes
    run = switch(fails=True)
    assert run.errors == ["The switch to up failed and was undone: At 127.0.0.1, the check URL answers HTTP 503."]
    assert run.stats["failover_switch_result"]["went_back"]
    assert clouds.get_snapshot() == before


@pytest.mark.parametrize("dns", ["linode"], indirect=True)
def test_partial_write_is_rolled_back(clouds, dns, switch):
    before = clouds.get_snapshot()

    def reject_address_deletion(call):
        if call.method == "DELETE" and call.path.endswith(f"/{record_id}"):
            return dns.simulator.build_error(400, "Rejected")
        return None

    (record_id,) = [key for key, record in dns.simulator.domains[ZONE].records.items() if record["type"] == "AAAA"]
    dns.simulator.interceptors.append(reject_address_deletion)
    assert switch(fails=True).errors[0].startswith("The switch to up failed and was undone: ")
    assert clouds.get_snapshot() == before


@all_providers
def test_two_switches_at_once_end_with_one_complete_site(clouds, dns, tmp_path):
    dns.write_records({"name": "www", "type": "AAAA", "state": "absent"})
    ports = set()

    def wait_for_both_writers(call):
        if dns.simulator.is_write(call):
            ports.add(call.client_port)
            dns.simulator.lock.notify_all()
            # On Linode one task's parallel writes also release each other.
            dns.simulator.lock.wait_for(lambda: len(ports) > 1, 20)

    def run_switch(site):
        # Two controllers share no lock.
        ansible = Ansible(tmp_path / site, *clouds)
        ansible.environment["CLOUDNET_FAILOVER_LOCK_DIR"] = str(tmp_path / site / "locks")
        variables = {"hosts": "public", "name": "www.example.com", "dns_provider": dns.name, "to": site}
        extra = " ".join(f"failover_switch_{name}={value}" for name, value in variables.items())
        inventory = ansible.write("hosts.ini", INVENTORY)
        return ansible.run_playbook("-i", inventory, "cloudnet.failover.failover_switch", "-e", extra)

    dns.simulator.interceptors.append(wait_for_both_writers)
    with ThreadPoolExecutor() as pool:
        list(pool.map(run_switch, ["east", "west"]))
    assert sorted(record["value"] for record in dns.list_records()) in (["203.0.113.1"], ["2001:db8::2", "203.0.113.2"])
    assert all(record["switched"] for record in dns.list_records())


def test_module_defaults_and_check_mode_keyword_reach_selected_module(ansible, dns, switch):
    token = ansible.environment.pop("CLOUDFLARE_API_TOKEN")
    variables = {
        "failover_switch_hosts": "public",
        "failover_switch_name": "www.example.com",
        "failover_switch_to": "east",
    }
    task = {"ansible.builtin.include_role": {"name": "cloudnet.failover.failover_switch"}, "vars": variables}
    preview = {"block": [task], "check_mode": True}
    run = ansible.run_tasks(
        [preview, task], module_defaults={"group/cloudnet.failover.cloudflare": {"api_token": token}}
    )
    assert dns.resolve("www") == {"203.0.113.1"}
    assert len(run.changed) == 2
    assert len(dns.simulator.writes) == 1
