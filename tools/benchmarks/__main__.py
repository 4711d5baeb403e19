"""`python -m tools.benchmarks [SUITE ...]` prints a table for each suite."""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tools.benchmarks.timing import measure_empty_playbook

SUITES = ("peers", "dns", "linode", "gce", "roles", "hosts")


def print_cells(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_suite(suite, directory):
    empty_seconds = measure_empty_playbook(directory / "empty")
    print(f"\n### {suite} (empty playbook: {empty_seconds:.2f} s)\n")
    print_cells("Work", "Tasks", "Calls", "Time", "Compared with", "Ratio")
    print_cells("---", "--:", "--:", "--:", "---", "--:")
    for row in import_module(f"tools.benchmarks.{suite}").iter_rows(directory):
        timing = row.timing
        if row.peer:
            comparison = (
                f"{row.peer_name}, {row.peer.seconds:.2f} s",
                f"{row.peer.seconds / timing.seconds:.1f}x as fast",
            )
        else:
            floor = empty_seconds + row.sequential_seconds + timing.simulator_seconds
            comparison = f"floor, {floor:.2f} s", f"{timing.seconds / floor:.1f}x the floor"
        print_cells(row.work, timing.task_count, timing.call_count, f"{timing.seconds:.2f} s", *comparison)


for suite_name in sys.argv[1:] or SUITES:
    with tempfile.TemporaryDirectory() as temporary_directory:
        Path(temporary_directory, "empty").mkdir()
        print_suite(suite_name, Path(temporary_directory))
