"""What is particular to Cloud DNS, including the faults reported for other tools. tests/contract has the rest."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import httplib2
import pytest
from google.oauth2.credentials import Credentials
from google_auth_httplib2 import AuthorizedHttp
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

from ansible_collections.cloudnet.failover.plugins.module_utils._core import cache, deadline
from ansible_collections.cloudnet.failover.plugins.modules.gce_dns_record import MODULE as RECORD_MODULE
from ansible_collections.cloudnet.failover.plugins.plugin_utils._action.arguments import validate
from tests.simulator.cloud_dns import ALTERNATE_BEHAVIOR, CloudDns
from tests.simulator.gce.auth import ACCESS_TOKEN, SCOPE_ROOT
from tests.support.ansible import ROOT
from tests.support.module_contract import assert_module_contract
from tests.support.module_runner import FakeClock, get_error_message, run_module, run_module_ok

MODULE, INFO_MODULE = "gce_dns_record", "gce_dns_record_info"
ZONE, WWW = {"zone": "example.com"}, "www.example.com"
ADD = ZONE | {"name": "www", "value": "192.0.2.1"}
POLICY = {"wrr": {"items": [{"weight": 1.0, "rrdatas": ["192.0.2.9"]}]}}


@pytest.fixture(params=[{}, ALTERNATE_BEHAVIOR], ids=["default", "alternate"])
def dns(request):
    with CloudDns("example.com", **request.param) as simulator:
        yield simulator


def get_stored_values(dns, name, record_type):
    return dns.zones["example-com"].record_sets[f"{name}."][record_type]["rrdatas"]


def test_twenty_concurrent_writers_to_one_record_set_all_succeed(dns):
    dns.time, barrier = FakeClock(), threading.Barrier(20)
    connection = {"dns_api_url": dns.api_url, "project": dns.project, "access_token": ACCESS_TOKEN}
    tasks = [validate(RECORD_MODULE, MODULE, ADD | connection | {"value": f"192.0.2.{n}"})[0] for n in range(20)]

    def add_value(params):
        barrier.wait()
        return RECORD_MODULE.execute(params, deadline.Deadline(600), check_mode=False, diff=False)

    with (
        mock.patch.object(deadline, "time", dns.time),
        mock.patch.object(cache, "_cache", {}),
        ThreadPoolExecutor(20) as pool,
    ):
        results = list(pool.map(add_value, tasks))
    assert [(result.get("msg"), len(result["changes"])) for result in results] == [(None, 1)] * 20
    assert dns.get_values(WWW) == {f"192.0.2.{number}" for number in range(20)}


def test_change_after_concurrent_update_is_rejected_and_planned_again(dns):
    dns.add_record_set(WWW, "A", ["192.0.2.2"])
    dns.interceptors.append(
        lambda call: dns.is_write(call) and len(dns.writes) == 1 and dns.add_record_set(WWW, "A", ["192.0.2.3"])
    )
    run_module_ok(dns, MODULE, ADD)
    assert [write.status for write in dns.writes] == [412, 200]
    assert dns.get_values(WWW) == {"192.0.2.1", "192.0.2.3"}


def test_purge_never_writes_soa_or_apex_ns(dns):
    dns.add_record_set("sub.example.com", "NS", ["ns1.example.net."])
    assert_module_contract(dns, MODULE, ZONE | {"records": [{"name": "www", "value": "192.0.2.1"}], "purge": True})
    [write] = dns.writes
    assert [(item["name"], item["type"]) for item in write.body["deletions"]] == [("sub.example.com.", "NS")]


def test_txt_with_spaces_is_sent_as_one_quoted_string(dns):
    assert_module_contract(dns, MODULE, ZONE | {"type": "TXT", "value": "v=spf1 a -all"})
    assert get_stored_values(dns, "example.com", "TXT") == ['"v=spf1 a -all"']


def test_txt_comparison_ignores_quoting_but_not_case(dns):
    dns.add_record_set(WWW, "TXT", ["Token"])
    task = ADD | {"type": "TXT", "exclusive": True}
    assert not run_module_ok(dns, MODULE, task | {"value": "Token"})["changed"]
    assert assert_module_contract(dns, MODULE, task | {"value": "token"})["changed"]


def test_task_waits_until_change_is_done(dns):
    dns.change_seconds = 20
    assert "warnings" not in run_module_ok(dns, MODULE, ADD)
    assert 19 < dns.time.skipped < 23


@pytest.mark.parametrize("cause", ["permission", "outage", "timeout"])
def test_error_after_accepted_change_is_warning_with_change_id(dns, cause):
    dns.change_seconds = 100
    status = {"permission": 403, "outage": 503}.get(cause)
    dns.interceptors.append(lambda call: status and "/changes/" in call.path and dns.build_error(status, "No"))
    result = run_module_ok(dns, MODULE, ADD | {"wait_timeout": 30})
    assert (result["changed"], len(dns.writes)) == (True, 1)
    assert result["warnings"][0].startswith("Change 1 to zone example-com was accepted, but may be pending")


def test_deletion_and_retained_values_use_stored_notation_and_ttl(dns):
    dns.add_record_set(WWW, "MX", ["10 Mail.Example.NET."], ttl=0)
    dns.add_record_set(WWW, "TXT", ['"a;b" "c"'], ttl=77)
    records = [{"type": "MX", "value": "20 backup.example.net"}, {"type": "TXT", "value": "d", "ttl": 60}]
    assert_module_contract(dns, MODULE, ZONE | {"name": "www", "records": records})
    assert [item["ttl"] for item in dns.writes[0].body["deletions"]] == [0, 77]
    assert set(get_stored_values(dns, WWW, "MX")) == {"10 Mail.Example.NET.", "20 backup.example.net."}
    assert set(get_stored_values(dns, WWW, "TXT")) == {'"a;b" "c"', '"d"'}


@pytest.mark.parametrize(
    ("count", "text", "change_count"), [(1100, "x", 3), (250, "x" * 900, 3)], ids=["count", "bytes"]
)
def test_large_change_is_split_within_quotas_and_never_within_a_name(dns, count, text, change_count):
    values = [{"type": "TXT", "value": text}, {"value": "192.0.2.1"}]
    run_module_ok(
        dns, MODULE, ZONE | {"records": [{"name": f"n{n}", **value} for n in range(count) for value in values]}
    )
    assert [write.status for write in dns.writes] == [200] * change_count
    assert sum(len({item["name"] for item in write.body["additions"]}) for write in dns.writes) == count


def test_routing_policy_is_reported_and_never_changed(dns):
    dns.add_record_set(WWW, "A", routingPolicy=POLICY)
    before = dns.get_snapshot()
    assert f"{WWW} A (routing policy)" in run_module_ok(dns, INFO_MODULE, ZONE)["warnings"][0]
    for task in (ADD, ADD | {"exclusive": True}, ZONE | {"name": "www", "type": "A", "state": "absent"}):
        assert "(routing policy) cannot be changed by this module" in get_error_message(dns, MODULE, task)
    assert_module_contract(
        dns, MODULE, ZONE | {"records": [{"name": "www", "type": "TXT", "value": "a"}], "purge": True}
    )
    assert before < dns.get_snapshot()


def test_zones_of_one_name_require_visibility_or_managed_zone(dns):
    dns.add_zone("example.com", name="internal", visibility="private")
    dns.add_zone("example.com", name="forwarded", visibility="private", forwardingConfig={})
    message = get_error_message(dns, MODULE, ADD)
    assert "2 zones named example.com: example-com (public), internal (private); set visibility or" in message
    public_plan = run_module_ok(dns, MODULE, ADD | {"visibility": "public"}, check=True)["plan_id"]
    assert "not the expected" in get_error_message(
        dns, MODULE, ADD | {"visibility": "private", "expect_plan": public_plan}
    )
    assert_module_contract(dns, MODULE, ADD | {"visibility": "private"})
    assert dns.get_snapshot() == {("internal", WWW, "A", "192.0.2.1", 300)}
    dns.add_zone("example.com", name="second")
    assert get_error_message(dns, MODULE, ADD | {"visibility": "public"}).endswith("; set managed_zone.")


@pytest.mark.parametrize("managed_zone", [" Example-Com\n", "7000", "projects/demo-project/managedZones/example-com"])
def test_managed_zone_alone_selects_zone_without_listing_zones(dns, managed_zone):
    dns.denied_permissions.add("dns.managedZones.list")
    assert_module_contract(dns, MODULE, {"managed_zone": managed_zone, "name": "www", "value": "192.0.2.1"})
    assert dns.get_values(WWW) == {"192.0.2.1"}


def test_zone_and_managed_zone_need_no_permission_on_zones(dns):
    dns.denied_permissions |= {"dns.managedZones.list", "dns.managedZones.get"}
    assert assert_module_contract(dns, MODULE, ADD | {"managed_zone": "example-com"})["changed"]


def test_documented_permissions_are_sufficient(dns):
    row = re.search(
        r"^\| `gce_dns_record`.*?\|(.*)\|(.*)\|$", (ROOT / "docs/reference/credentials.md").read_text(), re.MULTILINE
    )
    to_read, to_write = (set(re.findall("`(.*?)`", cell)) for cell in row.groups())
    dns.add_record_set(WWW, "A", ["192.0.2.2"])
    dns.add_record_set("old.example.com", "A", ["192.0.2.2"])
    task = ZONE | {"records": [{"name": name, "value": "192.0.2.1"} for name in ("www", "new")], "purge": True}
    dns.granted_permissions = to_read
    run_module_ok(dns, MODULE, task | {"managed_zone": "example-com"}, check=True)
    dns.granted_permissions = to_read | to_write
    assert run_module_ok(dns, MODULE, task)["changed"]
    assert {call.status for call in dns.log} == {200}


def test_key_gets_token_with_dns_scope_and_compute_scope_is_rejected(dns):
    assert run_module_ok(dns, MODULE, ADD | {"service_account_contents": dns.create_key(), "access_token": ""})[
        "changed"
    ]
    dns.tokens[ACCESS_TOKEN] = {f"{SCOPE_ROOT}compute"}
    assert "insufficient authentication scopes); check" in get_error_message(dns, MODULE, ADD)


def test_exceeded_quota_fails_without_retry(dns):
    dns.quota["rrsetsPerManagedZone"] = 2
    result = run_module(dns, MODULE, ADD)
    assert (result["error"]["codes"], len(dns.writes)) == (["quotaExceeded"], 1)


def test_api_error_names_rejected_record_set(dns):
    zone = dns.zones["example-com"]
    dns.interceptors.append(lambda call: dns.is_write(call) and zone.fields.update(dnssecConfig={"state": "on"}))
    records = [{"name": "www", "value": "192.0.2.1"}, {"type": "ALIAS", "value": "lb.example.net"}]
    assert run_module(dns, MODULE, ZONE | {"records": records})["error"]["resource"] == "example.com ALIAS"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"type": "LOC", "value": "52 22 23 N 4 53 32 E 10m"}, "a type that Cloud DNS does not support"),
        ({"type": "TXT", "value": "x" * 1000}, "Cloud DNS allows 1,000"),
        ({"type": "TXT", "value": [f"{n}{'x' * 900}" for n in range(120)]}, "Cloud DNS allows 100,000"),
        ({"name": "@", "type": "NS", "value": "ns1.example.net"}, "is at the zone apex"),
        ({"name": "*", "type": "NS", "value": "ns1.example.net"}, "is a wildcard"),
        ({"type": "ALIAS", "value": "lb.example.net"}, "is below the zone apex"),
        ({"zone": "signed.example", "name": "@", "type": "ALIAS", "value": "lb.example.net"}, "zone with DNSSEC"),
        ({"type": "DNSKEY", "value": "256 3 13 AAAA"}, "DNSSEC state transfer"),
        ({"zone": "corp.example", "type": "NS", "value": "ns1.example.net"}, "cannot be in the private zone"),
        ({"visibility": "private"}, "has no private zone for example.com"),
        ({"managed_zone": "example-com", "visibility": "private"}, "is public, not private"),
        ({"managed_zone": "corp-example"}, "is the zone corp.example, not example.com"),
        ({"managed_zone": "example.com"}, "is not a managed zone's name"),
        ({"managed_zone": "../x"}, "is not a managed zone's name"),
        ({"managed_zone": "missing"}, "'missing' does not exist"),
    ],
)
def test_invalid_arguments_fail_before_any_write(dns, arguments, reason):
    dns.add_zone("corp.example", visibility="private")
    dns.add_zone("signed.example", dnssecConfig={"state": "on"})
    assert reason in get_error_message(dns, MODULE, ADD | arguments)


def test_info_with_managed_zone_of_another_name_fails(dns):
    dns.add_zone("sub.example.com")
    dns.add_record_set("a.sub.example.com", "A", ["192.0.2.1"])
    assert "is the zone sub.example.com" in get_error_message(
        dns, INFO_MODULE, ZONE | {"managed_zone": "sub-example-com"}
    )


def test_simulator_serves_google_api_python_client(dns):
    http = AuthorizedHttp(Credentials(ACCESS_TOKEN), httplib2.Http(proxy_info=None))
    api = build("dns", "v1", http=http, client_options={"api_endpoint": f"{dns.url}/"}, static_discovery=True)
    [zone] = api.managedZones().list(project=dns.project, dnsName="example.com.").execute()["managedZones"]
    location = {"project": dns.project, "managedZone": zone["id"]}
    record_set = {"name": f"{WWW}.", "type": "TXT", "ttl": "60", "rrdatas": ["v=spf1 -all"]}
    creation = api.changes().create(**location, body={"additions": [record_set]})
    assert api.changes().get(**location, changeId=creation.execute()["id"]).execute()["status"] == "done"
    with pytest.raises(HttpError, match=r"409.*already exists"):
        creation.execute()

    request = api.resourceRecordSets().list(**location, maxResults=2)
    [stored] = api.resourceRecordSets().list_next(request, request.execute()).execute()["rrsets"]
    assert stored["rrdatas"] == ['"v=spf1" "-all"']
    with pytest.raises(HttpError, match=r"412.*Precondition not met"):
        api.changes().create(**location, body={"deletions": [stored | {"ttl": 300}]}).execute()
    api.changes().create(**location, body={"deletions": [stored]}).execute()
    assert not dns.get_snapshot()
