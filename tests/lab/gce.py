"""The lab as GCE: traffic follows the simulator's holder, and each host has a relay to the simulator."""

import select
import socket
import threading
from collections import Counter
from contextlib import suppress

from tests.lab.lab import Lab
from tests.simulator.gce import Gce

ALIAS = "10.20.0.5"
SECONDARY_RANGE = {"name": "vips", "cidr": "10.20.0.0/24"}
EXTERNAL = "203.0.113.10"


class GceLab(Lab):
    provider = "gce"
    network = "10.128"

    def __init__(
        self, directory, host_count=2, aliases=(ALIAS,), *, zones=(), has_ephemeral_addresses=False, **options
    ):
        """The router routes `aliases` and EXTERNAL. `zones` has one zone for each host, or is empty for one zone."""
        super().__init__(directory, host_count, **options)
        self.zones = dict(zip(self.names, zones, strict=bool(zones)))
        self._holders = dict.fromkeys((*aliases, EXTERNAL))
        self._has_ephemeral_addresses = has_ephemeral_addresses
        self._callers = {}
        self._connection_epochs = Counter()

    def start_cloud(self):
        self.gce = self.stack.enter_context(Gce(operation_seconds=0.3, release_seconds=0.2))
        self.gce.find_subnetwork("default")["privateIpGoogleAccess"] = True
        self.gce.reserve_address(EXTERNAL)
        self.gce.observers.append(lambda call: setattr(call, "host", self.get_caller(call)))
        for name, host in self.hosts.items():
            location = {"zone": self.zones[name]} if self.zones else {}
            external = f"198.51.100.{self.names.index(name) + 1}" if self._has_ephemeral_addresses else None
            self.gce.add_instance(name, address=self.get_ipv4(name), **location, external=external)
            host.set_environment(self.gce.get_vm_environment())
            self._start_api_relay(host)
        return self.gce

    def update_routes(self):
        for address, previous_holder in self._holders.items():
            if (holder := self.gce.get_holder(address)) != previous_holder:
                self._holders[address] = holder
                self.set_route(address, holder)
                # Google's guest agent maintains these routes.
                if previous_holder:
                    self.hosts[previous_holder].run_ip(f"route flush table local {address} proto 66")
                if holder:
                    self.hosts[holder].run_ip(f"route replace local {address} dev eth0 proto 66")

    def list_route_targets(self, address):
        return [holder] if (holder := self.gce.get_holder(address)) else []

    def restore_all_hosts(self, address):
        with self.gce.lock:
            self.gce.interceptors.clear()
            self.gce.denied_resources.clear()
        return super().restore_all_hosts(address)

    def get_caller(self, call):
        """The host that sent the API call, or None for the controller. Logged calls have it as `call.host`."""
        return self._callers.get(call.client_port)

    def drop_api_connections(self, name):
        """Silence the host's open API connections, as a change of its source address does. New ones work."""
        self._connection_epochs[name] += 1

    def _start_api_relay(self, host):
        """Forward the simulator's loopback port from inside the host, unless the host is isolated."""
        address = ("127.0.0.1", int(self.gce.url.rpartition(":")[2]))

        def relay(downstream):
            epoch = self._connection_epochs[host.name]
            with downstream, suppress(OSError), socket.create_connection(address) as upstream:
                port = upstream.getsockname()[1]
                self._callers[port] = host.name
                try:
                    while data := (source := select.select([downstream, upstream], [], [])[0][0]).recv(65536):
                        if host.name not in self.isolated_hosts and epoch == self._connection_epochs[host.name]:
                            (upstream if source is downstream else downstream).sendall(data)
                finally:
                    del self._callers[port]

        def accept_connections():
            with suppress(OSError):
                while True:
                    connection = listener.accept()[0]
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=relay, args=(connection,), daemon=True).start()

        with host.enter_network():
            listener = self.stack.enter_context(socket.create_server(address))
        self.stack.callback(listener.shutdown, socket.SHUT_RDWR)
        threading.Thread(target=accept_connections, daemon=True).start()
