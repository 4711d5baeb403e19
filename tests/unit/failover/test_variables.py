"""Variable parsing, and the near-miss check."""

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover.variable_names import check_variable_names
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover.variables import RoleContext, Variables


def create_context(variables):
    return RoleContext(variables.get, list(variables), {"all": []}, lambda _host: Variables({}.get), [])


@pytest.mark.parametrize(
    ("role", "given_name", "expected_name"),
    [
        ("failover_ip", "failover_ip_check_port", "failover_host_check_port"),
        ("failover_ip", "failover_check_port", "failover_host_check_port"),
        ("failover_ip", "failover_host_chek_port", "failover_host_check_port"),
        ("failover_ip", "failover_hosts_check_port", "failover_host_check_port"),
        ("failover_ip", "failover_host_health_check_port", "failover_host_check_port"),
        ("failover_ip", "failover_host_port", "failover_host_check_port"),
        ("failover_ip", "failover_host_gce_method", "failover_ip_gce_method"),
        ("failover_ip", "failover_ip_zoen", "failover_ip_zone"),
        ("failover_ip", "FAILOVER_IP_STATE", "failover_ip_state"),
        ("failover_host", "failover_host_stickey", "failover_host_sticky"),
        ("failover_switch", "failover_switch_target", "failover_switch_to"),
        ("host_dns", "host_dns_replaces", "host_dns_replace"),
    ],
)
def test_check_variable_names_with_near_miss_gives_declared_name(role, given_name, expected_name):
    with pytest.raises(TaskError, match=f"^{given_name} is not a variable of {role}.* use {expected_name},"):
        check_variable_names(create_context({given_name: 80}), role)


def test_check_variable_names_with_explicit_names_detects_synonym():
    with pytest.raises(TaskError, match="use dns_sync_purge,"):
        check_variable_names(create_context({"dns_sync_prune": True}), "dns_sync", ["dns_sync_zone", "dns_sync_purge"])


def test_check_variable_names_with_unrelated_variables_passes():
    unrelated_names = [
        *(
            "failover",
            "failover_ip",
            "failover_ips",
            "failover_timeout",
            "failover_address",
            "check_port",
            "nginx_port",
        ),
        *(
            "failover_ip_site",
            "failover_ip_address_a",
            "failover_ip_address_v6",
            "failover_ip_address2",
            "failover_ip_owner_email",
        ),
        *("failover_ip_result", "failover_host_address", "failover_switch_check_port", "failover_db_hosts"),
    ]
    assert check_variable_names(create_context(dict.fromkeys(unrelated_names, "x")), "failover_ip") is None


def test_check_variable_names_with_value_passed_on_passes():
    variables = {"failover_ip_check_port": "80", "failover_host_check_port": 80}
    variables |= {"failover_ip_addresses": ["192.0.2.1", "192.0.2.2"], "failover_ip_address": "192.0.2.2"}
    assert check_variable_names(create_context(variables), "failover_ip") is None


@pytest.mark.parametrize(("value", "expected"), [(None, 30), ("", 30), (" \r\n", 30), (0, 0), ("0", 0), (" 5 ", 5)])
def test_get_float_with_blank_value_returns_default_and_keeps_zero(value, expected):
    name = "failover_switch_verify_timeout"
    assert create_context({name: value}).get_float(name, 0, 60) == expected
