"""Hosts and a client around one router, which represents the cloud's network."""

import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.lab.controller import SSH_USER, Controller
from tests.lab.machine import Machine, Namespace, run_command, wait_until
from tests.lab.probe import PORT, Probe
from tests.lab.service import HEALTH_MODE_FILE, HEALTH_PORT
from tests.simulator.cloudflare import Cloudflare
from tests.support.ansible import ROOT
from tests.support.release import extract_release

# `make lab` builds one image for each Debian release.
IMAGE_DIRECTORY = ROOT / ".cache/lab"
DEBIAN_SUITES = {12: "bookworm", 13: "trixie"}
CLIENT_SUBNET = 99
HEALTH_URL = f"http://www.example.com:{HEALTH_PORT}/health"
SERVICE_UNIT = """
[Unit]
StartLimitIntervalSec=0
[Service]
ExecStart=/usr/bin/python3 -IS /opt/lab-service.py
Nice=-5
[Install]
WantedBy=multi-user.target
"""
LOGGED_UNITS = ("cloudnet-failover", "cloudnet-failover-keepalived", "keepalived")


class Lab:
    """Subclasses add `provider`, `network`, `start_cloud`, `update_routes` and `list_route_targets`."""

    router_runs_daemons = False

    def __init__(self, directory, host_count=2, *, debian=13, pipelining=True, release=None):
        self.directory = Path(directory)
        self.names = [f"web-{number}" for number in range(1, host_count + 1)]
        self.image = (IMAGE_DIRECTORY / DEBIAN_SUITES[debian]).resolve()
        self.pipelining = pipelining
        # The release that playbooks run, such as "1.1.0". None is the working tree. It may change between runs.
        self.release = release
        # Extra variables of every run.
        self.variables = {
            "failover_ip_provider": self.provider,
            "failover_ip_hosts": "web",
            "failover_host_check_port": PORT,
        }
        # Inventory variables, by host name.
        self.host_variables = {name: {"ansible_host": self.get_ipv4(name)} for name in self.names}
        self.isolated_hosts = set()
        self._rules = []
        self._ssh_rules = {}

    def __enter__(self):
        with ExitStack() as stack:
            self.stack = stack
            if self.router_runs_daemons:
                self.router = Machine("router", self.image, self.directory, self.stack)
            else:
                self.router = Namespace("router", self.stack)
            self.router.run_in_network("sysctl", "net.ipv4.ip_forward=1", "net.ipv6.conf.all.forwarding=1")
            # The packet filter must treat each bridge as a plain interface. These keys exist only with br_netfilter.
            bridge_settings = (f"net.bridge.bridge-nf-call-{tables}=0" for tables in ("iptables", "ip6tables"))
            self.router.run_in_network("sysctl", "--ignore", *bridge_settings)
            self.client = Namespace("client", self.stack)
            self._connect(self.client)
            self.hosts = {name: self._add_host(name) for name in self.names}
            with self.client.enter_network():
                self.cloudflare = self.stack.enter_context(Cloudflare())
                self.cloudflare.add_zone("example.com")
                self.cloud = self.start_cloud()
            self.ansible = Controller(
                self.directory, (self.cloud, self.cloudflare), self.client, self.image, self.stack
            )
            for host in self.hosts.values():
                host.write_file(f"/home/{SSH_USER}/.ssh/authorized_keys", self.ansible.public_key)
            self._boot([*self.hosts.values(), *[self.router] * self.router_runs_daemons])
            self._start_route_updates()
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self.stack.close()

    def get_ipv4(self, name):
        return f"{self.network}.{self._get_subnet(name)}.2"

    def get_ipv6(self, name):
        return f"2001:db8:0:{self._get_subnet(name)}::2"

    # Ansible

    def write_inventory(self):
        login = {"ansible_user": SSH_USER, "ansible_python_interpreter": "/usr/bin/python3"}
        return self.ansible.write("inventory.yml", {"web": {"hosts": self.host_variables, "vars": login}})

    def run_playbook(self, playbook, *flags, fails=False, **variables):
        """Run a path, a collection's playbook or a list of plays against the inventory group `web`."""
        if isinstance(playbook, list):
            playbook = self.ansible.write("play.yml", playbook)
        return self._run_ansible("ansible-playbook", playbook, *flags, fails=fails, variables=variables)

    def run_role(self, role, *flags, fails=False, keywords=None, ad_hoc=False, **variables):
        """Run the role's own playbook; or a play with `keywords`; or an ad-hoc `include_role`."""
        name = f"cloudnet.failover.{role}"
        if ad_hoc:
            command = ["ansible", "web", "-m", "include_role", "-a", f"name={name}", *flags]
            return self._run_ansible(*command, fails=fails, variables=variables)
        playbook = [{"hosts": "web", "gather_facts": False, "roles": [name], **keywords}] if keywords else name
        return self.run_playbook(playbook, *flags, fails=fails, **variables)

    def switch_address(self, address, target, *flags, **options):
        request = {"failover_switch_hosts": "web", "failover_switch_address": address, "failover_switch_to": target}
        return self.run_role("failover_switch", *flags, **request | options)

    # Observation

    def probe_address(self, address, **options):
        return Probe(self.client, address, **options)

    def get_responding_host(self, address):
        """The host that answers a TCP connection from the client, or None."""
        return self.client.read_tcp(address, PORT)

    def get_status(self, name, address):
        """The state in the member's `status` line, such as "standby" or "master, serving"."""
        return self.hosts[name].run("cloudnet-failover", "status", address).strip().removeprefix(f"{address}: ")

    def get_group_status(self, name, address):
        """The entry for the address in the member's `status --json`."""
        groups = json.loads(self.hosts[name].run("cloudnet-failover", "status", "--json"))["groups"]
        return next(group for group in groups if address in group["addresses"])

    def get_journal(self, name, *options):
        units = [f"--unit={unit}" for unit in LOGGED_UNITS]
        return self.hosts[name].run("journalctl", *units, "--output=short-precise", "--no-hostname", *options)

    def list_masters(self, address):
        """The connected hosts on which keepalived holds the marker address of the VRRP instance."""
        return [name for name in self.names if name not in self.isolated_hosts and self._is_master(name, address)]

    def wait_for_single_master(self, address, timeout=40):
        """Wait for exactly one master, which is the only route target and answers the client. Return its name."""

        def get_single_master():
            masters = self.list_masters(address)
            assert len(masters) == 1, f"The masters of {address} are {masters}."
            targets = self.list_route_targets(address)
            assert targets == masters, f"The master of {address} is {masters[0]}, but its routes lead to {targets}."
            responder = self.get_responding_host(address)
            assert responder == masters[0], f"The master of {address} is {masters[0]}, but {responder} answers."
            return responder

        return wait_until(get_single_master, timeout)

    def wait_for_status(self, name, address, *expected, timeout=30):
        def has_expected_status():
            status = self.get_status(name, address)
            assert status in expected, f"The status of {address} on {name} is {status!r}, not one of {expected}."
            return True

        wait_until(has_expected_status, timeout)

    def restore_all_hosts(self, address):
        """Undo every fault and wait until each member serves or could take over. Return the master and a standby."""
        self._ssh_rules.clear()
        self.set_filter()
        self._boot([host for host in self.hosts.values() if not host.is_running])
        for host in self.hosts.values():
            host.get_path(HEALTH_MODE_FILE).unlink(missing_ok=True)
            host.run("systemctl", "start", "lab-service")
        for name in self.names:
            self.wait_for_status(name, address, "standby", "master, serving", timeout=90)
        master = self.wait_for_single_master(address)
        return master, next(name for name in self.names if name != master)

    def wait_for_steady_state(self, address):
        """Like `restore_all_hosts`, and also wait until the last takeover no longer slows down the next one."""
        return self.restore_all_hosts(address)

    # Faults

    def set_filter(self, *, isolated=(), rules=()):
        """Replace the router's packet filter. It silently drops all packets of the `isolated` hosts."""
        self.isolated_hosts, self._rules = set(isolated), list(rules)
        self._apply_filter()

    def block_vrrp(self):
        self.set_filter(rules=["meta l4proto 112 drop"])

    def block_ssh(self, name, *, silently=False):
        """Refuse SSH connections to the host. With `silently`, they hang instead, open ones included."""
        self._ssh_rules[name] = f"ip daddr {self.get_ipv4(name)} tcp dport 22 " + (
            "drop" if silently else "reject with tcp reset"
        )
        self._apply_filter()
        if not silently:
            self.ansible.close_connections(self.get_ipv4(name))

    def kill_host(self, name):
        """A silent death: no peer receives a reset or a last advert."""
        self.set_filter(isolated={*self.isolated_hosts, name}, rules=self._rules)
        self.power_off_host(name)

    def power_off_host(self, name, *, gracefully=False):
        self.hosts[name].power_off(gracefully=gracefully)
        self.ansible.close_connections(self.get_ipv4(name))

    def set_health_mode(self, name, mode):
        """Select how the host answers HEALTH_URL: "pass", "fail" or "slow". The service itself keeps answering."""
        self.hosts[name].write_file(HEALTH_MODE_FILE, mode)

    def restart_link(self, name, duration):
        self.hosts[name].run_ip("link set eth0 down")
        time.sleep(duration)
        self.configure_interface(self.hosts[name])

    def uninstall_packages(self):
        """Remove keepalived and FRR, which a new VM does not have."""
        for host in self.hosts.values():
            host.run_shell("dpkg --purge frr-pythontools frr keepalived; rm -rf /etc/frr /etc/keepalived")

    # Network

    def configure_interface(self, node):
        """Bring eth0 up with its addresses and default routes, as the node's network manager would."""
        ipv4, ipv6 = self.get_ipv4(node.name), self.get_ipv6(node.name)
        node.run_ip(
            "link set eth0 up",
            f"address replace {ipv4}/24 dev eth0",
            f"address replace {ipv6}/64 dev eth0",
            f"route replace default via {ipv4[:-1]}1",
            f"route replace ::/0 via {ipv6[:-1]}1",
        )

    def set_route(self, prefix, name):
        """Route `prefix` statically to a host, or remove that route if `name` is None."""
        gateway = name and (self.get_ipv6(name) if ":" in prefix else self.get_ipv4(name))
        change = ["replace", prefix, "via", gateway] if name else ["flush", prefix, "proto", "boot"]
        run_command("ip", "-netns", self.router.netns, "-6" if ":" in prefix else "-4", "route", *change)

    def _get_subnet(self, name):
        return CLIENT_SUBNET if name == "client" else self.names.index(name) + 1

    def _run_ansible(self, *command, fails, variables):
        extra_variables = self.ansible.write("extra.json", json.dumps(self.variables | variables))
        environment = {"ANSIBLE_PIPELINING": str(self.pipelining)}
        if self.release:
            environment["ANSIBLE_COLLECTIONS_PATH"] = extract_release(self.release)
        arguments = ["-i", self.write_inventory(), "-e", f"@{extra_variables}"]
        return self.ansible.run_command(*command, *arguments, fails=fails, **environment)

    def _apply_filter(self):
        inbound = [*self._rules, *self._ssh_rules.values(), *(f"iifname {name} drop" for name in self.isolated_hosts)]
        outbound = [f"oifname {name} drop" for name in self.isolated_hosts]
        chains = "".join(
            f"chain {hook} {{\ntype filter hook {hook} priority 0\n{'\n'.join(rules)}\n}}\n"
            for hook, rules in (("prerouting", inbound), ("postrouting", outbound))
        )
        self.router.run_in_network("nft", "-f", "-", input=f"flush ruleset\ntable inet lab {{\n{chains}}}\n")

    def _is_master(self, name, address):
        host = self.hosts[name]
        if not host.is_running:
            return False
        stored = [json.loads(path.read_text()) for path in host.root.glob("etc/cloudnet-failover/*.json")]
        # Format 1 has one address at the top level.
        markers = [
            config["marker"]
            for config in stored
            if any(entry["address"] == address for entry in config.get("addresses", [config]))
        ]
        addresses = host.run_ip("address show dev lo")
        return any(f" {marker}/" in addresses for marker in markers)

    def _connect(self, node):
        for end in (node, self.router):
            end.run_in_network("sysctl", "net.ipv6.conf.default.accept_dad=0", "net.ipv4.conf.all.rp_filter=0")
        # The route server sends router advertisements only while it has a peer, unlike a real router.
        node.run_in_network("sysctl", "net.ipv6.conf.default.accept_ra=0")
        # A real router does not see the state of a host's link. The spare port keeps the bridge's carrier on.
        self.router.run_ip(
            f"link add {node.name} up type bridge mcast_snooping 0",
            f"link add {node.name}-port up master {node.name} type veth peer name eth0 netns {node.netns}",
            f"link add {node.name}-spare up master {node.name} type veth peer name {node.name}-end",
            f"link set {node.name}-end addrgenmode none arp off up",
            f"address add {self.get_ipv4(node.name)[:-1]}1/24 dev {node.name}",
            f"address add {self.get_ipv6(node.name)[:-1]}1/64 dev {node.name}",
        )
        self.configure_interface(node)

    def _add_host(self, name):
        host = Machine(name, self.image, self.directory, self.stack)
        self._connect(host)
        host.write_file("/opt/lab-service.py", Path(__file__).with_name("service.py").read_text())
        host.write_file("/etc/systemd/system/lab-service.service", SERVICE_UNIT)
        host.enable_unit("lab-service")
        # Modules must not starve the daemons of the other hosts, which share the CPU.
        host.write_file("/etc/systemd/system/ssh.service.d/lab.conf", "[Service]\nNice=10\n")
        return host

    def _boot(self, machines):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(Machine.boot, machines))

    def _start_route_updates(self):
        """Keep the router's routes equal to the simulator's state."""
        is_stopping, has_call = threading.Event(), threading.Event()

        def run_update_loop():
            # An operation takes effect some time after its request, so poll quickly after each call.
            last_call_time = 0.0
            while not is_stopping.is_set():
                if has_call.wait(0.02 if time.monotonic() - last_call_time < 1 else 0.25):
                    has_call.clear()
                    last_call_time = time.monotonic()
                    time.sleep(0.01)
                self.update_routes()

        self.cloud.observers.append(lambda _call: has_call.set())
        self.update_routes()
        thread = threading.Thread(target=run_update_loop, daemon=True)
        thread.start()
        self.stack.callback(thread.join)
        self.stack.callback(is_stopping.set)
