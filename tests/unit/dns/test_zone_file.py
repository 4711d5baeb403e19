"""The filter from_zone_file, alone and as input for cf_record."""

import pytest
from ansible.errors import AnsibleTemplatePluginError

from ansible_collections.cloudnet.failover.plugins.filter.from_zone_file import from_zone_file
from ansible_collections.cloudnet.failover.plugins.module_utils._dns.zone_file import parse_zone_file
from tests.simulator.cloudflare import Cloudflare
from tests.support.module_runner import get_error_message, run_module_ok

ZONE = "example.com"

BIND = r"""$ORIGIN example.com.
$TTL 1h
@   IN SOA ns1 hostmaster ( 1 ; serial
        2 3 4 5 )
    IN NS  ns1.example.net.
    IN MX  10 mail

www 300 IN A 192.0.2.1 ; the web server
    in 600 aaaa 2001:DB8::1
app CNAME @
app TXT ( "v=DKIM1; " ; first part
          "p=abc" ) ; key
svc HTTPS 1 . alpn="h2,h3" port=443
$ORIGIN eu
sub NS ns.example.net.
$GENERATE 8-10/2 h${1,2} A 192.0.2.$
$GENERATE 1-1 @ MX "$ mx${10,0,x}"
"""

EXPORT = """;;
;; Domain:     example.com.
;;
example.com\t3600\tIN\tSOA\tada.ns.cloudflare.com. dns.cloudflare.com. 1 10000 2400 604800 3600

;; NS Records
example.com.\t86400\tIN\tNS\tada.ns.cloudflare.com.

a.example.com.\t1\tIN\tA\t192.0.2.1 ; Our shop cf_tags=team:web,urgent,note:"a, b",cf-proxied:true
b.example.com.\t1\tIN\tCNAME\tlb.example.net. ; cf_tags=cf-proxied:false,cf-flatten-cname
c.example.com.\t60\tIN\tTXT\t"a;b" ; "about cf_tags=" cf_tags=x:y
"""

OLD_EXPORT = """;; Domain:     example.com
$ORIGIN .
@\t3600\tIN\tSOA\tns.example.net. root.example.net. (
\t\t2018010101 ; serial
\t\t7200 3600 86400 3600)
example.com.\t300\tIN\tNS\tns.example.net.
www.example.com.\t300\tIN\tA\t192.0.2.1
"""

SIGNED_TRANSFER = r"""; <<>> DiG 9.18 <<>> axfr example.com
example.com. 3600 IN SOA ns1.example.com. root.example.com. 1 2 3 4 5
example.com. 3600 IN RRSIG SOA 13 2 3600 20270101000000 20261201000000 1 example.com. AAAA
example.com. 3600 IN DNSKEY 257 3 13 AAAA
example.com. 3600 IN CDS 1 13 2 00
example.com. 3600 IN CDNSKEY 257 3 13 AAAA
example.com. 3600 IN ZONEMD 1 1 1 00
example.com. 0 IN NSEC3PARAM 1 0 0 -
example.com. 0 IN TYPE65534 \# 5 0D00010001
www.example.com. 300 IN NSEC example.com. A RRSIG NSEC
                 300 IN A 192.0.2.1
sub.example.com. 300 IN DS 1 13 1 0123456789abcdef0123456789abcdef01234567
0p9mhaveqvm6t7vbl5lop2u3t2rp3tom.example.com. 5 IN NSEC3 1 0 0 - 2t7b4g4vsa5smi47k61mv5bv1a22bojr A
example.com. 3600 IN SOA ns1.example.com. root.example.com. 1 2 3 4 5
transfer-key. 0 ANY TSIG hmac-sha256. 1 300 32 AAAA 1 NOERROR 0
;; XFR size: 13 records
"""


@pytest.fixture
def cloudflare():
    with Cloudflare(ZONE) as simulator:
        yield simulator


def get_fields(text, *fields, zone=ZONE):
    return [tuple(record.get(field) for field in fields) for record in from_zone_file(text, zone)]


def get_parse_error(text, zone=ZONE):
    with pytest.raises(AnsibleTemplatePluginError) as error:
        from_zone_file(text, zone)
    return str(error.value)


def build_arguments(text, zone=ZONE):
    return {"zone": ZONE, "records": from_zone_file(text, zone), "purge": True}


@pytest.mark.parametrize(
    "text",
    [
        BIND,
        "\ufeff" + BIND.replace("\n", "\r\n"),
        BIND.rstrip(),
        BIND.replace("\n", " \t\n"),
        BIND.replace("IN ", "IN\xa0").replace("web ", "web\xa0"),
    ],
    ids=["plain", "windows", "no final newline", "trailing space", "no-break spaces"],
)
def test_bind_file_gives_records_with_line_numbers(text):
    assert [tuple(record.values()) for record in from_zone_file(text)] == [
        ("example.com.", "MX", "10 mail.example.com", 3600, 6),
        ("www.example.com.", "A", "192.0.2.1", 300, "the web server", 8),
        ("www.example.com.", "AAAA", "2001:db8::1", 600, 9),
        ("app.example.com.", "CNAME", "example.com", 3600, 10),
        ("app.example.com.", "TXT", '"v=DKIM1; " "p=abc"', 3600, "key", 11),
        ("svc.example.com.", "HTTPS", '1 . alpn="h2,h3" port="443"', 3600, 13),
        ("sub.eu.example.com.", "NS", "ns.example.net", 3600, 15),
        ("h09.eu.example.com.", "A", "192.0.2.8", 3600, 16),
        ("h11.eu.example.com.", "A", "192.0.2.10", 3600, 16),
        ("eu.example.com.", "MX", "1 mxb.eu.example.com", 3600, 17),
    ]


@pytest.mark.parametrize("zone", [None, "Example.com."])
def test_cloudflare_export_keeps_attributes(zone):
    with Cloudflare(ZONE, plan="pro") as cloudflare:
        run_module_ok(cloudflare, "cf_record", build_arguments(EXPORT, zone))
        assert not run_module_ok(cloudflare, "cf_record", build_arguments(EXPORT, zone))["changed"]
    empty, tags = frozenset(), frozenset({"team:web", "urgent", "note:a, b"})
    assert cloudflare.get_snapshot() == {
        ("a.example.com", "A", "192.0.2.1", None, 1, True, "Our shop", tags, empty),
        ("b.example.com", "CNAME", "lb.example.net", None, 1, False, None, empty, empty | {"flatten_cname"}),
        ("c.example.com", "TXT", '"a;b"', None, 60, False, "about cf_tags=", empty | {"x:y"}, empty),
    }


@pytest.mark.parametrize(
    ("remark", "expected"),
    [
        ("set by cf_tags=old cf_tags=cf-proxied:true", ("set by cf_tags=old", True, None)),
        (r'cf_tags=note:"a\"b \u003c c\\d",x', (None, None, ['note:a"b < c\\d', "x"])),
        ('"about cf_tags=old"', ("about cf_tags=old", None, None)),
        (r'"C:\new"', (r"C:\new", None, None)),
    ],
)
def test_remark_gives_comment_and_tags(remark, expected):
    assert get_fields(f"www A 192.0.2.1 ; {remark}", "comment", "proxied", "tags") == [expected]


@pytest.mark.parametrize("zone", [None, ZONE])
def test_old_cloudflare_export_is_parsed(zone):
    assert get_fields(OLD_EXPORT, "name", "value", zone=zone) == [("www.example.com.", "192.0.2.1")]


@pytest.mark.parametrize("zone", [None, ZONE])
def test_names_under_root_origin_are_absolute(zone):
    text = """$ORIGIN .
$TTL 300\t; 5 minutes
example.com IN SOA ns1.example.com. hostmaster.example.com. ( 1 2 3 4 5 )
            NS  ns1.example.com.
            MX  10 mail.example.com
ftp.example.com A 192.0.2.1
$ORIGIN example.com.
www         CNAME ftp
"""
    assert get_fields(text, "name", "value", zone=zone) == [
        ("example.com.", "10 mail.example.com"),
        ("ftp.example.com.", "192.0.2.1"),
        ("www.example.com.", "ftp.example.com"),
    ]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("@ MX 10 mail.example.com", "mail.example.com"),
        ("www.example.com A 192.0.2.1", "www.example.com"),
        ("Example.COM TXT a", "Example.COM"),
        ("$ORIGIN eu.example.com", "eu.example.com"),
        ("_sip._tcp SRV 1 2 3 sip.example.com", "sip.example.com"),
        ("@ HTTPS 1 cdn.example.net alpn=h2", "cdn.example.net"),
        ('@ NAPTR 1 1 "S" "SIP+D2U" "" _sip._udp.example.com', "_sip._udp.example.com"),
        ("$GENERATE 1-2 h$ CNAME h$.example.com", "h1.example.com"),
        ("k CNAME k.dkim.example.net", "k.dkim.example.net"),
        ("sub NS ns.example.org", "ns.example.org"),
    ],
)
def test_missing_final_dot_error_gives_both_readings(line, name):
    message = get_parse_error(f"ok A 192.0.2.1\n{line}")
    assert message.startswith("from_zone_file: line 2: ")
    assert f"'{name}.'" in message
    assert f"'{name.lower()}.example.com.'" in message


def test_relative_target_in_tld_of_zone_is_rejected():
    assert "'mail.other.test.'" in get_parse_error("@ MX 1 mail.other.test", "example.test")


def test_unambiguous_relative_names_are_accepted():
    text = "a CNAME gw.net\nb CNAME net\nc CNAME web.eu\ngw.net A 192.0.2.1\nnotexample.com A 192.0.2.2"
    values = [value for (value,) in get_fields(text, "value")]
    assert values[:3] == ["gw.net.example.com", "net.example.com", "web.eu.example.com"]


@pytest.mark.parametrize(
    ("zone", "line", "expected"),
    [
        (ZONE, r"\052.example.com. A 192.0.2.1", ("*.example.com.", "192.0.2.1")),
        (ZONE, r"\052.eu CNAME \052.example.net.", ("*.eu.example.com.", "*.example.net")),
        (ZONE, r"\042 A 192.0.2.1", ("*.example.com.", "192.0.2.1")),
        (ZONE, r'\065 TXT "\052"', ("a.example.com.", "4")),
        ("2.0.192.in-addr.arpa", r"0\05725 NS ns.example.net.", ("0/25.2.0.192.in-addr.arpa.", "ns.example.net")),
        (ZONE, "_sip._tls.@ SRV 1 2 443 sip.example.net.", ("_sip._tls.example.com.", "1 2 443 sip.example.net")),
    ],
)
def test_vendor_name_syntax_is_decoded(zone, line, expected):
    assert get_fields(line, "name", "value", zone=zone) == [expected]


def test_generated_records_are_left_out_without_warning():
    zone_file = parse_zone_file(SIGNED_TRANSFER, ZONE, comments=True)
    assert [(record["name"], record["type"]) for record in zone_file.records] == [
        ("www.example.com.", "A"),
        ("sub.example.com.", "DS"),
    ]
    assert not zone_file.warnings


def test_dnskey_of_unsigned_file_is_kept():
    assert get_fields("@ DNSKEY 257 3 13 AAAA", "type") == [("DNSKEY",)]


def test_spf_and_glue_are_left_out_with_warning():
    text = '@ SPF "v=spf1 -all"\n@ TXT "v=spf1 -all"\nsub NS ns.example.net.\nns.example.net. A 192.0.2.53'
    zone_file = parse_zone_file(text, ZONE, comments=True)
    assert [record["type"] for record in zone_file.records] == ["TXT", "NS"]
    assert zone_file.warnings == [
        "line 1: The type SPF is obsolete and example.com has a TXT record, so the record is left out.",
        "line 4: ns.example.net is outside zone example.com, so the record is left out.",
    ]


def test_warning_count_is_bounded():
    text = "@ NS ns.example.net.\n" + "ns.example.net. A 192.0.2.1\n" * 50
    warnings = parse_zone_file(text, ZONE, comments=True).warnings
    assert warnings[20:] == ["lines 22 to 51: 30 more records are left out."]


@pytest.mark.parametrize("text", [BIND, OLD_EXPORT, "$ORIGIN example.com.\nwww A 192.0.2.1"])
def test_file_of_another_zone_is_rejected(text):
    assert "example.org" in get_parse_error(text, "example.org")


def test_records_of_another_zone_are_not_written():
    with Cloudflare("example.org") as cloudflare:
        arguments = {"zone": "example.org", "records": from_zone_file(BIND)}
        assert "outside zone example.org" in get_error_message(cloudflare, "cf_record", arguments)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("", [None, 60, 60]),
        ("@ SOA a b 1 2 3 4 1h", [3600, 60, 3600]),
        ("@ 7200 SOA a b 1 2 3 4 3600", [7200, 60, 60]),
        ("$TTL 300\n@ SOA a b 1 2 3 4 3600", [300, 60, 300]),
    ],
)
def test_default_ttl_follows_bind(header, expected):
    text = f"{header}\na A 192.0.2.1\nb 60 A 192.0.2.2\nc A 192.0.2.3"
    assert [ttl for (ttl,) in get_fields(text, "ttl")] == expected


def test_ttl_out_of_range_is_clamped_with_one_warning(cloudflare):
    arguments = build_arguments("$TTL 2d\nwww A 192.0.2.1\nsub 172800 NS ns.example.net.\nlow 5 A 192.0.2.2")
    assert len(run_module_ok(cloudflare, "cf_record", arguments)["warnings"]) == 1
    assert sorted(record["ttl"] for record in cloudflare.records()) == [60, 86400, 86400]
    assert not run_module_ok(cloudflare, "cf_record", arguments)["changed"]


def test_record_with_long_remark_is_applied(cloudflare):
    arguments = build_arguments(f"www A 192.0.2.1 ; {'x' * 150}")
    run_module_ok(cloudflare, "cf_record", arguments)
    assert cloudflare.resolve("www.example.com") == {"192.0.2.1"}
    assert not run_module_ok(cloudflare, "cf_record", arguments)["changed"]


def test_comments_false_keeps_tags_only():
    (record,) = from_zone_file("a A 192.0.2.1 ; note cf_tags=cf-proxied:true", ZONE, comments=False)
    assert (record.get("comment"), record["proxied"]) == (None, True)


@pytest.mark.parametrize(
    "lines",
    ["www CNAME example.net.", "app A 192.0.2.2 ; cf_tags=a:b", "app A 192.0.2.2 ; cf_tags=cf-unknown", "app SPF a"],
)
def test_module_error_names_line(cloudflare, lines):
    assert "line 3" in get_error_message(cloudflare, "cf_record", build_arguments(f"www A 192.0.2.1\n\n{lines}"))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("$INCLUDE other.zone", "$INCLUDE is refused"),
        ("$GENERATE 1-9999999999 h$ A 192.0.2.1", "more than 100,000 records"),
        ("$GENERATE 1-2 h${0,999999999} A 192.0.2.1", "modifier"),
        ("$GENERATE 5-1 h$ A 192.0.2.1", "not a range"),
        (f"$GENERATE 1-2 h$ TXT {'x' * 300}", "longer than 255"),
        (f"$GENERATE 1-20000 h$ A 192.0.2.1 ; {'x' * 150_000}", "shorten its remark"),
        ("$ORIGIN", "not a valid directive"),
        (f"$TTL {'9' * 20_000}", "is not a TTL"),
        (f"www {'9' * 20_000} A 192.0.2.1", "is not a TTL"),
        (f"www MX {'9' * 20_000} mail", "not a value of type MX"),
        ("www 1x A 192.0.2.1", "is not a TTL"),
        ("www A", "lacks a type or a value"),
        ("www A 192.0.2", "not an IP address"),
        ("www HINFO a b", "'HINFO' is not a"),
        ('www TXT "open', "not zone-file syntax"),
        ("_dmarc TXT v=DMARC1; p=reject", "quote the value"),
        ("www TXT a)", "not zone-file syntax"),
        ("www TXT " + "(" * 10_000, "not zone-file syntax"),
        ("www. A 192.0.2.1", "www is outside zone example.com"),
        ("www.exmaple.com. AAAA 2001:db8::1", "www.exmaple.com is outside zone example.com"),
        ("www.example.org. MX 1 mail", "outside zone example.com"),
        ("example.org. SOA a b 1 2 3 4 5", "zone file of example.org"),
    ],
    ids=lambda text: text[:30],
)
def test_syntax_error_names_line(line, expected):
    message = get_parse_error(f"ok A 192.0.2.1\n; remark\n{line}\n")
    assert message.startswith("from_zone_file: line 3: ")
    assert expected in message
    assert len(message) < 1000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("www A 192.0.2.1", "no zone is known"),
        ("w\0w\0", "UTF-8"),
        ("; caf\udce9", "UTF-8"),
        (None, "not text"),
        (";" * 20_000_001, "split it"),
    ],
    ids=["relative", "utf-16", "latin-1", "none", "huge"],
)
def test_invalid_file_is_rejected(text, expected):
    assert expected in get_parse_error(text, None)


@pytest.mark.parametrize("template", ["@ SOA a b", "@ NSEC a"])
def test_generated_entries_count_toward_limit_when_left_out(template):
    message = get_parse_error(f"$GENERATE 1-60000 {template}\n" * 1000)
    assert "line 2: The zone file gives more than 100,000 records" in message
