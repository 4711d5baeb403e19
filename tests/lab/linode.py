"""The lab as Linode: the router is also the route server, and accepts what the simulator's shares allow."""

import json
import socket

from tests.lab.lab import Lab
from tests.lab.machine import wait_until
from tests.simulator.linode import Linode

IPV4 = "192.0.2.50"
OTHER_IPV4 = "192.0.2.51"
RANGE = "2001:db8:50::/64"
IPV6 = "2001:db8:50::1"
PRIMARY, SECONDARY = "65000:1", "65000:2"
# Far below the BGP hold time, yet loose enough for a busy machine. `make bench-failover` measures the real outages.
MAX_OUTAGE = 4

# The first of the four route servers of us-east. It exists only inside the lab's namespaces.
ROUTE_SERVER = "2600:3c0f:6:34::1"
ROUTE_SERVER_CONF = """
bgp community-list standard primary permit 65000:1
bgp community-list standard secondary permit 65000:2
route-map from-hosts permit 10
 match community primary
 set local-preference 200
route-map from-hosts permit 20
 match community secondary
 set local-preference 100
route-map nothing deny 10
router bgp 65000
 bgp router-id 10.0.0.1
 no bgp ebgp-requires-policy
 neighbor hosts peer-group
 neighbor hosts remote-as 65001
 neighbor hosts passive
 neighbor hosts ebgp-multihop 16
 neighbor hosts capability extended-nexthop
""" + "".join(
    f""" address-family {family} unicast
  neighbor hosts activate
  neighbor hosts soft-reconfiguration inbound
  neighbor hosts route-map from-hosts in
  neighbor hosts route-map nothing out
 exit-address-family
"""
    for family in ("ipv4", "ipv6")
)


class LinodeLab(Lab):
    provider = "linode"
    network = "198.18"
    router_runs_daemons = True

    def __init__(self, directory, host_count=2, spare_ipv4=(IPV4, OTHER_IPV4), **options):
        """web-1 owns `spare_ipv4` and RANGE."""
        super().__init__(directory, host_count, **options)
        self.spare_ipv4 = spare_ipv4
        self.prefixes = {address: f"{address}/32" for address in spare_ipv4} | {IPV6: RANGE}
        self._static_routes = {}
        self._accepted_prefixes = {name: set() for name in self.names}

    def start_cloud(self):
        self.linode = self.stack.enter_context(Linode())
        self.linode.forward_lookup = self.cloudflare.resolve
        for name in self.names:
            self.linode.add_linode(name, region="us-east", ipv4=[self.get_ipv4(name)], slaac=self.get_ipv6(name))
        for address in self.spare_ipv4:
            self.linode.add_ipv4("web-1", address)
        self.linode.add_range("web-1", RANGE)

        start_bgpd_on_boot(self.router, ROUTE_SERVER_CONF)
        self.router.run_ip(f"address add {ROUTE_SERVER}/128 dev lo")
        return self.linode

    def update_routes(self):
        """Route an unshared address to its owner, and accept a shared one by BGP from the hosts that share it."""
        static_routes, accepted_prefixes = {}, {name: set() for name in self.names}
        with self.linode.lock:
            for address, prefix in self.prefixes.items():
                owner = getattr(self.linode.get_owner(address), "label", None)
                sharers = [sharer.label for sharer in self.linode.list_sharers(prefix.removesuffix("/32"))]
                static_routes[prefix] = None if sharers else owner
                for name in {owner, *sharers} & {*self.names} if sharers else ():
                    accepted_prefixes[name].add(prefix)
        for prefix, owner in static_routes.items() - self._static_routes.items():
            self.set_route(prefix, owner)
        commands = [
            command
            for name, prefixes in accepted_prefixes.items()
            if prefixes != self._accepted_prefixes[name]
            for command in self._build_peer_commands(name, prefixes)
        ]
        if commands:
            self.router.run("vtysh", "--daemon=bgpd", *(f"--command={line}" for line in ("configure", *commands)))
        self._static_routes, self._accepted_prefixes = static_routes, accepted_prefixes

    def wait_for_steady_state(self, address):
        master, standby = self.restore_all_hosts(address)
        wait_until(lambda: self.list_announcements(address) == [(master, SECONDARY)], 60)
        return master, standby

    def get_hold_time(self, name):
        """The hold time in seconds of the host's BGP session, or None if it is not established."""
        session = self.query_route_server(f"show bgp neighbors {self.get_ipv6(name)} json")[self.get_ipv6(name)]
        return session["bgpTimerHoldTimeMsecs"] / 1000 if session["bgpState"] == "Established" else None

    def list_route_targets(self, address):
        """The hosts whose announcement the route server has accepted."""
        return [name for name, _community in self.list_announcements(address)]

    def list_announcements(self, address):
        prefix = self.prefixes[address]
        route = self.query_route_server(f"show bgp ipv{6 if ':' in prefix else 4} unicast {prefix} json")
        names = {self.get_ipv6(name): name for name in self.names}
        return sorted((names[path["peer"]["peerId"]], path["community"]["string"]) for path in route.get("paths", ()))

    def query_route_server(self, command):
        """Use bgpd's own socket, because starting vtysh is too expensive for polling."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(30)
            connection.connect(str(self.router.get_path("/run/frr/bgpd.vty")))
            connection.sendall(f"{command}\0".encode())
            # A response ends with three zero bytes and a status byte.
            response = b""
            while response[-4:-1] != b"\0\0\0":
                data = connection.recv(65536)
                assert data, f"bgpd closed the connection during {command!r}."
                response += data
        return json.loads(response[:-4])

    def _build_peer_commands(self, name, prefixes):
        """Peer with the host only if it has `prefixes`, and accept only those from it."""
        neighbor = f"neighbor {self.get_ipv6(name)}"
        commands = []
        for number, prefix in enumerate(self.prefixes.values(), 1):
            action = "permit" if prefix in prefixes else "deny"
            commands.append(f"{'ipv6' if ':' in prefix else 'ip'} prefix-list {name} seq {number} {action} {prefix}")
        commands += ["router bgp 65000", f"{neighbor} peer-group hosts"]
        for family in ("ipv4", "ipv6"):
            commands += [f"address-family {family} unicast", f"{neighbor} prefix-list {name} in", "exit-address-family"]
        return [*commands, f"do clear bgp {self.get_ipv6(name)} soft in" if prefixes else f"no {neighbor}", "exit"]


def start_bgpd_on_boot(machine, configuration):
    machine.write_file("/etc/frr/frr.conf", configuration)
    machine.write_file("/etc/frr/daemons", machine.read_file("/etc/frr/daemons").replace("bgpd=no", "bgpd=yes"))
    machine.enable_unit("frr")
