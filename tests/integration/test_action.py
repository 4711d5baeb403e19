"""The action plugin: fallback to a subprocess, and progress messages."""

import pytest

from tests.simulator.server import Response
from tests.support.ansible import build_task
from tests.support.clouds import Clouds

WWW = {"name": "www.example.com", "value": "192.0.2.50"}


@pytest.fixture
def cloudflare():
    with Clouds() as clouds:
        yield clouds.cloudflare


def test_async_task_runs_as_subprocess(cloudflare, ansible_for, tmp_path):
    run = ansible_for(cloudflare).run_tasks(
        [build_task("async", "cf_record", WWW, **{"async": 60, "poll": 1})], vars={"ansible_async_dir": str(tmp_path)}
    )
    assert run["async"]["ansible_job_id"]
    assert cloudflare.resolve("www.example.com") == {"192.0.2.50"}


def test_become_disables_in_process_execution(cloudflare, ansible_for):
    failing_become = {"become": True, "become_user": "nobody", "become_exe": "/bin/false"}
    ansible_for(cloudflare).run_tasks([build_task("become", "cf_record", WWW, **failing_become)], fails=True)
    assert not cloudflare.log


def test_library_missing_on_controller_falls_back_to_subprocess(cloudflare, ansible_for):
    ansible = ansible_for(cloudflare)
    ansible.environment["PYTHONPATH"] = str(ansible.write("lacking/netaddr.py", "raise ImportError").parent)
    run = ansible.run_tasks(
        [
            build_task("also lacking", "cf_record", WWW, ignore_errors=True),
            build_task("has it", "cf_record", WWW, environment={"PYTHONPATH": ""}),
        ]
    )
    assert "Failed to import the required Python library (netaddr)" in run["also lacking"]["msg"]
    assert run.changed == ["has it"]


def test_long_wait_prints_wait_reason(cloudflare, ansible_for):
    cloudflare.faults[0] = Response(429, {}, {"Retry-After": "5"})
    run = ansible_for(cloudflare).run_tasks([build_task("wait", "cf_record", WWW)])
    assert "cf_record: waiting for Cloudflare's rate limit to reset" in run.output
    assert run.changed == ["wait"]
