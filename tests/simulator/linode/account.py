"""An account's Linodes and addresses, with methods for tests to seed and inspect them."""

from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from itertools import count

PRIVATE_NETWORK = ip_network("192.168.128.0/17")
HELPERS = {"devtmpfs_automount": True, "distro": True, "modules_dep": True, "updatedb_disabled": True}


@dataclass(eq=False)
class Instance:
    id: int
    label: str
    region: str
    slaac: str
    status: str
    # Linode interfaces, as opposed to configuration profiles.
    interfaces: bool
    public_interface: bool
    # With Linode interfaces: the setting, and the address marked as primary if that is not the first.
    network_helper: bool
    primary: str | None = None
    # With configuration profiles: the helpers, by profile id.
    configs: dict = field(default_factory=dict)
    # Its own IPv4 addresses, oldest first.
    ipv4: list = field(default_factory=list)
    # IPv4 addresses, and ranges in CIDR form.
    shared: set = field(default_factory=set)

    @property
    def public(self):
        return [address for address in self.ipv4 if not is_private(address)]


@dataclass
class Ipv4:
    address: str
    region: str
    reserved: bool
    tags: list
    nat: bool
    owner: Instance | None = None


@dataclass
class Range:
    cidr: str
    region: str
    # None once that Linode has been deleted.
    owner: Instance | None
    is_bgp: bool = False


def is_private(address):
    return ip_address(address) in PRIVATE_NETWORK


class Account:
    """A `linode` parameter accepts a label, an id or an Instance."""

    def __init__(self):
        self.instances = {}
        self.ipv4 = {}
        self.ranges = {}
        # Custom names, by address.
        self.rdns = {}
        self._serials = {sequence: count(1) for sequence in ("linode", "public", "private", "range")}

    def add_linode(
        self,
        label,
        *,
        id=None,
        region="us-east",
        ipv4=1,
        slaac=None,
        ranges=(),
        status="running",
        interfaces=False,
        public_interface=True,
        network_helper=True,
        configs=1,
    ):
        """`ipv4` is a list of addresses, public or private, or the number of public addresses to generate."""
        id = id or self._generate_unused("linode", lambda serial: 100 + serial, self.instances)
        slaac = str(ip_address(slaac or ip_address("2001:db8::f03c:91ff:fe00:0") + id))
        instance = Instance(id, label, region, slaac, status, interfaces, public_interface, network_helper)
        self.instances[id] = instance
        if not interfaces:
            instance.configs = {id * 10 + index: {**HELPERS, "network": network_helper} for index in range(configs)}
        for address in [None] * ipv4 if isinstance(ipv4, int) else ipv4:
            self.add_ipv4(instance, address)
        for cidr in ranges:
            self.add_range(instance, cidr)
        return instance

    def delete_linode(self, linode):
        """Its reserved addresses become unassigned, and its other IPv4 addresses leave the account."""
        instance = self.instances.pop(self.get_linode(linode).id)
        self.rdns.pop(instance.slaac, None)
        owned = [*instance.ipv4, *(ipv6_range.cidr for ipv6_range in self.list_owned_ranges(instance))]
        for address in owned:
            if not self.behavior_flags.shares_outlive_owner:
                for sharer in self.list_sharers(address):
                    sharer.shared.remove(address)
            if address in self.ipv4:
                self.detach_ipv4(address)
            elif self.behavior_flags.range_outlives_owner:
                self.ranges[address].owner = None
            else:
                self.remove_address(address)
        self.update_range_routing({*owned, *instance.shared})

    def detach_ipv4(self, address):
        if self.ipv4[address].reserved:
            self.move_ipv4(address, None)
            self.rdns.pop(address, None)
        else:
            self.remove_address(address)

    def update_range_routing(self, addresses):
        """Call it for the addresses whose shares have changed."""
        for cidr in addresses & self.ranges.keys():
            stays_on_bgp = self.ranges[cidr].is_bgp and not self.behavior_flags.unshared_range_is_routed_again
            self.ranges[cidr].is_bgp = bool(self.list_sharers(cidr)) or stays_on_bgp

    def add_ipv4(self, linode=None, address=None, *, public=True, reserved=False, region="us-east", tags=(), nat=False):
        """Without a Linode, the address is reserved and unassigned."""
        owner = linode and self.get_linode(linode)
        sequence, first = ("public", "198.18.0.0") if public else ("private", "192.168.128.0")
        address = address or self._generate_unused(sequence, lambda serial: str(ip_address(first) + serial), self.ipv4)
        self.ipv4[address] = Ipv4(address, owner.region if owner else region, reserved or not owner, list(tags), nat)
        self.move_ipv4(address, owner)
        return address

    def add_range(self, linode, cidr=None, *, prefix=64):
        owner = self.get_linode(linode)
        cidr = cidr or self._generate_unused(
            "range", lambda serial: f"2001:db8:{0xA000 + serial:x}::/{prefix}", self.ranges
        )
        cidr = str(ip_network(cidr))
        self.ranges[cidr] = Range(cidr, owner.region, owner)
        return cidr

    def add_shares(self, linode, *addresses):
        """Add shares. A range that is not shared yet is also shared to its owner, as the API requires."""
        for address in addresses:
            if (ipv6_range := self.ranges.get(address)) and not ipv6_range.is_bgp:
                ipv6_range.is_bgp = True
                ipv6_range.owner.shared.add(address)
            self.get_linode(linode).shared.add(address)

    def move_ipv4(self, address, owner):
        entry = self.ipv4[address]
        if entry.owner:
            entry.owner.ipv4.remove(address)
        if owner:
            owner.ipv4.append(address)
        entry.owner = owner

    def remove_address(self, address):
        """Remove an IPv4 address or a range from the account."""
        if address in self.ipv4:
            self.move_ipv4(address, None)
        (self.ipv4 if address in self.ipv4 else self.ranges).pop(address)
        self.rdns = {named: name for named, name in self.rdns.items() if ip_address(named) not in ip_network(address)}
        for instance in self.list_sharers(address):
            instance.shared.remove(address)

    def get_linode(self, linode):
        if isinstance(linode, Instance):
            return linode
        return self.instances.get(linode) or {instance.label: instance for instance in self.instances.values()}[linode]

    def get_owner(self, address):
        """The Instance that owns an IPv4 or SLAAC address, a range or an address inside one, or None."""
        entry = self.ipv4.get(address) or self.find_containing_range(address)
        return entry.owner if entry else self.find_linode_by_slaac(address)

    def get_shares(self, linode):
        """The IPv4 addresses and ranges (in CIDR form) that are shared to a Linode."""
        return set(self.get_linode(linode).shared)

    def list_sharers(self, address):
        return [instance for instance in self.instances.values() if address in instance.shared]

    def find_linode_by_slaac(self, address):
        return next((instance for instance in self.instances.values() if instance.slaac == address), None)

    def find_containing_range(self, address):
        first = ip_network(address).network_address
        return next((ipv6_range for ipv6_range in self.ranges.values() if first in ip_network(ipv6_range.cidr)), None)

    def list_owned_ranges(self, instance):
        return [ipv6_range for ipv6_range in self.ranges.values() if ipv6_range.owner is instance]

    def get_network_snapshot(self):
        items = {("rdns", address, name.lower()) for address, name in self.rdns.items()}
        for address, entry in self.ipv4.items():
            items |= {("tag", address, tag) for tag in entry.tags}
            items |= {("reserved", address)} if entry.reserved else set()
        for cidr, ipv6_range in self.ranges.items():
            items.add(("owns", ipv6_range.owner and ipv6_range.owner.label, cidr))
            items |= {("unrouted", cidr)} if ipv6_range.is_bgp and not self.list_sharers(cidr) else set()
        for instance in self.instances.values():
            items |= {("owns", instance.label, address) for address in instance.ipv4}
            items |= {("shares", instance.label, address) for address in instance.shared}
            profiles = {0: {"network": instance.network_helper}} if instance.interfaces else instance.configs
            items |= {
                ("helper", instance.label, key, name)
                for key, helpers in profiles.items()
                for name in helpers
                if helpers[name]
            }
        return items

    def _generate_unused(self, sequence, generate, existing):
        return next(value for value in map(generate, self._serials[sequence]) if value not in existing)
