"""Types, record sets and purge."""

import pytest

from tests.contract.provider import WWW

HEX = "ab" * 32
# For each type: a name, a value in an unusual notation, and the value as results show it.
SAMPLES = {
    "A": ("www", " 192.0.2.1/32 ", "192.0.2.1"),
    "AAAA": ("www", "2001:0DB8::0:1", "2001:db8::1"),
    "ALIAS": ("@", "LB.example.net.", "lb.example.net"),
    "CAA": ("@", '0 ISSUE "ca.example.net"', '0 issue "ca.example.net"'),
    "CERT": ("www", "PKIX 2 RSASHA256 YW Jj", "1 2 8 YWJj"),
    "CNAME": ("www", "LB.Example.net.", "lb.example.net"),
    "DS": ("sub", f"1 13 2 {HEX.upper()}", f"1 13 2 {HEX}"),
    "HTTPS": ("www", "10 example.com port=8443 alpn=h2,h3", '10 example.com. alpn="h2,h3" port="8443"'),
    "IPSECKEY": ("www", "10 3 2 GW.example.net YWJj", "10 3 2 gw.example.net. YWJj"),
    "LOC": ("www", "37 46 46.5 N 122 W 0.58m 100m", "37 46 46.5 N 122 0 0 W 0.58 100 10000 10"),
    "MX": ("@", "10 MAIL.EXAMPLE.COM.", "10 mail.example.com"),
    "NAPTR": ("www", '1 2 U E2U+sip "" _sip._udp.example.com', '1 2 "U" "E2U+sip" "" _sip._udp.example.com.'),
    "NS": ("sub", "ns.bücher.example.", "ns.xn--bcher-kva.example"),
    "OPENPGPKEY": ("www", "YWJj\nZGVm", "YWJjZGVm"),
    "PTR": ("www", "Host.example.com.", "host.example.com"),
    "SMIMEA": ("www", f"3 1 1 {HEX.upper()}", f"3 1 1 {HEX}"),
    "SPF": ("@", '"v=spf1 -all"', "v=spf1 -all"),
    "SRV": ("_sip._tcp.eu", "10 20 5060 SIP.example.com.", "10 20 5060 sip.example.com"),
    "SSHFP": ("www", f"4 2 {HEX.upper()}", f"4 2 {HEX}"),
    "SVCB": ("_dns.www", "0 alias.example.com", "0 alias.example.com."),
    "TLSA": ("_25._tcp", f"3 1 1 {HEX.upper()}", f"3 1 1 {HEX}"),
    "TXT": ("@", f'"say \\"hi\\"; {"x" * 400}"', f'say "hi"; {"x" * 400}'),
    "URI": ("www", "1 2 https://example.com/", '1 2 "https://example.com/"'),
}
# It needs a DNSSEC setting of the zone, so the providers' own tests cover it.
UNTESTED_TYPES = {"DNSKEY"}


def test_every_supported_type_is_created_listed_and_deleted(provider_variant):
    provider = provider_variant
    for record_type in sorted(provider.adapter.types - UNTESTED_TYPES):
        name, value, expected = SAMPLES[record_type]
        delegation = [{"name": name, "type": "NS", "value": "ns.example.net"}] if record_type == "DS" else []
        records = [{"name": name, "type": record_type.lower(), "value": value}, *delegation]
        result = provider.apply_task(records=records, ttl=300)
        listed = provider.read_records()
        assert listed == result["records"]
        assert [record["value"] for record in listed if record["type"] == record_type] == [expected]
        assert not provider.run_task(records=listed, purge=True, exclusive=True)["changed"]
        provider.apply_task(records=records, state="absent")
        assert not provider.list_stored_records()


def test_unsupported_types_are_all_named_before_any_request(provider):
    unsupported = sorted(SAMPLES.keys() - provider.adapter.types)
    records = [{"name": "x", "type": record_type, "value": SAMPLES[record_type][1]} for record_type in unsupported]
    message = provider.get_error_message(records=records)
    for index, record_type in enumerate(unsupported):
        assert f"records[{index}]: x.example.com {record_type} has a type that" in message
    assert not provider.count_record_listings()


def test_exclusive_replaces_addresses_with_cname_and_back(provider_variant):
    provider = provider_variant
    provider.add_record_set(WWW, "A", "192.0.2.1", ttl=3600)
    alias = {"name": "www", "type": "CNAME", "value": "lb.example.net"}
    assert "set exclusive to replace" in provider.get_error_message(**alias)
    provider.apply_task(**alias, exclusive=True)
    assert provider.list_stored_records() == [(WWW, "CNAME", "lb.example.net", 3600)]
    provider.apply_task(name="www", value="192.0.2.1", exclusive=True)
    assert provider.list_stored_records() == [(WWW, "A", "192.0.2.1", 3600)]


@pytest.mark.parametrize(("name", "expected"), [("www", "share the name with its TXT"), ("@", "zone apex")])
def test_exclusive_cname_never_deletes_other_types(provider, name, expected):
    provider.add_record_set(WWW, "TXT", "retained")
    task = {"name": name, "type": "CNAME", "value": "lb.example.net", "exclusive": True}
    if provider.adapter.has_cname_flattening:
        provider.apply_task(**task)
    else:
        assert expected in provider.get_error_message(**task)
    assert "retained" in provider.list_stored_values(WWW)


def test_ttl_of_one_value_applies_to_record_set_only_where_provider_requires_it(provider):
    provider.add_record_set(WWW, "A", "192.0.2.1", ttl=3600)
    provider.apply_task(name="www", value="192.0.2.2", ttl=300)
    is_shared = provider.adapter.has_ttl_per_record_set
    assert [record[3] for record in provider.list_stored_records()] == [300 if is_shared else 3600, 300]
    records = [{"value": "192.0.2.1"}, {"value": "192.0.2.2", "ttl": 300}, {"value": "192.0.2.3", "ttl": 3600}]
    if is_shared:
        assert provider.get_error_message(name="www", records=records).startswith("records[1] and records[2]: ")


def test_purge_respects_max_deletes_and_purge_ignore(provider):
    for name in ("a", "b", "_acme-challenge.www"):
        provider.add_record_set(f"{name}.example.com", "TXT", "x")
    provider.add_record_set("a.example.org", "TXT", "x")
    task = {"records": [{"name": "www", "value": "192.0.2.1"}], "purge": True, "purge_ignore": "_acme*"}
    assert "would delete 2 records" in provider.get_error_message(**task, max_deletes=1)
    provider.apply_task(**task, max_deletes=2)
    assert [record[0] for record in provider.list_stored_records()] == [f"_acme-challenge.{WWW}", "a.example.org", WWW]


def test_full_names_without_zone_are_written_to_their_zones(provider):
    result = provider.apply_task(zone=None, value="192.0.2.1", name="a.b.example.org")
    assert [record["zone"] for record in result["records"]] == ["example.org"]
    assert len(provider.read_records(zone=None, name=[WWW, "a.b.example.org"])) == 1
    assert "www.example.net" in provider.get_error_message(zone=None, name="www.example.net", value="192.0.2.1")


def test_outdated_expect_plan_prevents_all_writes(provider):
    task = {"name": "www", "value": "192.0.2.2", "exclusive": True}
    plan_id = provider.apply_task(**task)["plan_id"]
    assert "not the expected" in provider.get_error_message(**task | {"value": "192.0.2.3"}, expect_plan=plan_id)
