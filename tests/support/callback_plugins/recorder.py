"""Saves every task's result, and what `set_stats` published, for the test that started Ansible."""

import json
import os
from pathlib import Path

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "recorder"

    def __init__(self):
        super().__init__()
        self.results = []

    def record(self, result, status):
        origin = {"task": result.task_name, "host": result.host.get_name(), "status": status}
        self.results.append(dict(result.result) | origin)

    def v2_runner_on_ok(self, result):
        self.record(result, "ok")

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self.record(result, "ignored" if ignore_errors else "failed")

    def v2_runner_on_unreachable(self, result):
        self.record(result, "unreachable")

    def v2_playbook_on_stats(self, stats):
        recorded = {"results": self.results, "stats": stats.custom.get("_run", {})}
        Path(os.environ["RESULTS_FILE"]).write_text(json.dumps(recorded, default=str))
