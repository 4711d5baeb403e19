"""Calls a module as the action plugin does, without Ansible's start-up and without real sleeps."""

import json
import os
import threading
import time
from importlib import import_module
from unittest import mock

from ansible_collections.cloudnet.failover.plugins.module_utils._core import cache, deadline, rate_limiter
from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from ansible_collections.cloudnet.failover.plugins.plugin_utils._action.arguments import normalize_arguments, validate


class FakeClock:
    """Replaces the `time` module: `sleep` advances the clock instead of blocking."""

    def __init__(self):
        self.skipped = 0.0
        self._lock = threading.Lock()

    def monotonic(self):
        return time.monotonic() + self.skipped

    def time(self):
        return time.time() + self.skipped

    def sleep(self, seconds):
        wake = self.skipped + seconds
        time.sleep(0.001)  # Concurrent sleeps overlap instead of adding up.
        with self._lock:
            self.skipped = max(self.skipped, wake)


def run_module(simulator, module_name, arguments, *, check=False, environment=None, process_cache=None):
    """Return one task's result with its diff. `simulator.time.skipped` is the total simulated sleep."""
    module = import_module(f"ansible_collections.cloudnet.failover.plugins.modules.{module_name}").MODULE
    if not isinstance(simulator.time, FakeClock):
        simulator.time = FakeClock()
    variables = {"NO_GCE_CHECK": "true", **simulator.get_environment(), **(environment or {})}
    with (
        mock.patch.dict(os.environ, variables, clear=True),
        mock.patch.object(deadline, "time", simulator.time),
        mock.patch.object(rate_limiter, "time", simulator.time),
        mock.patch.object(cache, "_cache", {} if process_cache is None else process_cache),
    ):
        try:
            params, _warnings = validate(module, module_name, normalize_arguments(module, arguments))
        except TaskError as invalid:
            return {"changed": False, "failed": True, "msg": str(invalid)}
        result = module.execute(params, deadline.Deadline(params["wait_timeout"]), check_mode=check, diff=True)
    assert "exception" not in result, result["exception"]
    return json.loads(json.dumps(result))


def run_module_ok(simulator, module_name, arguments, **options):
    result = run_module(simulator, module_name, arguments, **options)
    assert not result.get("failed"), result["msg"]
    return result


def get_error_message(simulator, module_name, arguments, **options):
    """Assert that the task fails before any write, in check mode too, and return its message."""
    writes = len(simulator.writes)
    preview = run_module(simulator, module_name, arguments, check=True, **options)
    result = run_module(simulator, module_name, arguments, **options)
    assert result.get("failed"), result
    assert preview.get("msg") == result["msg"]
    assert not result["changed"]
    assert len(simulator.writes) == writes
    return result["msg"]
