"""Each DNS provider's modules, the filters and the playbook dns_sync, through every interface."""

import math
import os
from functools import partial

from tests.contract.adapter import load_adapters
from tools.benchmarks.dns_workloads import ZONE, Workloads, build_hosts, build_mixed_records
from tools.benchmarks.timing import LATENCY, Row, is_selected

# The suite has many rows, so each runs once by default.
REPEATS = int(os.environ.get("REPEATS", "1"))
# For each provider: records in a page of a listing, whether pages after the first are fetched concurrently, and
# records created in one sequential round trip.
API_SIZES = {"cloudflare": (5000, True, 3500), "gce": (1000, False, 500), "linode": (500, True, 16)}
# Runs a command, and prints the peak memory of its largest process in kB.
PEAK_MEMORY_SCRIPT = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def iter_rows(directory):
    for provider in load_adapters():
        workloads = Workloads(directory, provider)
        cases = [*iter_small_cases(workloads), *iter_bulk_cases(workloads, 1000), *iter_bulk_cases(workloads, 10_000)]
        for work, build_command, initial_records, sequential_call_count in cases:
            if is_selected(title := f"{provider}: {work}"):
                yield measure_row(workloads, title, build_command(), initial_records, sequential_call_count)


def iter_small_cases(workloads):
    """Yield the title, a function that builds the command, the zone's records, and the sequential call count."""
    one_task = partial(workloads.build_separate_tasks, host := build_hosts(1))
    yield "one task, create", one_task, [], 3
    yield "one task in a zone of 10,000, rerun", one_task, build_hosts(10_000), 2
    yield "one task as a subprocess, create", partial(one_task, vars={"cloudnet_failover_in_process": False}), [], 3
    yield "ad hoc, create", partial(workloads.build_ad_hoc_command, host[0]), [], 3
    yield "info, ad hoc", partial(workloads.build_ad_hoc_command, {"name": "host0"}, "_info"), host, 2
    hosts = build_hosts(50)
    yield "loop of 50, create", partial(workloads.build_loop, hosts), [], 53
    yield "loop of 50, rerun", partial(workloads.build_loop, hosts), hosts, 3
    yield "loop of 50 in a zone of 10,000, rerun", partial(workloads.build_loop, hosts), build_hosts(10_000), 20
    yield "loop of 500, rerun", partial(workloads.build_loop, build_hosts(500)), build_hosts(500), 3
    info = {f"{workloads.module}_info": {"zone": ZONE, "name": "{{ item }}"}, "loop": [item["name"] for item in hosts]}
    yield "info, loop of 50", partial(workloads.build_play, [info]), hosts, 3


def iter_bulk_cases(workloads, count):
    page_size, has_concurrent_pages, records_per_round_trip = API_SIZES[workloads.provider]
    page_count = math.ceil(count / page_size)
    read_count = 1 + (min(page_count, 2) if has_concurrent_pages else page_count)
    records, hosts, subject = build_mixed_records(count), build_hosts(count), f"{count:,} records"
    json_task = partial(workloads.build_json_file_task, records)
    yield f"{subject} from JSON, create", json_task, [], 2 + math.ceil(count / records_per_round_trip)
    yield f"{subject} from JSON, check mode with a diff", partial(json_task, "--check", "--diff"), [], 3
    yield f"{subject} from a zone file, rerun", partial(workloads.build_zone_file_task, records), records, read_count
    yield f"{subject} from `dns_records`, rerun", partial(workloads.build_address_map_task, hosts), hosts, read_count
    yield f"{subject}, `dns_sync`, rerun", partial(workloads.build_dns_sync, records), records, read_count
    info = {f"{workloads.module}_info": {"zone": ZONE}}
    yield f"{subject}, info", partial(workloads.build_play, [info]), records, read_count


def measure_row(workloads, title, command, initial_records, sequential_call_count):
    """For bulk input, the title also gives the peak memory."""
    peak_megabytes = []

    def run_and_measure_memory():
        run = workloads.ansible.run_command("python", "-c", PEAK_MEMORY_SCRIPT, "ansible-playbook", *command.args)
        peak_megabytes.append(int(run.output.split()[-1]) // 1000)
        return run

    is_bulk = " records" in title
    timing = workloads.measure(run_and_measure_memory if is_bulk else command, initial_records, REPEATS)
    return Row(
        title + (f" (peak {max(peak_megabytes)} MB)" if is_bulk else ""), timing, sequential_call_count * LATENCY
    )
