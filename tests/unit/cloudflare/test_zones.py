"""Finding zones, credentials, and cf_record_info."""

import json
import threading
from unittest import mock

import pytest
from requests.adapters import HTTPAdapter

from ansible_collections.cloudnet.failover.plugins.module_utils._core import cache
from tests.simulator.cloudflare import API_KEY, EMAIL, TOKEN
from tests.simulator.server import Response
from tests.support.module_runner import get_error_message, run_module, run_module_ok
from tests.unit.cloudflare.tasks import ZONE, apply_task, get_task_error, read_records

WWW = {"name": "www", "value": "192.0.2.1"}
NO_TOKEN = {"CLOUDFLARE_API_TOKEN": ""}


@pytest.mark.parametrize("other_zone_count", [0, 60], ids=["lookup", "listing"])
def test_full_name_selects_closest_zone(start_simulator, other_zone_count):
    cloudflare = start_simulator(
        "example.com", "eu.example.com", "example.org", *(f"z{n}.example" for n in range(other_zone_count))
    )
    names = [
        "a.example.com",
        "a.eu.example.com",
        "example.org",
        *(f"z{n}.example" for n in range(0, other_zone_count, 6)),
    ]
    result = apply_task(cloudflare, zone=None, records=[WWW | {"name": name} for name in names])
    zones = {item["name"]: item["zone"] for item in result["records"]}
    assert zones == {name: name.removeprefix("a.") for name in names}
    assert all(cloudflare.resolve(name) == {"192.0.2.1"} for name in names)


@pytest.mark.parametrize("found_by", ["unicode", "punycode"])
@pytest.mark.parametrize("zone", ["Straße.example.", "xn--strae-oqa.example"])
def test_internationalized_zone_is_found_by_unicode_or_punycode(start_simulator, found_by, zone):
    cloudflare = start_simulator("straße.example", idn_lookup=(found_by,))
    apply_task(cloudflare, zone=zone, **WWW)
    assert cloudflare.resolve("www.xn--strae-oqa.example") == {"192.0.2.1"}


@pytest.fixture
def run_directory(cloudflare, tmp_path, monkeypatch):
    """An earlier task of the same Ansible run has set www."""
    monkeypatch.setattr(cache, "run_directory", tmp_path)
    run_module_ok(cloudflare, "cf_record", ZONE | WWW)
    return tmp_path


def require_request_pairs(cloudflare):
    """Fail every request that is not concurrent with another one."""
    both_arrived, handle_call = threading.Barrier(2, timeout=20), cloudflare.handle_call

    def handle_call_in_pair(request):
        both_arrived.wait()
        return handle_call(request)

    cloudflare.handle_call = handle_call_in_pair


def test_zones_are_found_read_and_written_concurrently(start_simulator):
    cloudflare = start_simulator("example.com", "example.org")
    require_request_pairs(cloudflare)
    run_module_ok(cloudflare, "cf_record", {"records": [WWW | ZONE, WWW | {"zone": "example.org"}]})
    assert len(cloudflare.log) == 8


def test_later_task_reads_records_concurrently_with_zone_lookup(cloudflare, run_directory):
    require_request_pairs(cloudflare)
    assert not run_module_ok(cloudflare, "cf_record", ZONE | WWW)["changed"]
    (cache_file,) = run_directory.iterdir()
    assert TOKEN not in cache_file.name + cache_file.read_text()


@pytest.mark.parametrize("old_zone_exists", [True, False])
def test_cached_zone_that_was_replaced_is_not_used(cloudflare, run_directory, old_zone_exists):
    (old,) = cloudflare.zones.values()
    old.status = "deleted"
    if not old_zone_exists:
        cloudflare.zones.clear()
    new = cloudflare.add_zone("example.com")
    assert run_module_ok(cloudflare, "cf_record", ZONE | WWW)["changed"]
    assert len(new.records) == 1


def test_account_id_selects_among_zones_of_one_name(cloudflare):
    cloudflare.add_zone("example.com", status="deleted")
    other = cloudflare.add_zone("example.com", account_id="b" * 32, status="pending")
    assert "access to 2 zones named example.com" in get_task_error(cloudflare, **WWW)
    apply_task(cloudflare, **WWW, account_id="B" * 32)
    assert list(other.records.values()) == cloudflare.records() != []


@pytest.mark.parametrize("zone_listing", ["nothing", "403"])
def test_zone_id_works_with_token_that_cannot_list_zones(start_simulator, zone_listing):
    cloudflare = start_simulator("example.com", zone_listing=zone_listing)
    assert "zone_id" in get_task_error(cloudflare, **WWW)
    task = WWW | {"zone_id": next(iter(cloudflare.zones))}
    assert apply_task(cloudflare, **task)["changed"]
    cloudflare.log.clear()
    run_module_ok(cloudflare, "cf_record", ZONE | task)
    assert len(cloudflare.log) == 1


def test_zone_id_uses_batch_size_of_plan(cloudflare):
    records = [WWW | {"name": f"h{number}"} for number in range(201)]
    run_module_ok(cloudflare, "cf_record", ZONE | {"zone_id": next(iter(cloudflare.zones)), "records": records})
    assert len(cloudflare.writes) == 1


@pytest.mark.parametrize("zone_listing", ["zones", "403"])
@pytest.mark.parametrize("options", [WWW, {"records": [WWW], "purge": True}, WWW | {"state": "absent"}])
def test_zone_id_of_other_zone_is_rejected(start_simulator, zone_listing, options):
    cloudflare = start_simulator("example.org", zone_listing=zone_listing)
    cloudflare.add_record("example.org", "A", "192.0.2.1")
    wrong = {"zone_id": next(iter(cloudflare.zones))}
    assert "example.org, not example.com" in get_task_error(cloudflare, **options, **wrong)
    assert "example.org, not example.com" in get_error_message(
        cloudflare, "cf_record_info", ZONE | wrong | {"name": "www"}
    )


def test_undetectable_wrong_zone_id_is_reported_after_write(start_simulator):
    cloudflare = start_simulator("example.org", zone_listing="403")
    result = run_module(cloudflare, "cf_record", ZONE | WWW | {"zone_id": next(iter(cloudflare.zones))})
    assert "www.example.com.example.org; remove it" in result["msg"]
    assert result["changed"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"zone": "example.net"}, "access to no zone for example.net"),
        ({"zone": None}, "www is not a full name"),
        ({"zone": None, "name": "@"}, "needs a zone"),
        ({"zone": ""}, "zone"),
        ({"zone": "example.com/../x"}, "is not a DNS name"),
        ({"zone_id": "../accounts"}, "32 hexadecimal digits"),
        ({"zone_id": "f" * 32}, "a correct zone_id"),
        ({"zone_id": "f" * 32, "zone": None}, "add zone"),
        ({"account_id": "a&b=c"}, "32 hexadecimal digits"),
        ({"api_token": "wrong-token-0123456789"}, "Invalid access token (code 9109); check that the credential"),
        ({"api_token": "two\nlines-0123456789"}, "copy it again"),
        ({"timeout": 0}, "timeout"),
    ],
)
def test_invalid_zone_or_credential_is_reported(cloudflare, options, expected):
    assert expected in get_task_error(cloudflare, **WWW | options)


@pytest.mark.parametrize(
    "environment",
    [
        NO_TOKEN | {"CLOUDFLARE_TOKEN": f"{TOKEN}\r\n"},
        NO_TOKEN | {"CLOUDFLARE_EMAIL": EMAIL, "CLOUDFLARE_API_KEY": API_KEY},
        {"CLOUDFLARE_EMAIL": EMAIL},
    ],
)
def test_credentials_default_to_environment(cloudflare, environment):
    assert run_module_ok(cloudflare, "cf_record", ZONE | WWW, environment=environment)["changed"]


def test_missing_credential_error_names_variable(cloudflare):
    assert "CLOUDFLARE_API_TOKEN" in get_error_message(cloudflare, "cf_record", ZONE | WWW, environment=NO_TOKEN)


@pytest.mark.parametrize("credential", [{"api_token": TOKEN}, {"account_email": EMAIL, "account_api_token": API_KEY}])
def test_secret_in_api_error_is_masked(cloudflare, credential):
    secret = list(credential.values())[-1]
    cloudflare.faults[2] = cloudflare.build_error(400, f"bad {secret}")
    result = run_module(cloudflare, "cf_record", ZONE | WWW | credential, environment=NO_TOKEN)
    assert "bad ********" in result["msg"]
    assert secret not in json.dumps(result)


def test_timeout_applies_to_each_response(cloudflare):
    with mock.patch.object(HTTPAdapter, "send", autospec=True, side_effect=HTTPAdapter.send) as send:
        run_module_ok(cloudflare, "cf_record", ZONE | WWW | {"timeout": 7})
    assert {sent.kwargs["timeout"][1] for sent in send.call_args_list} == {7}


def test_json_from_other_service_suggests_checking_api_url(cloudflare):
    cloudflare.interceptors.append(lambda _request: Response(200, {"hello": "world"}))
    assert "check api_url" in get_task_error(cloudflare, **WWW)


def test_info_selects_by_names_and_types(cloudflare_variant):
    cloudflare_variant.add_zone("example.org")
    for name in ("a.example.com", "b.example.com", "a.example.org"):
        cloudflare_variant.add_record(name, "A", "192.0.2.1")
        cloudflare_variant.add_record(name, "TXT", '"x"')

    def list_selected(**options):
        return [f"{item['name']} {item['type']}" for item in read_records(cloudflare_variant, **options)]

    assert list_selected(name="A") == ["a.example.com A", "a.example.com TXT"]
    assert list_selected(name="a, b", type="txt,MX") == ["a.example.com TXT", "b.example.com TXT"]
    assert list_selected(zone=None, name=["a.example.org", "b.example.com."], type="A") == [
        "b.example.com A",
        "a.example.org A",
    ]
    assert list_selected(name="c") == list_selected(name=[]) == []
    assert "give a zone" in get_error_message(cloudflare_variant, "cf_record_info", {})


@pytest.mark.parametrize("name", [None, "", "a/b", "a?b", "a#b", "..", "a&type=A"])
def test_info_rejects_invalid_names(cloudflare, name):
    assert "name" in get_error_message(cloudflare, "cf_record_info", ZONE | {"name": name})
    assert not cloudflare.log


def test_info_output_with_managed_records_is_unchanged_as_input(cloudflare_variant):
    cloudflare_variant.add_record("example.com", "MX", "route1.mx.cloudflare.net", priority=5, managed_by="email")
    cloudflare_variant.add_record(
        "*.example.com", "A", "192.0.2.1", proxied=True, settings={"ipv4_only": True}, tags=["B:c", "a"]
    )
    cloudflare_variant.add_record("x.example.com", "NS", "NS.example.net", comment=" padded ")
    cloudflare_variant.add_record("a.*.example.com", "TXT", " padded ")
    assert not apply_task(cloudflare_variant, records=read_records(cloudflare_variant), purge=True, exclusive=True)[
        "changed"
    ]
