"""Runs modules and raw requests for the parts of the live test."""

import secrets
from importlib import import_module

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.cloudnet.failover.plugins.module_utils._core.deadline import Deadline
from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from ansible_collections.cloudnet.failover.plugins.module_utils._core.plan import Request
from tests.support.ansible import build_task


class Session:
    def __init__(self, ansible):
        self.ansible = ansible
        self.unique_name = f"cloudnet-live-{secrets.token_hex(6)}"

    def run_module(self, module, **arguments):
        return self.ansible.run_tasks([build_task("task", module, arguments)])["task"]

    def assert_change(self, module, **arguments):
        """Assert that check mode predicts the change, and that a rerun changes nothing."""
        tasks = [build_task(name, module, arguments, check_mode=name == "check") for name in ("check", "run", "rerun")]
        run = self.ansible.run_tasks(tasks)
        assert run.changed == ["check", "run"], f"{module} reported a change in {run.changed}"
        assert run["check"]["plan_id"] == run["run"]["plan_id"], f"{module} has another plan_id in check mode"

    def create_client(self, module_name):
        """Return the module's API client, for requests that no module sends."""
        module = import_module(f"ansible_collections.cloudnet.failover.plugins.modules.{module_name}").MODULE
        params = ArgumentSpecValidator(module.options).validate({}).validated_parameters
        return module.provider.connect(params, Deadline(300))


def is_rejected(client, *request, **options):
    try:
        client.send(Request(*request, **options))
    except TaskError:
        return True
    return False
