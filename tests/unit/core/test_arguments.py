import json

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._core.ansible_module import (
    Provider,
    StateModule,
    from_environment,
)
from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from ansible_collections.cloudnet.failover.plugins.plugin_utils._action.arguments import normalize_arguments, validate
from ansible_collections.cloudnet.failover.plugins.plugin_utils._action.credentials import extract_credentials

OPTIONS = {
    "url": {"type": "str", "default": "by default", "fallback": from_environment("FAKE_URL")},
    "project": {"type": "str", "fallback": from_environment("FAKE_PROJECT")},
    "key": {"type": "jsonarg", "no_log": True, "fallback": from_environment("GCP_SERVICE_ACCOUNT_CONTENTS")},
    "pin": {"type": "str", "no_log": True},
    "name": {"type": "str", "aliases": ["label"]},
}
MODULE = StateModule(Provider(OPTIONS, {}, None), None, {}, never_null=["name"])


def validate_arguments(**arguments):
    return validate(MODULE, "fake", normalize_arguments(MODULE, arguments))[0]


def test_null_option_falls_back_to_environment_then_default(monkeypatch):
    nulls = dict.fromkeys(("url", "project", "state"))
    assert validate_arguments(**nulls) == validate_arguments()
    monkeypatch.setenv("FAKE_URL", "from the environment")
    monkeypatch.setenv("FAKE_PROJECT", "staging")
    assert validate_arguments(**nulls) == validate_arguments()
    assert (validate_arguments()["url"], validate_arguments()["project"]) == ("from the environment", "staging")


@pytest.mark.parametrize("option_name", ["name", "label"])
def test_never_null_option_with_null_is_rejected(option_name):
    with pytest.raises(TaskError, match=f"{option_name} is null"):
        validate_arguments(**{option_name: None})


def test_extract_credentials_with_mapping_returns_json():
    environment = {"GCP_SERVICE_ACCOUNT_CONTENTS": {"private_key": "k"}, "LINODE_TOKEN": "t", "OTHER": "stays"}
    assert json.loads(normalize_arguments(MODULE, extract_credentials(MODULE, environment))["key"]) == {
        "private_key": "k"
    }
    assert environment == {"OTHER": "stays"}


def test_deep_nesting_is_rejected():
    with pytest.raises(TaskError, match="name is nested more than 20 levels deep"):
        validate_arguments(name=json.loads("[" * 21 + "]" * 21))
