"""The playbook dns_sync under real Ansible."""

import pytest

from tests.support.dns_providers import RECORD_MODULES, ZONE, DnsProvider

ZONE_FILE = "$TTL 2d\nwww A 192.0.2.1 ; the web server\nns.example.net. A 192.0.2.53\n@ NS ns.example.net.\n"
RECORDS = [{"name": "www", "value": "192.0.2.1"}]


@pytest.mark.parametrize("provider", RECORD_MODULES)
def test_previewed_plan_is_applied_and_purge_spares_role_records(clouds, ansible, run_role, provider):
    dns = DnsProvider(clouds, provider)
    dns.write_records(
        {"name": "old", "value": "192.0.2.9"}, {"name": "vip", "value": "192.0.2.50", "owner": "failover_ip"}
    )
    variables = {"zone": ZONE, "dns_provider": provider, "purge": "true", "file": ansible.write("zone", ZONE_FILE).name}
    preview = run_role("dns_sync", "--check", **variables)
    plan_id = preview.stats["dns_sync_expect_plan"]
    assert f"example.com: plan_id {plan_id}" in preview.output
    assert "Would change: create 1 record; delete 1 record." in preview.output
    assert "line 3: ns.example.net is outside zone example.com" in preview.output
    assert run_role("dns_sync", expect_plan=plan_id, **variables).stats["dns_sync_result"] == {"changes": 2}
    assert {record["value"] for record in dns.list_records()} == {"192.0.2.1", "192.0.2.50"}
    assert "No changes." in run_role("dns_sync", **variables).output


def test_awx_blanks_are_unset_and_zero_stays_zero(clouds, ansible):
    clouds.cloudflare.add_record("old.example.com", "A", "192.0.2.9")
    ansible.environment["ANSIBLE_INVENTORY"] = str(ansible.write("hosts.ini", "localhost"))
    blanks = dict.fromkeys(("file", "dns_provider", "comments", "purge", "purge_ignore", "max_deletes"), "")

    def run(fails=False, **answers):
        lines = [f"dns_sync_{name}: !unsafe '{value}'" for name, value in (blanks | {"zone": ZONE} | answers).items()]
        extra_file = ansible.write("extra.yml", "\n".join([*lines, f"dns_sync_records: {RECORDS}"]))
        return ansible.run_playbook("cloudnet.failover.dns_sync", "-e", f"@{extra_file}", fails=fails)

    assert "max_deletes is 0" in run(purge="true", max_deletes="0", fails=True).errors[0]
    run()
    assert {record["name"] for record in clouds.cloudflare.records()} == {"old.example.com", "www.example.com"}


def test_comments_can_be_turned_off_also_under_limit(clouds, ansible, run_role):
    file = ansible.write("zone", ZONE_FILE).name
    run_role("dns_sync", "--limit", "linode_web", zone=ZONE, file=file, records=None, comments="no")
    assert [record["comment"] for record in clouds.cloudflare.records()] == [None]


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"records": RECORDS, "prune": True}, "use dns_sync_purge,"),
        ({"records": RECORDS, "provider": "gce"}, "use dns_sync_dns_provider,"),
        ({"file": "missing.zone"}, "missing.zone is not a file"),
        ({"records": RECORDS, "expect_plan": None}, "expect_plan is null"),
        ({"file": None}, "either dns_sync_file or dns_sync_records"),
    ],
)
def test_invalid_variables_are_rejected_before_any_request(clouds, run_role, variables, expected):
    assert expected in run_role("dns_sync", zone=ZONE, fails=True, **variables).errors[0]
    assert not clouds.cloudflare.log
