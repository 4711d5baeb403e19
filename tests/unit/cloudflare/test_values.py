"""Every type, in every notation."""

import pytest

from tests.unit.cloudflare.tasks import apply_task, get_batch_body, get_task_error, read_records

HEX = "ab" * 32
ASSOCIATION = {"usage": 3, "selector": 1, "matching_type": 1, "certificate": HEX}
BINDING = {"priority": 10, "target": "example.com.", "value": 'alpn="h2,h3" no-default-alpn port="8443"'}
LATITUDE = {"lat_degrees": 37, "lat_minutes": 46, "lat_seconds": 46.5, "lat_direction": "N"}
LONGITUDE = {"long_degrees": 122, "long_minutes": 0, "long_seconds": 0, "long_direction": "W"}
EXTENT = {"altitude": 0.58, "size": 100, "precision_horz": 10000, "precision_vert": 10}
RULE = {"flags": "U", "service": "E2U+sip", "regex": r"!^(.*)$!sip:\1@example.com!", "replacement": "."}
# Zone-file text, and exactly the fields that write it.
SAMPLES = {
    "A": (" 192.0.2.1/32 ", {"content": "192.0.2.1"}),
    "AAAA": ("2001:0DB8::0:1", {"content": "2001:db8::1"}),
    "CAA": ('0 ISSUE "ca.example.net; a=b"', {"data": {"flags": 0, "tag": "issue", "value": "ca.example.net; a=b"}}),
    "CERT": ("PKIX 2 RSASHA256 YW Jj", {"data": {"type": 1, "key_tag": 2, "algorithm": 8, "certificate": "YWJj"}}),
    "CNAME": ("LB.Example.net.", {"content": "lb.example.net"}),
    "DNSKEY": ("257 3 13 YWJj", {"data": {"flags": 257, "protocol": 3, "algorithm": 13, "public_key": "YWJj"}}),
    "DS": (f"1 13 2 {HEX}", {"data": {"key_tag": 1, "algorithm": 13, "digest_type": 2, "digest": HEX}}),
    "HTTPS": ("10 example.com port=8443 alpn=h2,h3 no-default-alpn", {"data": BINDING}),
    "LOC": ("37 46 46.5 N 122 W 0.58m 100m", {"data": LATITUDE | LONGITUDE | EXTENT}),
    "MX": ("10 MAIL.EXAMPLE.COM", {"content": "mail.example.com", "priority": 10}),
    "NAPTR": (r'1 2 "U" "E2U+sip" "!^(.*)$!sip:\\1@example.com!" .', {"data": {"order": 1, "preference": 2} | RULE}),
    "NS": ("ns.bücher.example.", {"content": "ns.xn--bcher-kva.example"}),
    "OPENPGPKEY": ("YWJj\nZGVm", {"content": "YWJjZGVm"}),
    "PTR": ("Host.example.com.", {"content": "host.example.com"}),
    "SMIMEA": (f"3 1 1 {HEX.upper()}", {"data": ASSOCIATION}),
    "SRV": (
        "10 20 5060 sip.example.com",
        {"data": {"priority": 10, "weight": 20, "port": 5060, "target": "sip.example.com"}},
    ),
    "SSHFP": (f"4 2 {HEX}", {"data": {"algorithm": 4, "type": 2, "fingerprint": HEX}}),
    "SVCB": ("10 example.com alpn=h2", {"data": BINDING | {"value": 'alpn="h2"'}}),
    "TLSA": (f"3 1 1 {HEX}", {"data": ASSOCIATION}),
    "TXT": ("v=spf1 -all", {"content": '"v=spf1 -all"'}),
    "URI": ('1 2 "https://example.com/"', {"priority": 1, "data": {"weight": 2, "target": "https://example.com/"}}),
}
SIP = SAMPLES["SRV"][1]["data"]


@pytest.mark.parametrize("record_type", SAMPLES)
def test_each_type_is_written_with_its_api_fields(cloudflare_variant, record_type):
    text, fields = SAMPLES[record_type]
    if record_type == "DS":
        cloudflare_variant.add_record("_25._tcp.example.com", "NS", "ns.example.net")
    before, record = cloudflare_variant.get_snapshot(), {"name": "_25._tcp", "type": record_type.lower()}

    result = apply_task(cloudflare_variant, **record, value=text)
    assert get_batch_body(cloudflare_variant) == {
        "posts": [{"name": "_25._tcp.example.com", "type": record_type, "ttl": 1, **fields}]
    }
    assert result["records"] == read_records(cloudflare_variant, type=record_type)
    assert not apply_task(cloudflare_variant, records=read_records(cloudflare_variant))["changed"]
    if "data" in fields:
        assert not apply_task(cloudflare_variant, **record, **fields)["changed"]
    assert apply_task(cloudflare_variant, **record, value=text, ttl=300)["changed"]

    apply_task(cloudflare_variant, **record, value=text, state="absent")
    assert cloudflare_variant.get_snapshot() == before


@pytest.mark.parametrize(
    ("name", "retired"),
    [
        ({"name": "_sip._tcp"}, {"service": "", "proto": "", "name": None}),
        ({"name": "_sip._tcp"}, {"service": "_sip", "proto": "tcp", "name": "example.com"}),
        ({"name": "@"}, {"service": "sip", "proto": "_TCP"}),
        ({}, {"service": "sip", "proto": "tcp", "name": "example.com"}),
    ],
)
def test_retired_srv_fields_only_complete_name(cloudflare, name, retired):
    apply_task(cloudflare, **name, type="SRV", data=SIP | retired)
    assert get_batch_body(cloudflare)["posts"] == [
        {"name": "_sip._tcp.example.com", "type": "SRV", "ttl": 1, "data": SIP}
    ]


def test_priority_completes_value_or_data(cloudflare):
    record = {"name": "_sip._tcp", "type": "SRV", "priority": "10"}
    apply_task(cloudflare, **record, value="20 5060 sip.example.com")
    assert get_batch_body(cloudflare)["posts"][0]["data"] == SIP
    assert not apply_task(cloudflare, **record, data={"weight": "20", "port": 5060, "target": "SIP.example.com."})[
        "changed"
    ]


def test_location_data_defaults_to_zero(cloudflare):
    apply_task(cloudflare, type="LOC", data=LATITUDE | {"long_degrees": 122, "long_direction": "w", "altitude": -2})
    assert cloudflare.contents("example.com") == {"37 46 46.500 N 122 0 0.000 W -2.00 0.00 0.00 0.00"}


@pytest.mark.parametrize(
    ("value", "expected_content"),
    [
        ("x" * 400, f'"{"x" * 255}" "{"x" * 145}"'),
        (f'"{"x" * 400}"', f'"{"x" * 255}" "{"x" * 145}"'),
        ("v=DMARC1; rua=mailto:a@example.com,mailto:b@example.com", None),
        ('say "hi" \\o/', r'"say \"hi\" \\o/"'),
        ('"a=1" "b=2"', '"a=1" "b=2"'),
        ('( "v=DKIM1; "\r\n  "p=abc" )\n', '"v=DKIM1; " "p=abc"'),
        ('" padded "', '" padded "'),
        ("x" * 254 + "é", f'"{"x" * 254}\\195" "\\169"'),
        ("grüß", r'"gr\195\188\195\159"'),
        (12345, None),
    ],
)
def test_txt_is_one_record_sent_quoted_and_split(cloudflare_variant, value, expected_content):
    apply_task(cloudflare_variant, type="TXT", value=value)
    assert [post["content"] for post in get_batch_body(cloudflare_variant)["posts"]] == [
        expected_content or f'"{value}"'
    ]

    exported = read_records(cloudflare_variant)
    apply_task(cloudflare_variant, name="@", type="TXT", state="absent")
    apply_task(cloudflare_variant, records=exported)
    assert cloudflare_variant.writes[-1].body == cloudflare_variant.writes[0].body


@pytest.mark.parametrize("stored", ["v=spf1 -all", '"v=spf1 -all"', '"v=spf1 " "-all"'])
@pytest.mark.parametrize("given", ["v=spf1 -all\n", '"v=spf1 -all"'])
def test_txt_with_different_quoting_is_unchanged(cloudflare, stored, given):
    cloudflare.add_record("example.com", "TXT", stored)
    assert not apply_task(cloudflare, type="TXT", value=given)["changed"]


def test_absent_removes_quoted_and_unquoted_txt(cloudflare):
    cloudflare.add_record("example.com", "TXT", "duplicate")
    cloudflare.add_record("example.com", "TXT", '"duplicate"')
    apply_task(cloudflare, name="@", type="TXT", value="duplicate", state="absent")
    assert not cloudflare.records()


def test_malformed_stored_record_is_listed_and_replaced(cloudflare):
    cloudflare.add_record("example.com", "SSHFP", data={"algorithm": 1, "type": 1, "fingerprint": "xyz"})
    assert read_records(cloudflare)[0]["value"] == "1 1 XYZ"
    apply_task(cloudflare, type="SSHFP", value=f"4 2 {HEX}", exclusive=True)
    assert cloudflare.contents("example.com") == {f"4 2 {HEX.upper()}"}


def test_addresses_of_both_families_need_no_type(cloudflare):
    apply_task(cloudflare, name="www", value="192.0.2.1, 2001:db8::1\r\n192.0.2.2")
    assert cloudflare.resolve("www.example.com") == {"192.0.2.1", "192.0.2.2", "2001:db8::1"}


def test_json_text_is_list_except_for_txt(cloudflare):
    apply_task(cloudflare, type="MX", value='["1 a.example.net", "2 b.example.net"]')
    apply_task(cloudflare, type="TXT", value="[1, 2]")
    assert cloudflare.contents("example.com") == {"a.example.net", "b.example.net", '"[1, 2]"'}


def test_null_mx_is_stored(cloudflare_variant):
    apply_task(cloudflare_variant, type="MX", value="0 .")
    assert read_records(cloudflare_variant)[0]["value"] == "0 ."


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"value": "192.0.2"}, "'192.0.2' is not an IP address"),
        ({"value": "lb.example.net"}, "give the record's type"),
        ({"type": "A", "value": "2001:db8::1"}, "use type AAAA"),
        ({"type": "A", "value": ","}, "is not an IP address"),
        ({"type": "SPF", "value": "x"}, "SPF has a type that Cloudflare does not support"),
        ({"type": "A"}, "value is missing"),
        ({"type": "TXT", "value": " "}, "value is empty"),
        ({"type": "TXT", "value": '""'}, "is empty"),
        ({"type": "TXT", "value": 1.10}, "write it in quotes"),
        ({"type": "TXT", "value": '"a"b"'}, "unbalanced quotes"),
        ({"type": "TXT", "value": '"a" ; "b"'}, "unbalanced quotes"),
        ({"type": "TXT", "value": "a\nb"}, "line break"),
        ({"type": "TXT", "value": "a\rb"}, "line break"),
        ({"type": "TXT", "value": '"a"\nb'}, "line break"),
        ({"type": "TXT", "value": "caf\udce9"}, "not UTF-8"),
        ({"value": "192.0.2.1", "comment": "caf\udce9"}, "not UTF-8"),
        ({"type": "TXT", "value": "x" * 4090}, "4,096 bytes"),
        ({"type": "SVCB", "value": "x" * 10**6}, "65,535 bytes"),
        ({"type": "MX", "value": "10 @"}, "is not a DNS name"),
        ({"type": "MX", "value": "10 a.example.com\n20 b.example.com"}, "write it like 10 mail.example.com"),
        ({"type": "MX", "value": "10 a.example.com", "priority": 20}, "give it only once"),
        ({"type": "CAA", "value": "0 issue ca.example.net;a=b"}, "semicolon"),
        ({"type": "CNAME", "value": "https://example.net/"}, "is not a DNS name"),
        ({"type": "SVCB", "data": BINDING | {"weight": 1}}, "data.weight is not a field of SVCB"),
        ({"type": "A", "data": {"target": "x"}}, "give value instead"),
        ({"type": "A", "data": {}}, "give value instead"),
        ({"type": "SRV", "data": {"target": "x"}}, "data lacks priority, weight, port"),
        ({"type": "SRV", "data": SIP | {"port": 70000}}, "is not a value of type SRV"),
        ({"type": "SRV", "name": "_xmpp._tcp", "data": SIP | {"service": "sip"}}, "keep only the name"),
        ({"type": "LOC", "data": LATITUDE | LONGITUDE | {"altitude": "high"}}, "need a number"),
        ({"type": "LOC", "data": LATITUDE | LONGITUDE | {"altitude": [1]}}, "data.altitude"),
        ({"type": "LOC", "value": "52 N 4 E 1e400m"}, "altitude out of range"),
        ({"type": "LOC", "value": "52 N 4 E -100001m"}, "altitude out of range"),
        ({"type": "SRV", "data": SIP, "proxied": True}, "proxied is not a field of SRV"),
        ({"value": "192.0.2.1", "priority": 5}, "priority is not a field of A"),
        ({"value": "192.0.2.1", "settings": {"flatten_cname": True}}, "settings.flatten_cname is not a field of A"),
        ({"value": "192.0.2.1", "settings": {"fast": True}}, "settings.fast is not a setting"),
        ({"value": "192.0.2.1", "ttl": 5}, "ttl is 5"),
        ({"value": "192.0.2.1", "ttl": "soon"}, "ttl is 'soon'"),
        ({"value": "192.0.2.1", "tags": ["cf-x"]}, "is not a tag"),
        ({"value": "192.0.2.1", "comment": "a\nb"}, "line break"),
    ],
)
def test_invalid_value_fails_before_any_request(cloudflare, options, expected):
    assert expected in get_task_error(cloudflare, **options)
    assert not cloudflare.log


@pytest.mark.parametrize("priority", [10, 10.0, " 10 "])
def test_item_priority_accepts_any_notation_of_integer(cloudflare, priority):
    result = apply_task(cloudflare, records=[{"type": "MX", "value": "mail.example.com", "priority": priority}])
    assert result["records"][0]["value"] == "10 mail.example.com"
