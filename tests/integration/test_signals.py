"""Interrupting Ansible in the middle of a move never leaves the address without a holder."""

import signal
import subprocess
import threading

import pytest

from tests.support.ansible import EXECUTION_MODES, build_task
from tests.support.clouds import Clouds

ALIAS = "10.128.0.50"


def interrupt_move(gce, ansible, signal_number, variables):
    """Send the signal once the alias has no holder. Returns the output, which ends when the worker has exited."""
    gce.add_instance("app-3", aliases=[ALIAS])
    tasks = [
        build_task("move", "gce_alias_ip", {"instance": "app-2", "aliases": ALIAS, "move": True}),
        build_task("next task", "gce_alias_ip", {"instance": "app-1", "aliases": "10.128.0.51"}),
    ]
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": tasks}
    interrupted = threading.Event()

    def interrupt_after_removal(_call):
        if not interrupted.is_set() and gce.get_holder(ALIAS) is None:
            interrupted.set()
            process.send_signal(signal_number)
            # Delay the response until Ansible has forwarded the signal to its worker.
            threading.Event().wait(1)

    gce.observers.append(interrupt_after_removal)
    with subprocess.Popen(
        ["ansible-playbook", ansible.write("move.yml", [play])],
        env=ansible.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A shell starts background jobs with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        output = process.communicate(timeout=120)[0]
    assert interrupted.is_set()
    assert process.returncode != 0
    assert gce.get_holder("10.128.0.51") is None
    return output


@pytest.fixture
def gce():
    with Clouds() as clouds:
        yield clouds.gce


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_move_when_interrupted_completes(gce, ansible_for, signal_number):
    output = interrupt_move(gce, ansible_for(gce), signal_number, {})
    assert gce.get_holder(ALIAS) == "app-2"
    assert f"Received {signal_number.name} during a move" in output
    assert "The move completed." in output


def test_move_when_interrupted_and_rejected_rolls_back(gce, ansible_for):
    gce.interceptors.append(lambda call: gce.is_write(call) and "/app-2/" in call.path and gce.build_error(400, "No"))
    output = interrupt_move(gce, ansible_for(gce), signal.SIGINT, {})
    assert gce.get_holder(ALIAS) == "app-3"
    assert "were rolled back" in output


def test_move_in_subprocess_when_interrupted_completes(gce, ansible_for):
    attached = threading.Event()
    gce.observers.append(lambda _call: gce.get_holder(ALIAS) == "app-2" and attached.set())
    interrupt_move(gce, ansible_for(gce), signal.SIGINT, EXECUTION_MODES["subprocess"])
    assert attached.wait(60)
