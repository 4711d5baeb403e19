"""All simulators, with the hosts of demo/inventory.yml. The forward checks of reverse DNS use `resolve`."""

from tests.simulator.cloud_dns import ALTERNATE_BEHAVIOR as CLOUD_DNS_ALTERNATE_BEHAVIOR
from tests.simulator.cloud_dns import CloudDns
from tests.simulator.cloudflare import ALTERNATE_BEHAVIOR, Cloudflare
from tests.simulator.gce import ALTERNATE_BEHAVIOR as GCE_ALTERNATE_BEHAVIOR
from tests.simulator.gce import Gce
from tests.simulator.linode import ALTERNATE_BEHAVIOR as LINODE_ALTERNATE_BEHAVIOR
from tests.simulator.linode import Linode


class Clouds:
    def __init__(self, latency=0.0, plan="free", alternate=False):
        """With `alternate`, every behaviour flag has its non-default value."""
        self.cloudflare = Cloudflare(
            latency=latency, **(ALTERNATE_BEHAVIOR | {"zone_listing": "zones"} if alternate else {})
        )
        self.linode = Linode(latency, **(LINODE_ALTERNATE_BEHAVIOR if alternate else {}))
        self.gce = Gce(latency=latency, **(GCE_ALTERNATE_BEHAVIOR if alternate else {}))
        self.cloud_dns = CloudDns("example.com", latency=latency, **(CLOUD_DNS_ALTERNATE_BEHAVIOR if alternate else {}))
        self.cloud_dns.tokens = self.gce.tokens
        self.linode.forward_lookup = self.gce.forward_lookup = self.resolve
        self.cloudflare.add_zone("example.com", plan)
        self.linode.add_linode("web-1", ipv4=["192.0.2.11", "192.0.2.50", "192.0.2.60"], ranges=["2001:db8:50::/64"])
        self.linode.add_linode("web-2", ipv4=["192.0.2.12"])
        self.gce.add_instance("app-1", address="10.128.0.11")
        self.gce.add_instance("app-2", address="10.128.0.12", zone="us-central1-b")
        self.gce.reserve_address("203.0.113.10")

    def resolve(self, name):
        """Return the addresses of `name` at every DNS provider."""
        return {*self.cloudflare.resolve(name), *self.linode.resolve(name), *self.cloud_dns.resolve(name)}

    def __iter__(self):
        return iter((self.cloudflare, self.linode, self.gce, self.cloud_dns))

    def __enter__(self):
        for simulator in self:
            simulator.start()
        return self

    def __exit__(self, *error):
        for simulator in self:
            simulator.stop()

    @property
    def writes(self):
        return [call for simulator in self for call in simulator.writes]

    def get_behavior_flags(self):
        google_flags = vars(self.gce.behavior_flags) | vars(self.cloud_dns.behavior_flags)
        return vars(self.cloudflare.behavior_flags) | vars(self.linode.behavior_flags) | google_flags

    def get_snapshot(self):
        return set().union(*(simulator.get_snapshot() for simulator in self))
