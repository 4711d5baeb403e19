import pytest
from ansible.errors import AnsibleTemplatePluginError

from ansible_collections.cloudnet.failover.plugins.filter.dns_records import dns_records

SERVERS = {
    "eu": {"web": ["192.0.2.1", "2001:DB8::1"], "@": "192.0.2.2", "spare": []},
    "US": {7: "192.0.2.3, 192.0.2.4"},
}


def test_map_becomes_record_set_per_name_and_family():
    assert dns_records(SERVERS) == [
        {"name": "web.eu", "type": "A", "value": ["192.0.2.1"]},
        {"name": "web.eu", "type": "AAAA", "value": ["2001:db8::1"]},
        {"name": "eu", "type": "A", "value": ["192.0.2.2"]},
        {"name": "7.us", "type": "A", "value": ["192.0.2.3", "192.0.2.4"]},
    ]


def test_name_pattern_merges_record_sets():
    assert dns_records(SERVERS, "www-{0}")[0] == {"name": "www-eu", "type": "A", "value": ["192.0.2.1", "192.0.2.2"]}
    assert {item["name"] for item in dns_records(SERVERS, "@")} == {"@"}


def build_nested_map(depth, width=1):
    return dict.fromkeys("abcdefghij"[:width], build_nested_map(depth - 1, width)) if depth else []


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((["192.0.2.1"],), "not a mapping"),
        (({"eu": {"web": "192.0.2"}},), "eu > web: '192.0.2' is not an IP address"),
        (({"eu": {"web": None}},), "eu > web: None is not an IP address"),
        (({"eu": {"web": ", "}},), "eu > web: ', ' is not an IP address"),
        (({"eu": [{"web": "192.0.2.1"}]},), "eu: A list holds more"),
        (({False: "192.0.2.1"},), "write it in quotes"),
        (({"a b": "192.0.2.1"},), "not a DNS name"),
        ((SERVERS, "{2}"), "keys here end at {1}"),
        ((build_nested_map(11),), "more than 10 levels"),
        ((build_nested_map(9, width=10),), "more than 200,000"),
    ],
)
def test_invalid_map_is_rejected(arguments, expected):
    with pytest.raises(AnsibleTemplatePluginError) as error:
        dns_records(*arguments)
    assert expected in str(error.value)
