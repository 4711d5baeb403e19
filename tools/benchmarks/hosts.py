"""The roles with their members, in the lab, side by side with release 1.1.0. It needs root.

A set-up is timed once. Release 1.1.0 runs each other row once too, unless REPEATS is set.
"""

import os
import tempfile
from dataclasses import dataclass
from functools import partial
from itertools import cycle

from tests.lab.gce import GceLab
from tests.lab.linode import LinodeLab
from tools.benchmarks.timing import LATENCY, REPEATS, Row, disable_recorder, is_selected, measure

RELEASE = "1.1.0"
RELEASE_REPEATS = int(os.environ.get("REPEATS", "1"))
SETUP, RERUN, SWITCH, STATUS = "`failover_ip`, set-up", "`failover_ip`, rerun", "`failover_switch`", "`failover_status`"
HOST_RERUN, AD_HOC_RERUN = "`failover_host`, rerun", "`failover_host`, ad hoc, rerun"
# For the floor of a row without a peer: the API calls that cannot overlap, and the elections of three adverts each.
SEQUENTIAL_SECONDS = {SETUP: 11 * LATENCY + 1.2, RERUN: 5 * LATENCY, SWITCH: 0.6, STATUS: 0.0}


@dataclass(frozen=True)
class Shape:
    cloud: str
    member_count: int
    address_count: int
    extra_works: tuple = ()
    pipelining: bool = True
    # False where the release takes minutes.
    has_peer: bool = True

    def format_title(self, work):
        addresses = f"{self.address_count} address{'es' * (self.address_count > 1)}"
        return (
            f"{work}, {self.cloud}, {self.member_count} members, {addresses}{', no pipelining' * (not self.pipelining)}"
        )


SHAPES = (
    Shape("Linode", 2, 1, (HOST_RERUN, AD_HOC_RERUN)),
    Shape("Linode", 2, 10),
    Shape("Linode", 6, 1, (STATUS,)),
    Shape("GCE", 2, 1, (HOST_RERUN,)),
    Shape("GCE", 2, 10),
    Shape("GCE", 6, 1),
    Shape("Linode", 3, 2, pipelining=False),
    Shape("Linode", 2, 50, has_peer=False),
    Shape("GCE", 2, 50, has_peer=False),
)


def iter_rows(directory):
    for shape in SHAPES:
        works = [work for work in (SETUP, RERUN, SWITCH, *shape.extra_works) if is_selected(shape.format_title(work))]
        if not works:
            continue
        timings = measure_shape(directory, shape, works, None, REPEATS)
        peer_works = [work for work in works if shape.has_peer and work != STATUS]
        peer_timings = measure_shape(directory, shape, peer_works, RELEASE, RELEASE_REPEATS) if peer_works else {}
        for work in works:
            title, sequential_seconds = shape.format_title(work), SEQUENTIAL_SECONDS.get(work, 0.0)
            yield Row(title, timings[work], sequential_seconds, f"release {RELEASE}", peer_timings.get(work))


def measure_shape(directory, shape, works, release, repeats):
    """Set a group up in a new lab, and return the timing of each of `works`."""
    lab_class, network = (LinodeLab, "192.0.2") if shape.cloud == "Linode" else (GceLab, "10.128.9")
    addresses = [f"{network}.{100 + index}" for index in range(shape.address_count)]
    options = {"pipelining": shape.pipelining, "release": release}
    with lab_class(tempfile.mkdtemp(dir=directory), shape.member_count, addresses, **options) as lab:
        disable_recorder(lab.ansible)
        lab.cloud.latency = LATENCY
        if shape.cloud == "GCE":
            lab.gce.operation_seconds = lab.gce.release_seconds = 0
        targets = cycle([lab.names[1], lab.names[0]])
        host_variables = {"provider": lab.provider, "hosts": "web", "address": addresses}
        run_failover_ip = partial(lab.run_role, "failover_ip", failover_ip_address=addresses)
        run_failover_host = partial(
            lab.run_role, "failover_host", **{f"failover_host_{name}": value for name, value in host_variables.items()}
        )
        commands = {
            RERUN: run_failover_ip,
            SWITCH: lambda: lab.switch_address(addresses, next(targets)),
            STATUS: partial(lab.run_role, "failover_status", failover_status_hosts="web"),
            HOST_RERUN: run_failover_host,
            AD_HOC_RERUN: partial(run_failover_host, ad_hoc=True),
        }
        timings = {SETUP: measure(run_failover_ip, lab.cloud, repeats=1)}
        wait_for_group = partial(lab.restore_all_hosts, addresses[-1])
        for work in filter(commands.__contains__, works):
            timings[work] = measure(commands[work], lab.cloud, before=wait_for_group, repeats=repeats)
    return timings
