"""Site selection, and the convergence of concurrent switches."""

import socket
import threading
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover import dns_switch, probes
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover.dns_modules import (
    Record,
    WriteResult,
    get_address_type,
)
from tests.unit.failover.dns.steps import create_context

SITES = {
    "a": ["192.0.2.1", "2001:db8::1"],
    "b": ["192.0.2.2"],
    "c": ["192.0.2.3", "192.0.2.33", "2001:db8::3"],
    "d": ["2001:db8::4"],
}


def build_records(addresses, switched=True):
    return [
        Record("www.example.com", get_address_type(address), address, 60, switched=switched) for address in addresses
    ]


def plan_switch(current, **variables):
    hosts = {site: {"failover_switch_host_addresses": addresses} for site, addresses in SITES.items()}
    context = create_context("failover_switch", hosts, hosts="all", name="www", check_interval=0, **variables)
    candidates = [variables["to"]] if "to" in variables else list(SITES)
    return dns_switch.plan_dns_switch(
        context, dns_switch.parse_switch_name(context), candidates, build_records(current)
    )


class FakeNetwork:
    def __init__(self):
        self.failure_counts, self.probe_counts = Counter(), Counter()
        self.unroutable = set()
        self._lock = threading.Lock()

    def run_check(self, _check, address):
        with self._lock:
            self.probe_counts[address] += 1
            has_failed = self.probe_counts[address] <= self.failure_counts[address] or address in self.unroutable
        return "port 443 times out" if has_failed else None

    def check_route(self, address):
        if address in self.unroutable:
            raise probes.LocalProbeError(f"no route to {address}")


@pytest.fixture
def network(monkeypatch):
    network = FakeNetwork()
    monkeypatch.setattr(probes, "run_check", network.run_check)
    monkeypatch.setattr(probes, "check_route", network.check_route)
    return network


@pytest.mark.parametrize(("failure_count", "expected"), [(2, "a"), (3, "b")])
def test_site_is_down_only_after_several_failed_probes(network, failure_count, expected):
    network.failure_counts["2001:db8::1"] = failure_count
    assert plan_switch(SITES["a"], check_port=443).to == expected


@pytest.mark.parametrize(
    ("current", "sticky", "down", "expected"),
    [
        (SITES["c"], False, [], "a"),
        (SITES["c"], True, [], "c"),
        (["192.0.2.3"], True, [], "c"),
        (SITES["c"], True, ["192.0.2.33"], "a"),
        (["198.51.100.1"], True, [], "a"),
    ],
)
def test_sticky_prefers_healthy_current_site(network, current, sticky, down, expected):
    network.failure_counts.update(dict.fromkeys(down, 99))
    assert plan_switch(current, check_port=443, sticky=sticky).to == expected


def test_all_sites_down_is_error_that_names_each_site(network):
    network.failure_counts.update({addresses[0]: 99 for addresses in SITES.values()})
    with pytest.raises(TaskError, match=r"a: at 192\.0\.2\.1, port 443 times out; b: .*; d: .*nothing was changed"):
        plan_switch(SITES["a"], check_port=443)


def test_local_error_is_raised_only_where_it_decides(network):
    network.unroutable = {"2001:db8::1", "2001:db8::3", "2001:db8::4"}
    with pytest.raises(probes.LocalProbeError, match="2001:db8::1"):
        plan_switch(SITES["a"], check_port=443)
    assert plan_switch(SITES["b"], check_port=443, sticky=True).to == "b"
    network.failure_counts["192.0.2.1"] = 99
    assert plan_switch(SITES["a"], check_port=443).to == "b"


def test_sites_are_probed_in_parallel_and_later_sites_are_not_awaited(monkeypatch):
    started, released = threading.Barrier(3, timeout=30), threading.Event()

    def run_check(_check, address):
        started.wait()
        if address == "127.0.0.3":
            released.wait(60)
        return "refused" if address == "127.0.0.1" else None

    monkeypatch.setattr(probes, "run_check", run_check)
    sites = {"a": ["127.0.0.1"], "b": ["127.0.0.2"], "c": ["127.0.0.3"]}
    assert probes.select_healthy_site(probes.Probe(probes.CheckConfig(port=1), 1, 0), sites) == "b"
    released.set()


def test_missing_address_family_is_local_error(monkeypatch):
    def create_socket(*_arguments):
        raise OSError(97, "Address family not supported by protocol")

    monkeypatch.setattr(socket, "socket", create_socket)
    with pytest.raises(probes.LocalProbeError, match=r"Address family not supported.*local error"):
        probes.select_healthy_site(probes.Probe(probes.CheckConfig(port=1), 3, 0), {"a": ["::1"]})


def iter_switch_steps(zone, site, results):
    """Yield between API calls. Like Linode's, each call changes one record, by the id from an earlier read."""
    switch = plan_switch(zone.values(), to=site)
    while switch.records:
        yield
        listed = dict(zone)
        for item in switch.records:
            desired = item.get("value", [])
            desired = [desired] if isinstance(desired, str) else desired
            current = {key: value for key, value in listed.items() if get_address_type(value) == item["type"]}
            retained = {value: key for key, value in current.items() if value in desired}
            unused_ids = [key for key in current if key not in retained.values()]
            for value in (value for value in desired if value not in retained):
                yield
                zone[unused_ids.pop() if unused_ids else object()] = value
            for key in unused_ids:
                yield
                zone.pop(key, None)
        yield
        switch = dns_switch.reconcile_dns_switch(switch, WriteResult(), build_records(zone.values()))
    results.append(switch)


@settings(max_examples=max(300, settings().max_examples))
@given(st.permutations(list(SITES)), st.randoms(use_true_random=False))
def test_concurrent_switches_end_with_one_complete_site(sites, random):
    zone, results = dict(enumerate(SITES[sites[0]])), []
    running = [iter_switch_steps(zone, site, results) for site in sites[1:3]]
    for steps in running:
        next(steps)
    while running:
        if next(steps := random.choice(running), "finished"):
            running.remove(steps)
    assert sorted(zone.values()) in [SITES[site] for site in sites[1:3]]
    assert [switch.failure for switch in results] == [None, None]


def test_failed_verification_does_not_roll_back_later_switch():
    switch = replace(plan_switch(SITES["a"], to="b"), failure="At 192.0.2.2, port 443 times out.")
    switch = dns_switch.reconcile_dns_switch(switch, WriteResult(), build_records(SITES["c"]))
    assert (switch.records, switch.to, switch.selected_site) == ([], "c", "b")


def test_persistent_other_writer_ends_switch_with_failure():
    switch = plan_switch(SITES["a"], to="b")
    while switch.records:
        switch = dns_switch.reconcile_dns_switch(switch, WriteResult(), build_records(["198.51.100.1"]))
    assert "still differs after 5 writes" in switch.failure


def test_missing_mark_is_written_again():
    switch = plan_switch(SITES["a"], to="b")
    switch = dns_switch.reconcile_dns_switch(switch, WriteResult(), build_records(SITES["b"], switched=False))
    assert (switch.records[0]["value"], switch.records[0]["switched"]) == (SITES["b"], True)
