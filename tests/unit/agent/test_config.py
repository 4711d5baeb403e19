"""The stored configuration, in every format that a release has written."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._agent import paths
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.config import (
    AddressConfig,
    CheckConfig,
    GceConfig,
    GroupConfig,
    load_configs,
    parse_config,
)
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.errors import AgentError
from tests.support.member import create_group

FORMAT_1, FORMAT_2 = (Path(__file__).with_name(f"config-format-{number}.json").read_text() for number in (1, 2))


def test_format_1_becomes_group_of_one_address_with_same_instance():
    assert parse_config(json.loads(FORMAT_1)) == GroupConfig(
        name="10-128-0-50",
        addresses=(AddressConfig("10.128.0.50", "10.128.0.50/32", "app-1", "alias"),),
        members={"app-1": "10.128.0.11", "app-2": "10.128.0.12"},
        vrid=7,
        marker="127.112.0.7",
        interface="ens4",
        own_address="10.128.0.11",
        priority=220,
        check=CheckConfig(port=443, interval=1.0),
        gce=GceConfig("demo-project", "us-central1-a", "app-1"),
    )


def test_format_1_without_gce_is_linode():
    config = parse_config(json.loads(FORMAT_1) | {"gce": None})
    assert (config.provider, config.addresses[0].kind, config.check_addresses) == ("linode", None, ("10.128.0.50",))


def test_format_2_round_trips_unchanged():
    assert parse_config(json.loads(FORMAT_2)).to_json() == FORMAT_2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"format": 3}), "has format 3, but this release reads formats up to 2"),
        (json.dumps({"format": 2}), "is invalid"),
        ("[1]", "is invalid"),
        ("", "is not valid JSON"),
    ],
)
def test_unreadable_file_is_refused_by_name(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(paths, "CONFIG_DIRECTORY", tmp_path)
    (tmp_path / "group.json").write_text(content)
    with pytest.raises(AgentError, match=f"group.json {message}"):
        load_configs()


def test_redact_hides_every_command_and_url():
    config = parse_config(json.loads(FORMAT_2))
    assert config.to_json().count("s3cret") == 5
    assert "s3cret" not in config.redact().to_json()
    assert create_group().redact() == create_group()


def test_default_interval_is_short_only_for_port_check():
    check = CheckConfig(port=80)
    variants = check, replace(check, url="http://a/"), replace(check, command=("true",)), replace(check, interval=5)
    assert [variant.effective_interval for variant in variants] == [0.3, 1, 1, 5]
