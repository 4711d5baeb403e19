"""Runs seeded random fault sequences against a group of three lab hosts, under a probe.

A sequence passes if the address is served again within MAX_RECOVERY_TIME while its persistent faults last, and if the
group then returns to one master and two standbys with no move and no lost probe.
"""

import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass

from tests.lab.gce import ALIAS, SECONDARY_RANGE, GceLab
from tests.lab.linode import IPV4, LinodeLab
from tests.lab.machine import wait_until
from tools.chaos.faults import generate_steps

HOST_COUNT = 3
MAX_RECOVERY_TIME = 30
# A fault that is still taking effect, such as a frozen agent before its watchdog expires, must not look like recovery.
STABLE_TIME = 2
PROBE_INTERVAL = 0.02
LABS = {
    "linode": (LinodeLab, IPV4, {}),
    "gce": (GceLab, ALIAS, {"failover_ip_secondary_range": SECONDARY_RANGE}),
}


@dataclass(frozen=True)
class SequenceResult:
    provider: str
    seed: int
    # None if the sequence failed.
    outage: float | None


@contextmanager
def start_group(provider):
    lab_class, address, variables = LABS[provider]
    with tempfile.TemporaryDirectory() as directory, lab_class(directory, HOST_COUNT) as lab:
        lab.run_role("failover_ip", failover_ip_address=address, **variables)
        yield lab, address


def wait_for_recovery(lab, address, impaired_hosts):
    """Wait until one host has served for STABLE_TIME, with every other unimpaired host as a standby."""

    def get_serving_host():
        server = lab.get_responding_host(address)
        assert server, f"No host answers at {address}."
        statuses = {name: lab.get_status(name, address) for name in {server, *lab.names} - (impaired_hosts - {server})}
        assert statuses == dict.fromkeys(statuses, "standby") | {server: "master, serving"}, (
            f"{server} answers, the routes lead to {lab.list_route_targets(address)}, and the states are {statuses}."
        )
        return server

    def get_stable_host():
        server = get_serving_host()
        time.sleep(STABLE_TIME)
        assert get_serving_host() == server, f"The address moved away from {server} again."
        return server

    return wait_until(get_stable_host, MAX_RECOVERY_TIME)


def run_sequence(lab, address, steps):
    """Return the longest outage in seconds. Raise AssertionError if the sequence fails."""
    master, _standby = lab.restore_all_hosts(address)
    hosts = sorted(lab.names, key=lambda name: name != master)
    with lab.probe_address(address, interval=PROBE_INTERVAL) as probe:
        for step in steps:
            step.fault.inject(lab, hosts[step.host_index], step.duration)
            time.sleep(step.delay_after)
        master = wait_for_recovery(lab, address, {hosts[step.host_index] for step in steps if step.fault.is_persistent})
    with lab.probe_address(address, interval=PROBE_INTERVAL) as return_probe:
        for host in lab.hosts.values():
            if host.is_running:
                host.run("systemctl", "start", "cloudnet-failover")
        lab.restore_all_hosts(address)
    assert (return_probe.servers, return_probe.lost_count) == ([master], 0), (
        f"When the faults ended, {return_probe.servers} answered and {return_probe.lost_count} probes were lost."
    )
    return probe.outage


def run_seeds(provider, seeds):
    """Run the sequences in one lab, which is replaced after a failure."""
    results = []
    while len(results) < len(seeds):
        with start_group(provider) as (lab, address):
            for seed in seeds[len(results) :]:
                steps = generate_steps(provider, seed, HOST_COUNT)
                title = f"{provider} seed {seed}: " + ", ".join(map(str, steps))
                start_time = int(time.time())
                try:
                    outage = run_sequence(lab, address, steps)
                except AssertionError as error:
                    journals = "".join(
                        f"\n--- {name}\n{lab.get_journal(name, f'--since=@{start_time}')}"
                        for name, host in lab.hosts.items()
                        if host.is_running
                    )
                    print(f"{title}: FAILED: {error}{journals}", flush=True)
                    results.append(SequenceResult(provider, seed, None))
                    break
                print(f"{title}: outage {outage:.1f} s", flush=True)
                results.append(SequenceResult(provider, seed, outage))
    return results
