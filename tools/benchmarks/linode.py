"""Linode's networking modules. linode.cloud is not on PyPI, so no row has a peer."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ansible_collections.cloudnet.failover.plugins.module_utils._core.parallel import MAX_PARALLEL
from tests.simulator.linode import Linode
from tests.support.ansible import build_task
from tools.benchmarks.timing import LATENCY, REPEATS, Row, create_runner, get_median, is_selected, measure

RDNS_NAME = "pool.example.com"
LARGE_REGION_SIZE = 500


@dataclass
class Workload:
    module: str
    # Takes a list of Linodes, each with two addresses.
    build_arguments: Callable
    # The requests for one item that cannot overlap, and how many of them are repeated for each item of a list.
    sequential_call_count: int
    calls_per_item: int
    uses_ranges: bool = False


def list_spare_addresses(nodes):
    return [node.ipv4[1] for node in nodes]


def list_ranges(nodes):
    return [f"2001:db8:{node.id}::/64" for node in nodes]


def list_labels(nodes):
    return [node.label for node in nodes]


RDNS = Workload("linode_rdns", lambda nodes: {"address": list_spare_addresses(nodes), "rdns": RDNS_NAME}, 2, 1)
WORKLOADS = [
    RDNS,
    Workload("ip_share", lambda nodes: {"linode": "standby", "ips": list_spare_addresses(nodes)}, 5, 0),
    Workload("ip_share", lambda nodes: {"linode": "standby", "ips": list_ranges(nodes)}, 8, 3, uses_ranges=True),
    Workload("linode_ip", lambda nodes: {"address": list_spare_addresses(nodes), "reserved": True}, 2, 1),
    Workload("linode_ip_assign", lambda nodes: {"address": list_spare_addresses(nodes), "linode": "standby"}, 4, 1),
    Workload("linode_ipv6_range", lambda nodes: {"linode": list_labels(nodes)}, 3, 2),
    Workload("linode_network_helper", lambda nodes: {"linode": list_labels(nodes), "state": "absent"}, 3, 2),
    Workload("linode_ip_info", lambda nodes: {"linode": list_labels(nodes)}, 2, 1),
]


def iter_rows(directory):
    for title, measure_row in iter_cases():
        if is_selected(title):
            yield Row(title, *measure_row(directory))


def iter_cases():
    """Yield each row's title, and a function that returns its timing and its sequential seconds."""
    yield "Reverse DNS for 50 addresses", partial(measure_workload, RDNS, 50, "list")
    yield "Reverse DNS for 50 addresses, rerun", partial(measure_workload, RDNS, 50, "list", is_rerun=True)
    yield "Reverse DNS for 500 addresses, never rate-limited", partial(measure_workload, RDNS, 500, "list")
    title = f"`linode_ip_assign` among {LARGE_REGION_SIZE} Linodes"
    yield title, partial(measure_move_in_large_region, check_mode=False)
    yield f"{title}, check mode", partial(measure_move_in_large_region, check_mode=True)
    yield "`linode_ip_assign`, new owner for a shared address", measure_shared_move
    for workload in WORKLOADS:
        title = f"`{workload.module}`{', ranges' * workload.uses_ranges}"
        yield f"{title}, one task", partial(measure_workload, workload, 1, "list")
        yield f"{title}, ad hoc", partial(measure_workload, workload, 1, "ad hoc")
        for interface in ("list", "loop"):
            for size in (5, 50):
                yield f"{title}, {interface} of {size}", partial(measure_workload, workload, size, interface)


def measure_workload(workload, size, interface, directory, *, is_rerun=False):
    if is_rerun:
        call_count = 1
    elif interface == "loop":
        call_count = workload.sequential_call_count * size
    else:
        call_count = workload.sequential_call_count + workload.calls_per_item * (math.ceil(size / MAX_PARALLEL) - 1)
    # Long loops vary little.
    repeats = 1 if call_count > 50 else REPEATS
    timings = [measure_once(workload, size, interface, directory, is_rerun) for _ in range(repeats)]
    return get_median(timings), call_count * LATENCY


def measure_once(workload, size, interface, directory, is_rerun):
    with Linode(LATENCY) as linode:
        linode.add_linode("standby")
        nodes = add_nodes(linode, size)
        if workload.uses_ranges:
            for node, cidr in zip(nodes, list_ranges(nodes), strict=True):
                linode.add_range(node, cidr)
        linode.forward_records[RDNS_NAME] = set(list_spare_addresses(nodes))
        linode.rdns = dict.fromkeys(list_spare_addresses(nodes), RDNS_NAME) if is_rerun else {}
        ansible, arguments = create_runner(directory, linode), workload.build_arguments(nodes)
        if interface == "ad hoc":
            command = partial(ansible.run_adhoc, workload.module, json.dumps(arguments))
        elif interface == "loop":
            templates = {option: f"{{{{ item.{option} }}}}" for option in arguments}
            items = [workload.build_arguments([node]) for node in nodes]
            command = partial(ansible.run_tasks, [build_task("work", workload.module, templates, loop=items)])
        else:
            command = partial(ansible.run_tasks, [build_task("work", workload.module, arguments)])
        timing = measure(command, linode, repeats=1)
        assert all(call.status == 200 for call in linode.log)
        return timing


def measure_move_in_large_region(directory, *, check_mode):
    with Linode(LATENCY) as linode:
        arguments = f"address={add_nodes(linode, LARGE_REGION_SIZE)[0].ipv4[1]} linode=node-1"
        flags = ["--check"] if check_mode else []
        command = partial(create_runner(directory, linode).run_adhoc, "linode_ip_assign", arguments, *flags)
        # Check mode reads the share list of every Linode.
        call_count = 4 + check_mode * math.ceil(LARGE_REGION_SIZE / MAX_PARALLEL)
        return measure(command, linode, repeats=1), call_count * LATENCY


def measure_shared_move(directory):
    with Linode(LATENCY) as linode:
        address = add_nodes(linode, 3)[0].ipv4[1]
        for label in ("node-1", "node-2"):
            linode.add_shares(label, address)
        arguments = f"address={address} linode=node-1 shared_with=node-1,node-2"
        command = partial(create_runner(directory, linode).run_adhoc, "linode_ip_assign", arguments)
        # Four reads, three share lists that are each read and written, the move, and two reads to confirm.
        return measure(command, linode, repeats=1), 13 * LATENCY


def add_nodes(linode, count):
    return [linode.add_linode(f"node-{number}", ipv4=2) for number in range(count)]
