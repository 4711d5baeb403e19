"""Records from a zone file, and from another provider's info module."""

import pytest

from tests.contract.adapter import load_adapters
from tests.contract.provider import WWW

ADAPTERS = load_adapters()
HEX = "ab" * 32


@pytest.mark.parametrize("ttl", [0, 1, 45, 172800, 2**31 - 1])
def test_zone_file_ttl_is_adapted_with_one_warning_and_no_change_on_rerun(provider, ttl):
    records = [{"name": name, "value": "192.0.2.1", "ttl": ttl, "line": line} for line, name in enumerate("ab", 4)]
    result = provider.apply_task(records=records)
    (served_ttl,) = {record["served_ttl"] for record in provider.read_records()}
    expected = {
        "cloudflare": {0: 30, 1: 300, 172800: 86400, 2**31 - 1: 86400},
        "gce": {1: 300},
        "linode": {0: 30, 1: 300, 45: 120, 2**31 - 1: 2419200},
    }
    assert served_ttl == expected[result["records"][0]["provider"]].get(ttl, ttl)
    if ttl not in (1, served_ttl):
        (warning,) = result["warnings"]
        assert f"b.example.com A from {ttl} to {served_ttl} (line 5)" in warning
    else:
        assert "warnings" not in result
    assert "warnings" not in provider.run_task(records=records)


def test_zone_file_with_different_ttls_in_record_set_is_applied(provider):
    records = [{"value": f"192.0.2.{line}", "ttl": ttl, "line": line} for line, ttl in enumerate((3600, 300), 1)]
    provider.apply_task(name="www", records=records)
    expected = [300, 300] if provider.adapter.has_ttl_per_record_set else [3600, 300]
    assert [record[3] for record in provider.list_stored_records()] == expected


def test_zone_file_record_with_long_comment_is_applied(provider):
    provider.apply_task(records=[{"name": "www", "value": "192.0.2.1", "comment": "x" * 5000, "line": 1}])
    assert provider.list_stored_values(WWW) == ["192.0.2.1"]


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ({"name": "x", "value": "192.0.2"}, "line 12 ('x'): "),
        ({"name": "a", "value": "192.0.2.1", "state": "absent"}, "line 3 and line 12: "),
        ({"name": "www", "type": "CNAME", "value": "lb.example.net"}, "line 12: www.example.com CNAME cannot share"),
        ({"name": "x", "type": "CNAME", "value": "x.example.com"}, "line 12: x.example.com CNAME would point at"),
        ({"name": "x", "type": "TXT", "value": "x" * 70_000}, "line 12"),
    ],
)
def test_error_about_zone_file_record_names_line(provider, item, expected):
    provider.add_record_set(WWW, "A", "192.0.2.1")
    records = [{"name": "a", "value": "192.0.2.1", "line": 3}, item | {"line": 12}]
    assert provider.get_error_message(records=records).startswith(expected)


@pytest.mark.parametrize("target_name", ADAPTERS)
def test_info_output_moves_zone_to_any_provider(start_provider, provider, target_name):
    target = start_provider(ADAPTERS[target_name])
    records = [
        {"name": "@", "type": "MX", "value": ["10 mail.example.com", "20 mx.example.net"], "ttl": 3600},
        {"name": "@", "type": "TXT", "value": ["v=spf1 mx -all", "x" * 300]},
        {"name": "@", "type": "CAA", "value": '0 issue "ca.example.net"'},
        {"name": "*", "type": "CNAME", "value": WWW, "ttl": 86400},
        {"name": "_sip._tcp", "type": "SRV", "value": "10 20 5060 sip.example.com"},
        {"name": "www", "value": ["192.0.2.1", "2001:db8::1"], "owner": "failover_ip", "switched": True, "ttl": 300},
    ]
    provider.run_task(records=records)
    exported = provider.read_records()
    target.apply_task(records=exported, purge=True)
    fields = ("name", "type", "value", "served_ttl", "owner", "switched")
    assert len(exported) == 9
    assert [[record[field] for field in fields] for record in target.read_records()] == [
        [record[field] for field in fields] for record in exported
    ]


@pytest.mark.parametrize("target_name", sorted(ADAPTERS.keys() - {"cloudflare"}))
def test_move_from_cloudflare_names_what_target_cannot_store(start_provider, target_name):
    source, target = start_provider(ADAPTERS["cloudflare"]), start_provider(ADAPTERS[target_name])
    records = [
        {"name": "www", "value": "192.0.2.1", "proxied": True, "tags": ["team:web"]},
        {"name": "ftp", "value": "192.0.2.2", "comment": "Legacy"},
        {"name": "a", "type": "LOC", "value": "52 N 4 E 1m"},
        {"name": "b", "type": "SMIMEA", "value": f"3 1 1 {HEX}"},
    ]
    source.run_task(records=records)
    message = target.get_error_message(records=source.read_records())
    assert "a.example.com LOC has a type" in message
    assert "b.example.com SMIMEA has a type" in message
    (warning,) = target.apply_task(records=source.read_records(type="A"))["warnings"]
    assert warning.endswith(f"comment of ftp.example.com; proxied of {WWW}; tags of {WWW}.")
    assert "'proxied' is not an option" in target.get_error_message(records=records[:1])
