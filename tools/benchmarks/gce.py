"""The Compute Engine modules, with a service account's key. They have no peer, so each row shows its floor."""

import json
import time

from tests.simulator.gce import Gce
from tests.support.ansible import build_task
from tools.benchmarks.timing import LATENCY, Row, create_runner, is_selected, measure

ZONE, STANDBY_ZONE = "us-central1-a", "us-central1-b"
ALIAS, FORWARDED, STATIC, NAME = "10.128.0.50", "10.128.0.70", "203.0.113.10", "www.example.com"
SUBNETWORK = {"region": "us-central1", "subnetwork": "default"}
HOLDER, TARGET = {"zone": ZONE, "instance": "web-1"}, {"zone": STANDBY_ZONE, "instance": "web-2"}
OPERATION_SECONDS = 1.3

# Each makes one round of Compute Engine calls, after the call for a token.
UNCHANGED_TASKS = {
    "gce_secondary_range": SUBNETWORK | {"name": "pods", "cidr": "10.4.0.0/14"},
    "gce_secondary_range_info": SUBNETWORK,
    "gce_alias_ip": HOLDER | {"aliases": ALIAS},
    "gce_alias_ip_info": {"aliases": ALIAS},
    "gce_external_ip": HOLDER | {"address": STATIC},
    "gce_forwarding_rule": HOLDER | {"addresses": FORWARDED},
    "gce_rdns": {"address": STATIC, "state": "absent"},
}


class Benchmark:
    """Each `measure_` method yields one row, or none if ROWS excludes it."""

    def __init__(self, gce, directory):
        self.gce, self.ansible = gce, create_runner(directory, gce)
        key_path = self.ansible.write("key.json", json.dumps(gce.create_key()))
        del self.ansible.environment["GCP_ACCESS_TOKEN"]
        self.ansible.environment["GCP_SERVICE_ACCOUNT_FILE"] = str(key_path)
        gce.reserve_address(STATIC)

    def reset_project(self, instance_count, prepare):
        gce = self.gce
        for resources in (gce.instances, gce.forwarding_rules, gce.target_instances, gce.outages):
            resources.clear()
        gce.add_subnetwork("default", "10.128.0.0/20", ranges={"pods": "10.4.0.0/14"})
        gce.add_instance("web-1", address="10.128.0.2", aliases=[ALIAS], external=STATIC)
        gce.add_instance("web-2", address="10.128.0.3", zone=STANDBY_ZONE)
        gce.add_forwarding_rule(FORWARDED, "web-1")
        gce.add_target_instance("web-2")
        for number in range(instance_count):
            gce.add_instance(f"vm-{number}", address=f"10.6.{number // 256}.{number % 256}")
        if prepare:
            prepare(gce)

    def measure_command(self, title, command, sequential_call_count, *, instance_count=0, prepare=None, **options):
        if is_selected(title):
            timing = measure(command, self.gce, before=lambda: self.reset_project(instance_count, prepare), **options)
            yield Row(title, timing, sequential_call_count * LATENCY)

    def measure_task(self, title, module, arguments, sequential_call_count, loop=None, **options):
        tasks = [build_task(module, module, arguments, **({"loop": loop} if loop else {}))]
        return self.measure_command(title, lambda: self.ansible.run_tasks(tasks), sequential_call_count, **options)


def iter_rows(directory):
    with Gce(latency=LATENCY) as gce:
        benchmark = Benchmark(gce, directory)
        for module, arguments in UNCHANGED_TASKS.items():
            yield from benchmark.measure_task(f"`{module}`, no change", module, arguments, 2)
        for measure_rows in (_measure_lists, _measure_moves, _measure_slow_operation, _measure_loops_and_commands):
            yield from measure_rows(benchmark)


def _measure_lists(benchmark):
    for size in (10, 100):
        # A token, two rounds of reads, the write, its wait, and the read that confirms it.
        ranges = [{"name": f"r{number}", "cidr": "/24"} for number in range(size)]
        arguments = SUBNETWORK | {"ranges": ranges, "pool": "10.8.0.0/16"}
        yield from benchmark.measure_task(f"Add {size} ranges from a pool", "gce_secondary_range", arguments, 6)
        arguments = TARGET | {"aliases": [f"10.5.{number}.0/24" for number in range(size)]}
        yield from benchmark.measure_task(f"Add {size} aliases", "gce_alias_ip", arguments, 6)
        arguments = {"instances": [f"vm-{number}" for number in range(size)]}
        title = f"Describe {size} instances"
        yield from benchmark.measure_task(title, "gce_alias_ip_info", arguments, 3, instance_count=size)
        yield from _measure_concurrent_writes(benchmark, size)


def _measure_concurrent_writes(benchmark, size):
    arguments = TARGET | {"addresses": [f"10.128.1.{number}" for number in range(size)]}
    yield from benchmark.measure_task(f"Create {size} forwarding rules", "gce_forwarding_rule", arguments, 7)
    addresses = [f"198.51.100.{number}" for number in range(size)]

    def add_mail_servers(gce):
        gce.forward_records[NAME] = addresses
        for number, address in enumerate(addresses):
            gce.add_instance(f"mail-{number}", address=f"10.7.0.{number}", external=address)

    title, arguments = f"Set reverse DNS of {size} addresses", {"address": addresses, "rdns": NAME}
    yield from benchmark.measure_task(title, "gce_rdns", arguments, 5, prepare=add_mail_servers)


def _measure_moves(benchmark):
    arguments = TARGET | {"address": STATIC, "move": True}
    yield from benchmark.measure_task("Move an external address", "gce_external_ip", arguments, 9)
    yield from benchmark.measure_task(
        "Move a forwarding rule out of a zone that does not answer",
        "gce_forwarding_rule",
        TARGET | {"addresses": FORWARDED, "move": True},
        5,
        prepare=lambda gce: gce.start_zone_outage(ZONE, "hang"),
    )
    for size in (500, 5000):
        title, arguments = f"Move an alias among {size:,} instances", TARGET | {"aliases": ALIAS, "move": True}
        yield from benchmark.measure_task(title, "gce_alias_ip", arguments, 8 + size // 500, instance_count=size)


def _measure_slow_operation(benchmark):
    gce, response_times = benchmark.gce, {}
    gce.operation_seconds = OPERATION_SECONDS
    gce.observers.append(lambda call: response_times.update({call.method: time.monotonic()}))
    title = f"Add an alias, with an operation of {OPERATION_SECONDS} s"
    for row in benchmark.measure_task(title, "gce_alias_ip", TARGET | {"aliases": "/32"}, 5):
        delay = response_times["GET"] - response_times["PATCH"] - OPERATION_SECONDS
        row.work += f" (last response {delay:.2f} s after its end)"
        row.sequential_seconds += OPERATION_SECONDS
        yield row
    gce.operation_seconds = 0
    gce.observers.pop()


def _measure_loops_and_commands(benchmark):
    for module, arguments in UNCHANGED_TASKS.items():
        for size in (10, 100):
            title = f"`{module}`, loop of {size}, no change"
            yield from benchmark.measure_task(title, module, arguments, 1 + size, loop=list(range(size)), repeats=1)
        text = " ".join(f"{name}={value}" for name, value in arguments.items())
        yield from benchmark.measure_command(
            f"`{module}`, ad hoc", lambda module=module, text=text: benchmark.ansible.run_adhoc(module, text), 2
        )
