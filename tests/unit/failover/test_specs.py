import pytest
import yaml

from tests.support.ansible import ROOT


def load_options(role):
    return yaml.safe_load((ROOT / f"roles/{role}/meta/argument_specs.yml").read_text())["argument_specs"]["main"][
        "options"
    ]


@pytest.mark.parametrize("role", sorted(path.name for path in (ROOT / "roles").iterdir()))
def test_argument_spec_defaults_equal_role_defaults(role):
    documented = {name: option["default"] for name, option in load_options(role).items() if "default" in option}
    assert documented == yaml.safe_load((ROOT / f"roles/{role}/defaults/main.yml").read_text())


def test_failover_ip_accepts_every_setting_of_failover_host():
    excluded = {f"failover_host_{name}" for name in ("provider", "address", "hosts", "state")}
    assert load_options("failover_host").keys() - load_options("failover_ip").keys() == excluded
