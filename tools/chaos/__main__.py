"""Runs seeded random fault sequences in parallel labs, and prints each result and a summary."""

import argparse
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor

from tools.chaos.faults import PROVIDERS
from tools.chaos.sequences import run_seeds


def format_summary(provider, results):
    outages = [result.outage for result in results if result.outage is not None]
    summary = f"{provider}: {len(outages)} of {len(results)} sequences passed"
    if outages:
        summary += f"; outage: median {statistics.median(outages):.1f} s, longest {max(outages):.1f} s"
    if failed_seeds := sorted(result.seed for result in results if result.outage is None):
        summary += f"; failed seeds: {' '.join(map(str, failed_seeds))}"
    return summary


def main():
    parser = argparse.ArgumentParser(prog="make chaos OPTIONS=", description=__doc__)
    parser.add_argument("--provider", choices=PROVIDERS, help="default: both")
    parser.add_argument("--seeds", type=int, nargs="+", help="run these seeds instead of 1 to COUNT")
    parser.add_argument("--count", type=int, default=100, help="sequences for each provider (default: %(default)s)")
    parser.add_argument("--labs", type=int, default=4, help="parallel labs for each provider (default: %(default)s)")
    options = parser.parse_args()
    providers = [options.provider] if options.provider else PROVIDERS
    seeds = options.seeds or range(1, options.count + 1)
    with ProcessPoolExecutor(options.labs * len(providers)) as pool:
        futures = [
            pool.submit(run_seeds, provider, seeds[index :: options.labs])
            for provider in providers
            for index in range(options.labs)
        ]
        results = [result for future in futures for result in future.result()]
    for provider in providers:
        print(format_summary(provider, [result for result in results if result.provider == provider]))
    return int(any(result.outage is None for result in results))


if __name__ == "__main__":
    sys.exit(main())
