"""Switches by DNS and through the API. Those through keepalived are in tests/lab."""

import pytest

from tests.simulator.server import Response, Simulator


class Service(Simulator):
    """Listens on 127.0.0.1 only, so a host at 127.0.0.2 is down."""

    healthy_answers = 100

    def dispatch(self, call):
        return Response(200 if len(self.log) <= self.healthy_answers else 503, {})


@pytest.fixture
def service():
    with Service() as service:
        yield service


def test_api_switch_with_failed_probe_is_rolled_back(clouds, ansible, run_role, service):
    hosts = {name: {"ansible_host": "127.0.0.1"} for name in ("web-1", "web-2")}
    ansible.environment["ANSIBLE_INVENTORY"] = str(ansible.write("hosts.yml", {"web": {"hosts": hosts}}))
    clouds.linode.add_ipv4("web-1", "127.0.0.2")
    variables = {"provider": "linode", "hosts": "web", "address": "127.0.0.2", "to": "web-2", "keepalived": "false"}
    run = run_role("failover_switch", fails=True, check_url=service.url, verify_timeout=0, **variables)
    assert run.stats["failover_switch_result"]["went_back"]
    assert len(clouds.writes) == 2
    assert clouds.linode.get_owner("127.0.0.2").label == "web-1"


def test_api_switch_of_unheld_address_reports_no_rollback(clouds, ansible, run_role, service):
    hosts = {name: {"ansible_host": "127.0.0.1"} for name in ("app-1", "app-2")}
    ansible.environment["ANSIBLE_INVENTORY"] = str(ansible.write("hosts.yml", {"app": {"hosts": hosts}}))
    clouds.gce.reserve_address("127.0.0.2")
    variables = {"provider": "gce", "hosts": "app", "address": "127.0.0.2", "to": "app-2", "keepalived": "false"}
    run = run_role("failover_switch", fails=True, check_url=service.url, verify_timeout=0, **variables)
    assert run.errors[-1].startswith("The switch to app-2 failed: At 127.0.0.2")
    assert run.errors[-1].endswith(". app-2 keeps 127.0.0.2, which nobody held.")
    assert not run.stats["failover_switch_result"]["went_back"]
    assert clouds.gce.get_holder("127.0.0.2") == "app-2"


def test_api_switch_follows_forwarding_rule_without_call_to_dead_zone(clouds, ansible, run_role):
    clouds.gce.add_instance("far", zone="us-central1-f")
    ansible.environment["ANSIBLE_INVENTORY"] = str(ansible.write("hosts.ini", "[app]\nfar\napp-1\n"))
    variables = {"provider": "gce", "hosts": "app", "address": ["10.128.0.50", "203.0.113.10"]}
    run_role("failover_ip", gce_method="forwarding_rule", configure_hosts=False, **variables)
    assert [*map(clouds.gce.get_holder, variables["address"])] == ["far", "far"]
    clouds.gce.start_zone_outage("us-central1-f", mode="hang")
    clouds.gce.log.clear()
    run_role("failover_switch", to="app-1", keepalived=False, **variables)
    assert [*map(clouds.gce.get_holder, variables["address"])] == ["app-1", "app-1"]
    assert not [call.path for call in clouds.gce.log if "us-central1-f" in call.path]
