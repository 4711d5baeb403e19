"""What is particular to Linode's DNS. tests/contract covers the behaviour that all providers share."""

import json

import pytest

from tests.simulator.linode import Linode
from tests.support.module_contract import assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok

MODULE = "linode_dns_record"
ZONE = "example.com"
WWW = {"zone": ZONE, "name": "www", "value": "192.0.2.1"}


@pytest.fixture
def dns(linode_variant):
    linode_variant.add_domain(ZONE)
    return linode_variant


def apply_task(linode, **options):
    result = assert_module_contract(linode, MODULE, {"zone": ZONE} | options)
    assert not result.get("failed"), result["msg"]
    return result


def list_values(linode):
    return sorted(item[:3] for item in linode.get_dns_snapshot())


def add_hosts(linode, count):
    for number in range(count):
        linode.add_record(ZONE, f"host-{number}", "A", "192.0.2.9")


@pytest.mark.parametrize(("ttl", "expected"), [(1, 30), (60, 120), (600, 3600), (10**7, 2419200)])
def test_rounded_ttl_warns_once_and_is_unchanged_on_rerun(dns, ttl, expected):
    [warning] = apply_task(dns, **WWW, ttl=ttl)["warnings"]
    assert f"from {ttl} to {expected}" in warning
    assert dns.writes[0].body["ttl_sec"] == expected
    assert "warnings" not in run_module_ok(dns, MODULE, WWW | {"ttl": ttl})


def test_ttl_zero_is_distinct_from_zone_default(dns):
    [record] = apply_task(dns, **WWW)["records"]
    assert (record["ttl"], record["served_ttl"]) == (0, 86400)
    changed = [apply_task(dns, **WWW, ttl=ttl)["changed"] for ttl in (0, "auto", 86400, 0)]
    assert changed == [False, False, True, True]


def test_ttl_that_server_alters_is_reported():
    with Linode(ttl_below_300_is_accepted=False) as linode:
        linode.add_domain(ZONE)
        result = run_module(linode, MODULE, WWW | {"ttl": 30})
        assert "stored the ttl 300 instead of 30" in result["msg"]
        assert result["changed"]
        assert len(linode.writes) == 1


@pytest.mark.parametrize(
    ("name", "service", "protocol"),
    [
        ("_sip._tcp", "sip", "tcp"),
        ("_xmpp-server._tcp", "xmpp-server", "tcp"),
        ("_sip._tls.eu.west", "sip", "tls.eu.west"),
    ],
)
def test_srv_fields_are_derived_from_name_and_matched_by_response(dns, name, service, protocol):
    for port in (5060, 5061):
        apply_task(dns, name=name, type="SRV", value=f"0 20 {port} sip.example.com.", exclusive=True)
    sent = [(call.method, call.body["service"], call.body["protocol"]) for call in dns.writes]
    assert sent == [("POST", service, protocol), ("PUT", service, protocol)]
    assert list_values(dns) == [(f"{name}.{ZONE}", "SRV", "0 20 5061 sip.example.com")]


@pytest.mark.parametrize("zone_count", [1, 60])
def test_domain_is_found_beyond_first_page(dns, zone_count):
    zones = [dns.add_domain(f"zone-{number}.example").name for number in range(600)][-zone_count:]
    run_module_ok(dns, MODULE, {"records": [{"name": f"www.{zone}", "value": "192.0.2.1"} for zone in zones]})
    assert list_values(dns) == sorted((f"www.{zone}", "A", "192.0.2.1") for zone in zones)
    assert sum(call.path == "/v4/domains" for call in dns.log) <= 2


@pytest.mark.parametrize("fault", ["applied-500", "applied-lost"])
def test_apex_txt_is_not_duplicated_after_lost_response(dns, fault):
    dns.interceptors.append(lambda call: call.method == "POST" and fault)
    for _ in range(2):
        run_module_ok(dns, MODULE, {"zone": ZONE, "name": "@", "type": "TXT", "value": "heritage=test"})
    assert [call.body["name"] for call in dns.writes] == [""]


def test_exclusive_removes_existing_duplicates(dns):
    for _ in range(40):
        dns.add_record(ZONE, "", "TXT", "heritage=test")
    assert not apply_task(dns, type="TXT", value="heritage=test")["changed"]
    apply_task(dns, type="TXT", value="heritage=test", exclusive=True)
    assert list_values(dns) == [(ZONE, "TXT", "heritage=test")]


def test_final_dot_zone_suffix_and_case_are_not_changes(dns):
    dns.add_record(ZONE, "App", "CNAME", "LB.example.net")
    assert not apply_task(dns, name="app.example.com.", type="CNAME", value="lb.example.net.")["changed"]
    apply_task(dns, name="mx.example.com", type="MX", value="10 MAIL.example.com.")


def test_new_target_replaces_record_in_place(dns):
    dns.add_record(ZONE, "www", "A", "192.0.2.9")
    apply_task(dns, **WWW, exclusive=True)
    assert [call.method for call in dns.writes] == ["PUT"]


def test_type_change_is_retried_before_other_names_are_written(dns):
    faults = [dns.build_error(503, "Unavailable")]
    dns.interceptors.append(lambda call: b"lb.example.net" in call.raw and faults and faults.pop())
    dns.add_record(ZONE, "www", "A", "192.0.2.1")
    records = [{"name": f"host-{number}", "value": "192.0.2.9"} for number in range(20)]
    apply_task(dns, records=[*records, {"name": "www", "type": "CNAME", "value": "lb.example.net"}], exclusive=True)
    assert [call.body["type"] for call in dns.writes if call.method == "POST"] == ["CNAME"] * 2 + ["A"] * 20


def test_long_txt_is_sent_raw_and_changed_boundaries_warn(dns):
    text = 'a\\b "c" é' + "x" * 400
    assert "warnings" not in apply_task(dns, name="long", type="TXT", value=text)
    [warning] = apply_task(dns, name="split", type="TXT", value='"one" "two"')["warnings"]
    assert "splits it every 255 bytes: split.example.com" in warning
    assert [call.body["target"] for call in dns.writes] == [text, "onetwo"]


def test_null_mx_replaces_other_values_and_back(dns):
    values = ["10 a.example.com", "20 b.example.com"]
    for value in (values, ["0 ."], values):
        apply_task(dns, type="MX", value=value, exclusive=True)
        assert [stored for _name, _type, stored in list_values(dns)] == value


@pytest.mark.parametrize(
    ("name", "record_type", "value", "text"),
    [
        ("@", "MX", "256 mail.example.com", "at most 255"),
        ("_sip._tcp", "SRV", "256 0 1 sip.example.com", "at most 255"),
        ("_sip._tcp", "SRV", "0 0 0 .", "give a full host name"),
        ("sip", "SRV", "1 1 1 sip.example.com", "_service._protocol"),
        ("@", "CAA", '128 issue "ca.example"', "only flags 0"),
        ("@", "CAA", '0 issuemail "ca.example"', "allows only issue"),
        ("@", "CAA", '0 issue "ca.example."', "ends in a dot"),
        ("@", "TXT", '"\\255"', "not UTF-8"),
        ("www", "CNAME", "localhost", "give a full host name"),
        ("www", "MX", "0 .", "only at the zone apex"),
        ("@", "MX", "10 .", "null MX with a priority"),
        ("@", "MX", ["0 .", "10 mail.example.com"], "null MX and other values"),
        ("*", "NS", "ns1.example.net", "wildcard"),
        ("@", "NS", "ns1.linode.com", "implicit"),
        (f"{'a' * 50}.{'b' * 50}", "A", "192.0.2.1", "more than 100 characters"),
        ("example.com.example.com.", "A", "192.0.2.1", "twice"),
    ],
)
def test_record_that_linode_cannot_store_is_rejected_before_any_write(linode, name, record_type, value, text):
    linode.add_domain(ZONE)
    assert text in get_error_message(linode, MODULE, {"zone": ZONE, "name": name, "type": record_type, "value": value})


def test_secondary_zone_is_rejected_and_disabled_zone_warns(linode):
    domain = linode.add_domain(ZONE, type="slave")
    assert "secondary (slave) zone" in get_error_message(linode, MODULE, WWW)
    domain.type, domain.status = "master", "disabled"
    assert "is disabled" in run_module_ok(linode, MODULE, WWW)["warnings"][0]


def test_record_limit_is_checked_before_any_write(linode):
    linode.add_domain(ZONE)
    add_hosts(linode, 11_999)
    assert "12,001 records" in get_error_message(linode, MODULE, WWW | {"value": ["192.0.2.1", "192.0.2.2"]})


def test_missing_scope_error_names_domains(dns):
    dns.read_only = True
    result = run_module(dns, MODULE, WWW)
    assert "write access to Domains" in result["msg"]
    assert result["error"]["resource"] == "www.example.com A"


def test_record_deleted_before_update_is_created(dns):
    def delete_record(call):
        if call.method == "PUT":
            dns.domains[ZONE].delete_record(record["id"])

    record = dns.add_record(ZONE, "www", "A", "192.0.2.9")
    dns.interceptors.append(delete_record)
    run_module_ok(dns, MODULE, WWW | {"exclusive": True})
    assert dns.resolve("www.example.com") == {"192.0.2.1"}


@pytest.mark.parametrize("name", ["WWW", ""])
@pytest.mark.parametrize("ignores_case", [True, False])
@pytest.mark.parametrize("matches_apex", [True, False])
def test_large_zone_is_filtered_only_if_filter_is_reliable(name, ignores_case, matches_apex):
    with Linode(name_filter_ignores_case=ignores_case, name_filter_matches_apex=matches_apex) as linode:
        linode.add_domain(ZONE)
        add_hosts(linode, 1600)
        linode.add_record(ZONE, name, "A", "192.0.2.1")
        assert not run_module_ok(linode, MODULE, WWW | {"name": name or "@"})["changed"]
        is_filtered = ignores_case and (bool(name) or matches_apex)
        assert sum(call.path.endswith("/records") for call in linode.log) == (2 if is_filtered else 5)
        assert "+or" in json.loads(linode.log[2].headers["X-Filter"])


def test_listing_is_repeated_if_pages_shift(linode):
    def delete_first_record(call):
        if call.path.endswith("/records") and "host-0" in (record["name"] for record in domain.records.values()):
            domain.delete_record(min(domain.records))

    domain = linode.add_domain(ZONE)
    add_hosts(linode, 500)
    linode.add_record(ZONE, "www", "A", "192.0.2.1")
    linode.observers.append(delete_first_record)
    assert not run_module_ok(linode, MODULE, WWW)["changed"]


def test_many_creations_stay_within_rate_limit(linode):
    linode.add_domain(ZONE)
    linode.rate_limits["other"] = 50
    records = [{"name": f"host-{number}", "value": "192.0.2.1"} for number in range(120)]
    run_module_ok(linode, MODULE, {"zone": ZONE, "records": records})
    assert len(list_values(linode)) == 120
    assert {call.status for call in linode.log} == {200}


def test_reverse_dns_accepts_name_in_linode_domain(dns):
    run_module_ok(dns, MODULE, {"zone": ZONE, "name": "web-3", "value": "192.0.2.30"})
    run_module_ok(dns, "linode_rdns", {"address": "192.0.2.30", "rdns": "web-3.example.com"})
    assert dns.rdns == {"192.0.2.30": "web-3.example.com"}
