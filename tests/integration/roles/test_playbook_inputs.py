"""What AWX and real inventories pass to the playbooks of the roles with members."""

import pytest

from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover.role_metadata import list_role_variables
from tests.support.ansible import ROOT

LINODE = {"provider": "linode", "hosts": "linode_web", "address": "192.0.2.50"}
# For each role: its required variables, and the error once it needs a member, which these tests do not have.
REQUESTS = {
    "failover_ip": (LINODE | {"configure_hosts": "false", "name": "www.example.com"}, None),
    "failover_switch": (LINODE | {"keepalived": "false", "to": "web-2"}, None),
    "failover_host": (LINODE, "web-1 is unreachable"),
    "failover_status": ({"hosts": "linode_web"}, "No failover address was found"),
    "failover_maintenance": ({"hosts": "linode_web"}, "web-1 cannot be read"),
}


@pytest.mark.parametrize("role", REQUESTS)
def test_playbook_with_blank_answers_and_remote_localhost_uses_defaults(clouds, ansible, role):
    required, expected_error = REQUESTS[role]
    answers = dict.fromkeys(list_role_variables(role), "") | {f"{role}_{name}": text for name, text in required.items()}
    extra = ansible.write("extra.yml", "".join(f"{name}: !unsafe '{text}'\n" for name, text in answers.items()))
    inventory = ["-i", ROOT / "demo/inventory.yml", "-i", ansible.write("localhost.ini", "localhost\n")]
    ansible.environment["ANSIBLE_SSH_EXECUTABLE"] = str(ansible.write("ssh", "#!/bin/sh\nexit 255\n"))
    (ansible.directory / "ssh").chmod(0o755)
    run = ansible.run_playbook(f"cloudnet.failover.{role}", *inventory, "-e", f"@{extra}", fails=bool(expected_error))
    assert run.errors[0].startswith(expected_error) if expected_error else clouds.writes


@pytest.mark.parametrize("role", REQUESTS)
def test_playbook_with_misspelt_group_or_variable_fails(clouds, run_role, role):
    required, _error = REQUESTS[role]
    misspelt_group = run_role(role, "--limit", "web-1", fails=True, **required | {"hosts": "linode_wbe"})
    assert misspelt_group.errors[0].startswith(f"{role}_hosts names linode_wbe, which is neither a group nor a host")
    assert f"use {role}_hosts," in run_role(role, fails=True, **required, members="web-1").errors[0]
    assert not clouds.writes
