"""`make bench-dns-failover`: the time from a site's silent death to the changed record, with the shipped examples.

PROVIDER selects the DNS provider. LOSS_SECONDS=300 first runs that long with 5% of the probes lost.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.lab.dns_failover import SITES, DnsFailoverLab
from tools.benchmarks.timing import LATENCY

REPEATS = int(os.environ.get("REPEATS", "5"))
LOSS_RATE = 0.05
SCRAPE_INTERVAL = 2


def measure_failover(lab):
    dead_site = lab.get_current_site()
    (healthy_site,) = SITES.keys() - {dead_site}
    # An outage starts at any phase of the scrape interval.
    time.sleep(random.uniform(0, SCRAPE_INTERVAL))
    lab.set_dead_sites(dead_site)
    start = time.perf_counter()
    lab.wait_for_site(healthy_site)
    seconds = time.perf_counter() - start
    print(f"{dead_site} to {healthy_site}: {seconds:.1f} s", flush=True)
    lab.set_dead_sites()
    lab.wait_until_idle()
    return seconds


def run_with_loss(lab, seconds):
    write_count, run_count = len(lab.dns.simulator.writes), lab.count_finished_runs()
    lab.server.probe_count, lab.server.loss_rate = 0, LOSS_RATE
    time.sleep(seconds)
    lab.server.loss_rate = 0
    print(f"{seconds:g} s with {lab.server.lost_count} of {lab.server.probe_count} probes lost: ", end="")
    lab.wait_until_idle()
    write_count = len(lab.dns.simulator.writes) - write_count
    print(f"{lab.count_finished_runs() - run_count} checks, {write_count} writes", flush=True)
    if write_count:
        sys.exit("Lost probes caused a switch.")


def main():
    with tempfile.TemporaryDirectory() as directory, DnsFailoverLab(Path(directory), LATENCY) as lab:
        lab.select_provider(os.environ.get("PROVIDER", "cloudflare"))
        lab.wait_until_idle()
        if loss_seconds := float(os.environ.get("LOSS_SECONDS", "0")):
            run_with_loss(lab, loss_seconds)
        median = statistics.median(measure_failover(lab) for _ in range(REPEATS))
    print(f"dns failover: {median:.1f} s")


if __name__ == "__main__":
    main()
