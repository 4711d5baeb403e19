"""For each role with members, check mode reports what the run then does, from seeded random states."""

import os
import random

import pytest

from tests.lab.linode import IPV4, OTHER_IPV4, LinodeLab
from tests.lab.machine import wait_until

SEEDS = range(int(os.environ.get("CHECK_MODE_SEEDS", "3")))
ADDRESSES = [IPV4, OTHER_IPV4]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with LinodeLab(tmp_path_factory.mktemp("check-mode"), host_count=3) as lab:
        for role in ("failover_ip", "failover_host", "failover_switch", "failover_status", "failover_maintenance"):
            lab.variables[f"{role}_hosts"] = "web"
        lab.variables["failover_host_provider"] = "linode"
        lab.run_role("failover_ip", failover_ip_address=IPV4)
        yield lab


def randomize_state(lab, generator):
    for host in lab.hosts.values():
        host.run_shell("systemctl start lab-service; cloudnet-failover join")
    master, faulty, _other = generator.sample(lab.names, 3)
    lab.hosts[master].run("cloudnet-failover", "take")
    match generator.choice(["service down", "maintenance", "file deleted"]):
        case "service down":
            lab.hosts[faulty].run("systemctl", "stop", "lab-service")
            wait_until(lambda: lab.get_status(faulty, IPV4).startswith("out"))
        case "maintenance":
            lab.hosts[faulty].run("cloudnet-failover", "leave")
        case "file deleted":
            lab.hosts[faulty].run_shell("rm -f /etc/sysctl.d/*cloudnet*")


def iter_requests(lab, generator):
    """Yield the role, flags and variables of each run."""
    limit = ["--limit", ",".join(generator.sample(lab.names, generator.randint(1, 3)))]
    yield "failover_status", [], {"failover_status_require_standby": generator.choice([True, False])}
    yield "failover_switch", [], {"failover_switch_address": IPV4, "failover_switch_to": generator.choice(lab.names)}
    yield "failover_maintenance", limit, {"failover_maintenance_state": "present"}
    settings = {"failover_host_check_rise": generator.choice([1, 2])}
    yield "failover_host", generator.choice([[], limit]), settings | {"failover_host_address": IPV4}
    request = {
        "failover_ip_address": OTHER_IPV4,
        "failover_ip_state": generator.choice(["present", "present", "absent"]),
    }
    yield "failover_ip", [], settings | request | {"failover_ip_allow_interruption": generator.choice([True, False])}


def get_outcome(run):
    changes = sorted((item["task"], item["host"], str(item.get("diff"))) for item in run.results if item.get("changed"))
    stats = run.stats
    if status := stats.get("failover_status_result"):
        stats = status["masters"], [row["state"] for row in status["members"]]
    return changes, run.errors, stats


def take_snapshot(lab):
    filters = "-type f -newer /etc/hostname ! -name '*.pyc' ! -name 'history*'"
    directories = "/etc /usr/local /var/lib/cloudnet-failover"
    command = f"find {directories} {filters} | sort | xargs sha256sum; cloudnet-failover status"
    lines = [f"{name}: {line}" for name, host in lab.hosts.items() for line in host.run_shell(command).splitlines()]
    return [len(lab.linode.writes), *lines]


@pytest.mark.parametrize("seed", SEEDS)
def test_check_mode_from_random_state_equals_run(lab, seed):
    generator = random.Random(seed)
    randomize_state(lab, generator)
    for role, flags, variables in iter_requests(lab, generator):
        for host in lab.hosts.values():
            host.run("cloudnet-failover", "wait")
        before = take_snapshot(lab)
        preview = lab.run_role(role, "--check", "--diff", *flags, fails=None, **variables)
        assert take_snapshot(lab) == before, role
        run = lab.run_role(role, "--diff", *flags, fails=bool(preview.returncode), **variables)
        assert get_outcome(preview) == get_outcome(run), role
