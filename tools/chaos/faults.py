"""The faults of a sequence, and their seeded selection."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

from tests.lab.scenarios import KEEPALIVED_UNIT

PROVIDERS = ("linode", "gce")


@dataclass(frozen=True)
class Fault:
    # Called with the lab, a host name and a duration in seconds, which only the transient faults use.
    inject: Callable
    # The host cannot serve until the sequence has ended.
    is_persistent: bool = False
    providers: tuple[str, ...] = PROVIDERS


@dataclass(frozen=True)
class Step:
    fault: Fault
    # The host's index in the list of the master and the standbys at the start of the sequence.
    host_index: int
    duration: float
    delay_after: float

    def __str__(self):
        return f"{self.fault.inject.__name__}({self.host_index})"


def kill_host(lab, name, _duration):
    lab.kill_host(name)


def shut_down_host(lab, name, _duration):
    lab.power_off_host(name, gracefully=True)


def isolate_host(lab, name, _duration):
    lab.set_filter(isolated={*lab.isolated_hosts, name})


def stop_service(lab, name, _duration):
    lab.hosts[name].run("systemctl", "stop", "lab-service")


def stop_agent(lab, name, _duration):
    lab.hosts[name].run("systemctl", "stop", "cloudnet-failover")


def deny_permissions(lab, name, _duration):
    lab.gce.deny_permissions(name)


def reboot_host(lab, name, _duration):
    lab.power_off_host(name)
    lab.hosts[name].boot()


def flap_service(lab, name, duration):
    stop_service(lab, name, duration)
    time.sleep(duration)
    lab.hosts[name].run("systemctl", "start", "lab-service")


def kill_agent(lab, name, _duration):
    _send_signal(lab, name, "cloudnet-failover", "KILL")


def freeze_agent(lab, name, _duration):
    _send_signal(lab, name, "cloudnet-failover", "STOP")


def kill_keepalived(lab, name, _duration):
    _send_signal(lab, name, KEEPALIVED_UNIT, "KILL")


def kill_frr(lab, name, _duration):
    _send_signal(lab, name, "frr", "KILL")


def restart_link(lab, name, duration):
    lab.restart_link(name, duration)


def flush_loopback(lab, name, _duration):
    lab.hosts[name].run_ip("address flush dev lo scope global")


def drop_packets(lab, name, duration):
    _apply_rules(lab, [f"iifname {name} drop"], duration)


def block_all_vrrp(lab, _name, duration):
    _apply_rules(lab, ["meta l4proto 112 drop"], duration)


def block_outgoing_vrrp(lab, name, duration):
    _apply_rules(lab, [f"iifname {name} meta l4proto 112 drop"], duration)


def fail_api_calls(lab, _name, duration):
    _inject_api_fault(lab, "503", duration)


def rate_limit_api_calls(lab, _name, duration):
    _inject_api_fault(lab, "429", duration)


def lose_api_responses(lab, _name, duration):
    _inject_api_fault(lab, "applied-timeout", duration)


def take_address(lab, name, _duration):
    lab.hosts[name].run("cloudnet-failover", "take", "--timeout=3", fails=None)


def step_aside(lab, name, _duration):
    lab.hosts[name].run("cloudnet-failover", "step-aside", "--timeout=3", fails=None)


def _send_signal(lab, name, unit, signal_name):
    # An earlier fault may have left the unit without a process.
    lab.hosts[name].run("systemctl", "kill", f"--signal={signal_name}", unit, fails=None)


def _apply_rules(lab, rules, duration):
    lab.set_filter(isolated=lab.isolated_hosts, rules=rules)
    time.sleep(duration)
    lab.set_filter(isolated=lab.isolated_hosts)


def _inject_api_fault(lab, fault, duration):
    """Return at once, so that the next faults occur while the API fails."""
    end_time = time.monotonic() + 2 * duration
    lab.gce.interceptors.append(
        lambda call: time.monotonic() < end_time and call.path.startswith("/compute/") and fault
    )


FAULTS = (
    *(Fault(inject, True) for inject in (kill_host, shut_down_host, isolate_host, stop_service, stop_agent)),
    Fault(deny_permissions, True, ("gce",)),
    *map(Fault, (reboot_host, flap_service, kill_agent, freeze_agent, kill_keepalived, take_address, step_aside)),
    *map(Fault, (drop_packets, block_all_vrrp, block_outgoing_vrrp)),
    *(Fault(inject, providers=("linode",)) for inject in (kill_frr, restart_link, flush_loopback)),
    *(Fault(inject, providers=("gce",)) for inject in (fail_api_calls, rate_limit_api_calls, lose_api_responses)),
)


def generate_steps(provider, seed, host_count):
    """Return 2 to 4 steps. At least one host has no persistent fault, so the address must be served afterwards."""
    generator = random.Random(f"{provider}-{seed}")
    available_indexes = list(range(host_count))
    steps = []
    for _ in range(generator.randint(2, 4)):
        candidates = [fault for fault in FAULTS if provider in fault.providers]
        fault = generator.choice(
            [fault for fault in candidates if len(available_indexes) > 1 or not fault.is_persistent]
        )
        # Prefer the first available host, which is the master or its successor.
        host_index = generator.choice([available_indexes[0], *available_indexes])
        if fault.is_persistent:
            available_indexes.remove(host_index)
        steps.append(Step(fault, host_index, round(generator.uniform(0.3, 3), 1), round(generator.uniform(0, 1.5), 1)))
    return steps
