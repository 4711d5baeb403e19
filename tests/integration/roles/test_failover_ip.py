"""The cloud side. The host side needs root, and is in tests/lab."""

from tests.support.ansible import ROOT

ON_LINODE = {
    "provider": "linode",
    "hosts": "linode_web",
    "address": ["192.0.2.50", "2001:db8:50::1"],
    "name": "www.example.com",
    "configure_hosts": False,
}


def test_linode_check_mode_setup_rerun_and_teardown(clouds, run_role):
    before = clouds.get_snapshot()
    preview = run_role("failover_ip", "--check", "--diff", **ON_LINODE)
    assert not clouds.writes

    run = run_role("failover_ip", "--limit", "web-1", **ON_LINODE)
    assert run.changed == preview.changed
    assert clouds.linode.get_shares("web-2") == {"192.0.2.50", "2001:db8:50::/64"}
    assert clouds.cloudflare.resolve("www.example.com") == {"192.0.2.50", "2001:db8:50::1"}
    assert {record["ttl"] for record in clouds.cloudflare.records()} == {60}
    assert clouds.linode.rdns == {"192.0.2.50": "www.example.com", "2001:db8:50::1": "www.example.com"}
    assert run.stats["failover_ip_result"]["published"] == ON_LINODE["address"]

    as_typed = {"provider": " Linode", "hosts": "web-1, web-2", "address": "192.0.2.50/32\r\n2001:DB8:50:0::1"}
    as_typed |= {"name": "WWW", "zone": "Example.com.", "configure_hosts": "False"}
    assert not run_role("failover_ip", **as_typed).changed

    run_role("failover_ip", **ON_LINODE, state="absent")
    assert clouds.get_snapshot() == before


def test_rerun_after_dns_switch_keeps_records(clouds, run_role):
    run_role("failover_ip", **ON_LINODE)
    to_gce = {"hosts": "gce_web", "to": "app-2", "name": "www.example.com"}
    assert "is an internal address" in run_role("failover_switch", fails=True, **to_gce).errors[0]
    run_role("failover_switch", "--limit", "gce_web", host_addresses="203.0.113.10", **to_gce)
    assert clouds.cloudflare.resolve("www.example.com") == {"203.0.113.10"}

    rerun = run_role("failover_ip", **ON_LINODE)
    assert not rerun.changed
    assert "www.example.com points to 203.0.113.10" in rerun.output

    run_role("failover_ip", **ON_LINODE, repoint=True)
    assert clouds.cloudflare.resolve("www.example.com") == {"192.0.2.50", "2001:db8:50::1"}


def test_teardown_after_switches_keeps_users_record(clouds, run_role):
    clouds.cloudflare.add_record("www.example.com", "A", "192.0.2.50", comment="the shop")
    for address in ("203.0.113.10", "192.0.2.50"):
        run_role("failover_switch", hosts="web-1", to="web-1", name="www.example.com", host_addresses=address)
    run_role("failover_ip", **ON_LINODE, state="absent")
    (record,) = clouds.cloudflare.records()
    assert (record["content"], record["comment"]) == ("192.0.2.50", "cloudnet.failover: switched. the shop")


def test_gce_rerun_after_failover_keeps_holder(clouds, run_role):
    on_gce = ON_LINODE | {"provider": "gce", "hosts": "gce_web", "address": "203.0.113.10"}
    run_role("failover_ip", **on_gce)
    assert clouds.gce.get_holder("203.0.113.10") == "app-1"
    assert clouds.cloudflare.resolve("www.example.com") == {"203.0.113.10"}

    run_role("failover_switch", provider="gce", hosts="gce_web", address="203.0.113.10", to="app-2", keepalived=False)
    assert not run_role("failover_ip", **on_gce).changed
    assert clouds.gce.get_holder("203.0.113.10") == "app-2"


def test_api_tasks_with_become_in_play_run_once_on_controller(clouds, ansible):
    site = (
        (ROOT / "demo/site.yml")
        .read_text()
        .replace("  gather_facts: false\n", "  gather_facts: false\n  become: true\n")
    )
    variables = {"ansible_become": True, "ansible_become_exe": "/bin/false", "ansible_become_user": "nobody"}
    ansible.write("group_vars/all.yml", variables)
    ansible.run_playbook(ansible.write("site.yml", site))
    assert len(clouds.writes) == 5


def test_validation_error_has_no_traceback_and_writes_nothing(clouds, run_role):
    run = run_role("failover_ip", fails=True, **ON_LINODE | {"address": "192.0.2.12"})
    assert "only public IPv4" in run.errors[0]
    assert "Traceback" not in run.output
    assert not clouds.writes
