"""Runs real Ansible commands, in an isolated directory and environment."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
RECORDER = Path(__file__).with_name("callback_plugins")
# The play variables that select each execution mode.
EXECUTION_MODES = {"in-process": {}, "subprocess": {"cloudnet_failover_in_process": False}}


@dataclass
class Run:
    returncode: int
    output: str
    # One for each task and host, with `build_task`, `host` and `status` added.
    results: list
    stats: dict

    def __getitem__(self, task_name):
        """The last result of the task with this name."""
        return [result for result in self.results if result["task"].split(" : ")[-1] == task_name][-1]

    @property
    def changed(self):
        return [result["task"] for result in self.results if result.get("changed")]

    @property
    def errors(self):
        return [result.get("msg", "") for result in self.results if result["status"] in ("failed", "unreachable")]


class Ansible:
    def __init__(self, directory, *simulators):
        self.directory = Path(directory)
        self._results = self.directory / ".results.json"
        # Nothing is inherited: no real credential, proxy or configuration can reach a test.
        self.environment = {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(directory),
            "LC_ALL": "C.UTF-8",
            "PYTHONWARNINGS": "ignore:DSA is deprecated",
            "NO_GCE_CHECK": "true",
            "ANSIBLE_COLLECTIONS_PATH": str(ROOT / ".cache"),
            "ANSIBLE_CALLBACK_PLUGINS": str(RECORDER),
            "ANSIBLE_LOAD_CALLBACK_PLUGINS": "true",
            "ANSIBLE_LOCALHOST_WARNING": "false",
            "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
            # Inventories here name fictitious hosts, which no task may try to reach.
            "ANSIBLE_SSH_EXECUTABLE": "false",
            "ANSIBLE_PIPELINING": "true",
            "RESULTS_FILE": str(self._results),
        }
        for simulator in simulators:
            self.environment |= simulator.get_environment()

    def write(self, name, content):
        """Save text as it is, and anything else as YAML."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False))
        return path

    def run_tasks(self, tasks, *flags, fails=False, **play):
        """Run the tasks as one play on localhost. Starting Ansible is the slow part, so give many at once."""
        playbook = self.write("play.yml", [{"hosts": "localhost", "gather_facts": False, **play, "tasks": tasks}])
        return self.run_playbook(playbook, *flags, fails=fails)

    def run_playbook(self, *arguments, fails=False):
        return self.run_command("ansible-playbook", *arguments, fails=fails)

    def run_adhoc(self, module, arguments, *flags, fails=False):
        command = ["ansible", "localhost", "-m", f"cloudnet.failover.{module}", "-a", arguments, *flags]
        return self.run_command(*command, fails=fails)

    def run_command(self, *command, fails=False, **variables):
        self._results.unlink(missing_ok=True)
        process = subprocess.run(
            list(map(str, command)),
            cwd=self.directory,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            check=False,
        )
        assert fails in (None, bool(process.returncode)), process.stdout
        recorded = json.loads(self._results.read_text()) if self._results.exists() else {"results": [], "stats": {}}
        return Run(process.returncode, process.stdout, **recorded)


def build_task(name, module, arguments, **keywords):
    return {"name": name, f"cloudnet.failover.{module}": arguments, **keywords}
