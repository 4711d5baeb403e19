"""The error for tasks that use the per-type options of community.general.cloudflare_dns."""

import json

import pytest

from tests.unit.cloudflare.tasks import apply_task, get_task_error

HEX = "ab" * 32
SRV = {"type": "SRV", "service": "sip", "proto": "tcp", "port": 5060, "value": "sip.example.com"}


@pytest.mark.parametrize(
    ("options", "name", "value"),
    [
        (SRV | {"priority": 10, "weight": 20}, "_sip._tcp", "10 20 5060 sip.example.com"),
        (SRV | {"record": "eu", "service": "_sip"}, "_sip._tcp.eu", "1 1 5060 sip.example.com"),
        (
            {"type": "TLSA", "record": "mail", "port": 25, "proto": "tcp", "value": HEX}
            | {"cert_usage": 3, "selector": 0, "hash_type": 1},
            "_25._tcp.mail",
            f"3 0 1 {HEX}",
        ),
        ({"type": "SSHFP", "record": "host", "algorithm": 4, "hash_type": 2, "content": HEX}, "host", f"4 2 {HEX}"),
        (
            {"type": "DS", "name": "sub", "key_tag": 5464, "algorithm": 8, "hash_type": 2, "value": HEX},
            "sub",
            f"5464 8 2 {HEX}",
        ),
        ({"type": "CAA", "flag": 0, "tag": "issue", "value": "ca.example.net"}, "@", '0 issue "ca.example.net"'),
    ],
)
def test_separate_options_error_shows_equivalent_task(cloudflare, options, name, value):
    message = get_task_error(cloudflare, **options)
    rewritten = json.loads(message[message.index("{") : -1])
    assert rewritten == {"name": name, "type": options["type"], "value": value}
    cloudflare.add_record("sub.example.com", "NS", "ns.example.net")
    assert apply_task(cloudflare, **rewritten)["changed"]


def test_missing_separate_option_is_shown_as_placeholder(cloudflare):
    assert '"1 1 PORT VALUE"' in get_task_error(cloudflare, type="SRV", service="sip", proto="tcp")


def test_separate_option_on_other_type_is_named(cloudflare):
    assert "cloudflare_dns: port. Remove them" in get_task_error(cloudflare, type="A", value="192.0.2.1", port=80)
