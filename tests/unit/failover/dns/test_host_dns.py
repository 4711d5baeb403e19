"""The decisions of host_dns, applied at each DNS provider."""

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from tests.unit.failover.dns.steps import run_host_dns

only_cloudflare = pytest.mark.parametrize("dns_provider", ["cloudflare"], indirect=True)
WEB = {"web-1": "192.0.2.1", "web-2": "192.0.2.2 2001:db8::2"}
WEB_1 = {"web-1": "192.0.2.1"}


def test_own_records_follow_host(dns_provider):
    run_host_dns(dns_provider, {"web-1": "192.0.2.1, 2001:db8::1"})
    assert dns_provider.resolve("web-1") == {"192.0.2.1", "2001:db8::1"}
    run_host_dns(dns_provider, {"web-1": "192.0.2.2"})
    assert dns_provider.resolve("web-1") == {"192.0.2.2"}
    assert not run_host_dns(dns_provider, {"web-1": "192.0.2.2"})[1]


@pytest.mark.parametrize(
    "record",
    [
        {"value": "192.0.2.9"},
        {"type": "CNAME", "value": "old.example.net"},
        {"value": "192.0.2.9", "owner": "host_dns web-1", "switched": True},
    ],
    ids=["address", "cname", "switched"],
)
def test_foreign_record_is_replaced_only_on_request(dns_provider, record):
    dns_provider.write_records({"name": "web-1"} | record)
    with pytest.raises(TaskError, match="set host_dns_replace"):
        run_host_dns(dns_provider, WEB_1)
    run_host_dns(dns_provider, WEB_1, replace="true")
    assert dns_provider.resolve("web-1") == {"192.0.2.1"}


def test_hosts_that_share_name_keep_each_others_records(dns_provider):
    hosts = WEB_1 | {"web-2": {"host_dns_name": "web-1", "host_dns_addresses": "192.0.2.2"}}
    run_host_dns(dns_provider, hosts)
    run_host_dns(dns_provider, hosts | {"web-1": "192.0.2.3"}, hosts="web-1")
    assert dns_provider.resolve("web-1") == {"192.0.2.3", "192.0.2.2"}
    run_host_dns(dns_provider, hosts, hosts="web-1", state="absent")
    assert dns_provider.resolve("web-1") == {"192.0.2.2"}


def test_absent_keeps_record_that_user_created(dns_provider):
    dns_provider.write_records({"name": "web-2", "value": "192.0.2.2"})
    run_host_dns(dns_provider, WEB)
    run_host_dns(dns_provider, WEB, state="absent")
    assert [record["value"] for record in dns_provider.list_records()] == ["192.0.2.2"]


def test_ttl_is_applied_to_existing_records(dns_provider):
    run_host_dns(dns_provider, WEB)
    assert [run_host_dns(dns_provider, WEB, ttl="3600")[1] for _run in range(2)] == [True, False]
    assert {record["ttl"] for record in dns_provider.list_records()} == {3600}


def test_purge_spares_host_records(dns_provider):
    run_host_dns(dns_provider, WEB_1)
    dns_provider.write_records({"name": "www", "value": "192.0.2.80"}, purge=True)
    run_host_dns(dns_provider, {"web-1": "192.0.2.3"})
    assert dns_provider.resolve("web-1") == {"192.0.2.3"}


@only_cloudflare
def test_internal_address_is_published_only_when_listed(dns_provider):
    spec, _changed = run_host_dns(dns_provider, {"db": {"ansible_host": "10.0.0.5"}, "cache": "10.0.0.6"})
    assert [record["value"] for record in dns_provider.list_records()] == ["10.0.0.6"]
    assert "db is an internal address" in spec.warnings[0]
    assert not spec.rdns_tasks


@only_cloudflare
def test_internal_address_that_earlier_release_published_stays_until_absent(dns_provider):
    dns_provider.simulator.add_record("db.example.com", "A", "10.0.0.5", comment="cloudnet.failover: host_dns db")
    assert not run_host_dns(dns_provider, {"db": {"ansible_host": "10.0.0.5"}})[1]
    run_host_dns(dns_provider, {"db": {"ansible_host": "10.0.0.5"}}, state="absent")
    assert not dns_provider.list_records()


@only_cloudflare
def test_rdns_under_proxied_record_is_rejected(dns_provider):
    dns_provider.write_records({"name": "web-1", "value": "192.0.2.1", "proxied": True})
    with pytest.raises(TaskError, match="is proxied"):
        run_host_dns(dns_provider, WEB_1)


@only_cloudflare
@pytest.mark.parametrize(
    ("hosts", "variables", "expected"),
    [
        ({"web-1": "192.0.2.1", "web-2": "192.0.2.1"}, {}, "has one reverse name"),
        (WEB_1 | {"web-2": {"host_dns_name": "web-1", "ansible_host": "192.0.2.1"}}, {}, "web-1 and web-2 are both"),
        ({"web-1": {"ansible_host": "web-1.internal"}}, {}, "web-1 has no known address"),
        ({"192.0.2.1": {}}, {}, "is an address, not a name"),
        (WEB_1, {"prune": True, "zone": None}, "host_dns_prune needs host_dns_zone"),
        (WEB_1, {"purge": True}, "use host_dns_prune"),
        (WEB_1, {"dns_provider": "route53"}, "cloudflare or gce or linode"),
        (WEB_1, {"inventory_id": "my inventory"}, "at most 20 letters"),
    ],
)
def test_invalid_input_is_rejected_before_write(dns_provider, hosts, variables, expected):
    with pytest.raises(TaskError, match=expected):
        run_host_dns(dns_provider, hosts, **variables)
    assert not dns_provider.simulator.writes


def test_prune_deletes_only_records_of_hosts_that_left_this_inventory(dns_provider):
    dns_provider.write_records({"name": "manual", "value": "192.0.2.8"})
    run_host_dns(dns_provider, {"stage-1": "192.0.2.9"}, ansible_inventory_sources=["/etc/staging.ini"])
    run_host_dns(dns_provider, WEB | {"db": "192.0.2.7"})
    run_host_dns(dns_provider, WEB_1 | {"db": "192.0.2.7"}, prune=True)
    values = {record["value"] for record in dns_provider.list_records()}
    assert values == {"192.0.2.1", "192.0.2.7", "192.0.2.8", "192.0.2.9"}


@only_cloudflare
def test_prune_keeps_inventory_host_outside_host_dns_hosts(dns_provider):
    run_host_dns(dns_provider, WEB)
    assert not run_host_dns(dns_provider, WEB, prune=True, hosts="web-1")[1]


@only_cloudflare
def test_prune_is_ignored_under_limit(dns_provider):
    run_host_dns(dns_provider, WEB)
    spec, changed = run_host_dns(dns_provider, WEB_1, prune=True, ansible_limit="web-1")
    assert not changed
    assert "ignored with --limit" in spec.warnings[0]


@only_cloudflare
@pytest.mark.parametrize("max_deletes", [0, "1"])
def test_prune_over_deletion_limit_is_rejected(dns_provider, max_deletes):
    run_host_dns(dns_provider, WEB)
    with pytest.raises(TaskError, match=f"delete 2 records, of web-2, and host_dns_max_deletes is {max_deletes}"):
        run_host_dns(dns_provider, WEB_1, prune=True, max_deletes=max_deletes)


@only_cloudflare
def test_prune_tells_inventories_of_one_path_apart(dns_provider):
    staging = {"web-1": {"host_dns_name": "web-1.staging", "host_dns_addresses": "192.0.2.8"}, "stage-2": "192.0.2.9"}
    run_host_dns(dns_provider, WEB)
    run_host_dns(dns_provider, staging, prune=True)
    assert not run_host_dns(dns_provider, staging, prune=True)[1]
    run_host_dns(dns_provider, WEB_1, prune=True)
    assert {record["value"] for record in dns_provider.list_records()} == {"192.0.2.1", "192.0.2.8", "192.0.2.9"}


@only_cloudflare
def test_prune_finds_host_that_partial_run_published(dns_provider):
    run_host_dns(dns_provider, WEB_1)
    run_host_dns(dns_provider, WEB, _host_dns_limit="web-2")
    run_host_dns(dns_provider, WEB_1, prune=True)
    assert [record["value"] for record in dns_provider.list_records()] == ["192.0.2.1"]


@only_cloudflare
def test_explicit_inventory_id_prunes_across_controllers_and_spares_other_id(dns_provider):
    run_host_dns(dns_provider, WEB)
    run_host_dns(dns_provider, WEB, inventory_id="Production")
    run_host_dns(dns_provider, {"stage-1": "192.0.2.9"}, inventory_id="staging")
    run_host_dns(dns_provider, {"db": "192.0.2.7"}, prune=True, inventory_id="production", ansible_inventory_sources=[])
    assert {record["value"] for record in dns_provider.list_records()} == {"192.0.2.7", "192.0.2.9"}


@only_cloudflare
def test_public_record_stays_when_ansible_host_becomes_internal(dns_provider):
    run_host_dns(dns_provider, {"web-1": {"ansible_host": "192.0.2.1"}})
    assert not run_host_dns(dns_provider, {"web-1": {"ansible_host": "10.0.0.5"}})[1]


@only_cloudflare
def test_prune_tells_awx_inventories_apart(dns_provider):
    run_host_dns(dns_provider, WEB, awx_inventory_id=1)
    run_host_dns(dns_provider, {"stage-1": "192.0.2.9"}, awx_inventory_id=2)
    assert not run_host_dns(dns_provider, {"stage-1": "192.0.2.9"}, awx_inventory_id=2, prune=True)[1]


def test_record_passes_from_pruned_host_to_its_replacement(dns_provider):
    run_host_dns(dns_provider, WEB)
    hosts = WEB_1 | {"web-3": {"host_dns_name": "web-2", "host_dns_addresses": "192.0.2.2"}}
    run_host_dns(dns_provider, hosts, prune=True)
    assert [(record["value"], record["owner"][-5:]) for record in dns_provider.list_records("web-2")] == [
        ("192.0.2.2", "web-3")
    ]


@only_cloudflare
@pytest.mark.parametrize("host", ["web-2", "w" * 60 + "." + "x" * 30])
def test_format_1_mark_is_read_and_migrates_with_prune(dns_provider, host):
    for name, address in {"web-1": "192.0.2.1", host: "192.0.2.2", "unknown": "192.0.2.3"}.items():
        comment = f"cloudnet.failover: host_dns {name}"[:100]
        dns_provider.simulator.add_record(f"{name}.example.com", "A", address, comment=comment)
    hosts = WEB_1 | {host: "192.0.2.2"}
    assert [run_host_dns(dns_provider, hosts, prune=prune)[1] for prune in (False, True, True)] == [False, True, False]
    run_host_dns(dns_provider, WEB_1, prune=True)
    assert {record["value"] for record in dns_provider.list_records()} == {"192.0.2.1", "192.0.2.3"}


@only_cloudflare
def test_run_from_another_checkout_changes_no_mark(dns_provider):
    run_host_dns(dns_provider, WEB)
    assert not run_host_dns(dns_provider, WEB, prune=True, ansible_inventory_sources=["/srv/production.ini"])[1]
