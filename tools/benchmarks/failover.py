"""Outages and idle cost in the lab's Linode mode with default settings, beside the vendor's two recipes.

ROWS selects rows by a regular expression, RUNS sets the samples for each row, and BUSY_SECONDS and IDLE_SECONDS set
the durations of those rows.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager

from tests.lab.linode import IPV4, PRIMARY, ROUTE_SERVER, SECONDARY, LinodeLab, start_bgpd_on_boot
from tests.lab.machine import wait_until
from tests.lab.probe import PORT
from tools.benchmarks.timing import is_selected

RUNS = int(os.environ.get("RUNS", "5"))
BUSY_SECONDS = int(os.environ.get("BUSY_SECONDS", "300"))
IDLE_SECONDS = int(os.environ.get("IDLE_SECONDS", "60"))
IDLE_ADDRESSES = [f"192.0.2.{100 + index}" for index in range(10)]

# The timers are those of Linode's own BGP client.
VENDOR_FRR_CONF = """
ipv6 nht resolve-via-default
route-map role permit 10
 set community {community}
router bgp 65001
 bgp router-id {router_id}
 no bgp ebgp-requires-policy
 neighbor {route_server} remote-as external
 neighbor {route_server} ebgp-multihop 10
 neighbor {route_server} update-source {source}
 neighbor {route_server} capability extended-nexthop
 neighbor {route_server} timers 3 9
 neighbor {route_server} timers connect 5
 address-family ipv4 unicast
  {announcement}
"""
VENDOR_ANNOUNCEMENT = f"network {IPV4}/32 route-map role"
# The guide's timers. It starts and stops the BGP client on each transition. Here the session stays up and only the
# announcement changes, which favors the vendor.
VENDOR_KEEPALIVED_CONF = """
vrrp_script service {{
    script "/usr/bin/bash -c </dev/tcp/127.0.0.1/{port}"
    interval 5
    fall 2
    rise 2
}}
vrrp_instance vendor {{
    state BACKUP
    nopreempt
    interface eth0
    virtual_router_id 10
    priority 100
    advert_int 1
    unicast_src_ip {source}
    unicast_peer {{
        {peer}
    }}
    virtual_ipaddress {{
        {address}/32
    }}
    track_script {{
        service
    }}
    notify_master "/usr/bin/sh /opt/announce"
    notify_backup "/usr/bin/sh /opt/announce no"
    notify_fault "/usr/bin/sh /opt/announce no"
}}
"""
VENDOR_NOTIFY_SCRIPT = f'vtysh -c configure -c "router bgp" -c "address-family ipv4" -c "$1 {VENDOR_ANNOUNCEMENT}"\n'


@contextmanager
def start_group(addresses):
    with tempfile.TemporaryDirectory() as directory, LinodeLab(directory, spare_ipv4=addresses) as lab:
        lab.run_role("failover_ip", failover_ip_address=addresses)
        yield lab


@contextmanager
def start_vendor_group(*, uses_keepalived):
    """Without keepalived, both hosts always announce: web-1 as primary and web-2 as secondary."""
    with tempfile.TemporaryDirectory() as directory, LinodeLab(directory) as lab:
        for name, peer, community in zip(lab.names, reversed(lab.names), (PRIMARY, SECONDARY), strict=True):
            host = lab.hosts[name]
            host.run_ip(f"address add {IPV4}/32 dev lo")
            frr_conf = VENDOR_FRR_CONF.format(
                community=PRIMARY if uses_keepalived else community,
                route_server=ROUTE_SERVER,
                router_id=lab.get_ipv4(name),
                source=lab.get_ipv6(name),
                announcement="" if uses_keepalived else VENDOR_ANNOUNCEMENT,
            )
            start_bgpd_on_boot(host, frr_conf)
            host.run("systemctl", "start", "frr")
            if uses_keepalived:
                values = {"source": lab.get_ipv4(name), "peer": lab.get_ipv4(peer), "address": IPV4, "port": PORT}
                host.write_file("/etc/keepalived/keepalived.conf", VENDOR_KEEPALIVED_CONF.format(**values))
                host.write_file("/opt/announce", VENDOR_NOTIFY_SCRIPT)
                host.run("systemctl", "start", "keepalived")
        with lab.linode.lock:
            lab.linode.add_shares("web-2", IPV4)
        yield lab


def measure_outage(lab, master, standby, inject_fault, period):
    # The outage depends on the time since the last advert, keepalive or check, which repeat within `period` seconds.
    time.sleep(random.uniform(0, period))
    with lab.probe_address(IPV4) as probe:
        inject_fault()
        wait_until(lambda: lab.list_route_targets(IPV4) == [standby], 60)
    assert probe.servers == [master, standby], probe.servers
    return probe.outage


def measure_host_death(lab, master, standby):
    outage = measure_outage(lab, master, standby, lambda: lab.set_filter(isolated=[master]), period=3)
    lab.set_filter()
    return outage


def measure_service_death(lab, master, standby):
    host = lab.hosts[master]
    outage = measure_outage(lab, master, standby, lambda: host.run("systemctl", "stop", "lab-service"), period=5)
    host.run("systemctl", "start", "lab-service")
    return outage


def measure_switch(lab, _master, standby):
    with lab.probe_address(IPV4) as probe:
        lab.switch_address(IPV4, standby)
        assert lab.wait_for_single_master(IPV4) == standby
    return probe.outage


def report_outages(title, outages):
    median = statistics.median(outages)
    print(f"{title}: median {median:.2f} s of {', '.join(f'{outage:.2f}' for outage in outages)}", flush=True)
    return median


def report_repeated_fault(measure):
    return lambda title, lab: report_outages(
        title, [measure(lab, *lab.wait_for_steady_state(IPV4)) for _ in range(RUNS)]
    )


@contextmanager
def report_false_failovers(title, lab):
    def count_elections():
        return sum(lab.get_journal(name).count("Entering MASTER STATE") for name in lab.names)

    master, _standby = lab.wait_for_steady_state(IPV4)
    election_count = count_elections()
    assert election_count, "The journal does not show the first election."
    with lab.probe_address(IPV4) as probe:
        yield lab.hosts[master]
    print(f"{title}: {count_elections() - election_count} false failovers, {probe.lost_count} probes lost", flush=True)


def report_check_faults(title, lab):
    """One dropped SYN delays a check by a second, two make it time out, and a reset fails it."""
    with report_false_failovers(title, lab) as master:
        for packet_count, action in [(1, "drop"), (2, "drop"), (1, "reject with tcp reset")] * RUNS:
            # The first SYN selects the connection, so that the fault affects a single check.
            ruleset = f"""
                table inet lab {{
                    set selected {{ type inet_service; flags dynamic; }}
                    chain input {{
                        type filter hook input priority 0
                        iif != lo accept
                        tcp dport {PORT} tcp flags syn limit rate 1/hour burst 1 packets add @selected {{ tcp sport }}
                        tcp sport @selected limit rate 1/hour burst {packet_count} packets counter {action}
                    }}
                }}
            """
            master.run("nft", "-f", "-", input=ruleset)
            time.sleep(4)
            assert "counter packets 0" not in master.run("nft", "list table inet lab"), "No check was affected."
            master.run("nft", "delete table inet lab")


def report_busy_cpu(title, lab):
    with report_false_failovers(f"{title}, {BUSY_SECONDS} s", lab), ExitStack() as stack:
        for _ in range(2 * os.cpu_count()):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
        time.sleep(BUSY_SECONDS)


def report_idle_cost(title, lab):
    def read_process_file(host, name):
        pid = host.run("systemctl", "show", "--property=MainPID", "--value", "cloudnet-failover").strip()
        return host.read_file(f"/proc/{pid}/{name}")

    def get_cpu_seconds(host):
        """User and system time of the agent and of the commands that it has run."""
        return sum(map(int, read_process_file(host, "stat").rpartition(") ")[2].split()[11:15])) / os.sysconf(
            "SC_CLK_TCK"
        )

    (roles,) = {lab.wait_for_steady_state(address) for address in IDLE_ADDRESSES}
    hosts = {role: lab.hosts[name] for role, name in zip(("master", "standby"), roles, strict=True)}
    initial_seconds = {role: get_cpu_seconds(host) for role, host in hosts.items()}
    time.sleep(IDLE_SECONDS)
    for role, host in hosts.items():
        cpu_share = (get_cpu_seconds(host) - initial_seconds[role]) / IDLE_SECONDS
        megabytes = int(read_process_file(host, "statm").split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        print(f"{title}, {role}: {cpu_share:.2%} of a core, {megabytes:.1f} MB resident", flush=True)


def report_vendor_host_death(title, lab):
    outages = []
    for _ in range(RUNS):
        wait_until(lambda: lab.list_announcements(IPV4) == [("web-1", PRIMARY), ("web-2", SECONDARY)], 90)
        outages.append(measure_host_death(lab, *lab.names))
    return report_outages(title, outages)


def report_vendor_service_death(title, lab):
    def get_roles():
        (master,) = lab.list_route_targets(IPV4) or [None]
        (standby, *_others) = (name for name in lab.names if name != master)
        states = [line for line in lab.get_journal(standby).splitlines() if "Entering" in line]
        return master and states and "BACKUP" in states[-1] and lab.get_hold_time(standby) and (master, standby)

    return report_outages(title, [measure_service_death(lab, *wait_until(get_roles, 90)) for _ in range(RUNS)])


# Each entry has a function that starts a lab, and the rows that share this lab.
SUITES = (
    (
        lambda: start_group([IPV4]),
        {
            "silent host death, ours": report_repeated_fault(measure_host_death),
            "dead service, ours": report_repeated_fault(measure_service_death),
            "planned switch": report_repeated_fault(measure_switch),
            "one slow or lost check": report_check_faults,
            "every core busy": report_busy_cpu,
        },
    ),
    (lambda: start_group(IDLE_ADDRESSES), {"idle agent, ten addresses": report_idle_cost}),
    (lambda: start_vendor_group(uses_keepalived=False), {"silent host death, vendor": report_vendor_host_death}),
    (lambda: start_vendor_group(uses_keepalived=True), {"dead service, vendor": report_vendor_service_death}),
)


def main():
    medians = {}
    for start_lab, rows in SUITES:
        if titles := list(filter(is_selected, rows)):
            with start_lab() as lab:
                medians |= {title: rows[title](title, lab) for title in titles}
    for fault, label in (("dead service", "dead service"), ("silent host death", "outage")):
        if (outage := medians.get(f"{fault}, ours")) and (vendor_outage := medians.get(f"{fault}, vendor")):
            print(f"{label}: ours {outage:.2f} s, vendor {vendor_outage:.2f} s")


if __name__ == "__main__":
    main()
