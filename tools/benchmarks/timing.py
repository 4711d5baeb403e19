"""Times whole Ansible processes against the simulators."""

import os
import re
import time
from dataclasses import dataclass

from tests.support.ansible import Ansible

LATENCY = 0.05
REPEATS = int(os.environ.get("REPEATS", "3"))


@dataclass(order=True)
class Timing:
    seconds: float
    call_count: int
    task_count: int
    # The simulators' CPU time. They handle one call at a time.
    simulator_seconds: float


@dataclass
class Row:
    """Compared with `peer` if there is one, and otherwise with the floor."""

    work: str
    timing: Timing
    # The duration of the API calls and waits that cannot overlap.
    sequential_seconds: float = 0.0
    peer_name: str = ""
    peer: Timing | None = None


def is_selected(work):
    """Return whether the regular expression in ROWS, if set, matches the row's title."""
    return bool(re.search(os.environ.get("ROWS", ""), work))


def create_runner(directory, *simulators):
    return disable_recorder(Ansible(directory, *simulators))


def disable_recorder(ansible):
    """The tests' callback copies every result, which would count as the collection's time."""
    ansible.environment.pop("ANSIBLE_CALLBACK_PLUGINS", None)
    return ansible


def measure(command, *simulators, before=None, repeats=REPEATS):
    """Return the median timing of `command`, which starts Ansible. `before` resets the state, untimed."""

    def measure_once():
        if before:
            before()
        for simulator in simulators:
            simulator.log.clear()
            simulator.busy_seconds = 0.0
        start = time.perf_counter()
        output = command().output
        seconds = time.perf_counter() - start
        call_count = sum(len(simulator.log) for simulator in simulators)
        return Timing(
            seconds, call_count, output.count("TASK ["), sum(simulator.busy_seconds for simulator in simulators)
        )

    return get_median([measure_once() for _ in range(repeats)])


def get_median(timings):
    return sorted(timings)[(len(timings) - 1) // 2]


def measure_empty_playbook(directory, repeats=REPEATS):
    ansible = create_runner(directory)
    playbook = ansible.write("empty.yml", [{"hosts": "localhost", "gather_facts": False, "tasks": []}])
    return measure(lambda: ansible.run_playbook(playbook), repeats=repeats).seconds
