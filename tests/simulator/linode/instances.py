"""Routes under /linode/instances."""

from ipaddress import ip_address

from tests.simulator.linode.account import HELPERS, is_private
from tests.simulator.linode.protocol import (
    build_page,
    parse_filter,
    require,
    require_found,
    serialize_ipv4,
    serialize_ipv6,
    serialize_range,
)
from tests.simulator.server import route


class InstanceRoutes:
    @route("GET", "/linode/instances")
    def list_instances(self, call):
        filters = parse_filter(call).items()
        matching = [
            item for item in self.instances.values() if all(self._matches_filter(item, *pair) for pair in filters)
        ]
        return build_page(call, [_serialize_instance(instance) for instance in matching])

    @route("GET", "/linode/instances/{}")
    def get_instance(self, call, id):
        return _serialize_instance(self._require_instance(id))

    @route("GET", "/linode/instances/{}/ips")
    def get_networking(self, call, id):
        instance = self._require_instance(id)
        shared = sorted(instance.shared & self.ipv4.keys())
        if self.behavior_flags.owner_lists_own_address_as_shared:
            shared += filter(self.list_sharers, instance.ipv4)
        groups = {"public": instance.public, "private": filter(is_private, instance.ipv4), "shared": shared}
        link_local = str(ip_address("fe80::") + int(ip_address(instance.slaac)) % 2**64)
        return {
            "ipv4": {
                name: [serialize_ipv4(self.ipv4[address], self.rdns) for address in group]
                for name, group in groups.items()
            }
            | {"reserved": [], "vpc": []},
            "ipv6": {
                "slaac": serialize_ipv6(instance.slaac, instance, self.rdns),
                "link_local": serialize_ipv6(link_local, instance, {}),
                "vpc": [],
                "global": [
                    serialize_range(ipv6_range) | {"route_target": self._get_route_target(ipv6_range, instance)}
                    for ipv6_range in self.ranges.values()
                    if (ipv6_range.cidr in instance.shared if ipv6_range.is_bgp else ipv6_range.owner is instance)
                ],
            },
        }

    @route("POST", "/linode/instances/{}/ips")
    def add_address(self, call, id):
        instance = self._require_instance(id)
        if "address" not in call.body:
            return self.allocate_address(call.body, instance)
        entry = self.ipv4.get(call.body["address"])
        require(entry and not entry.owner, "Address must be reserved and must be currently unassigned.", "address")
        require(entry.region == instance.region, "Address must belong to same region as linode.", "address")
        self.move_ipv4(entry.address, instance)
        return serialize_ipv4(entry, self.rdns)

    @route("DELETE", "/linode/instances/{}/ips/{}")
    def delete_address(self, call, id, address):
        instance = self._require_instance(id)
        require_found(address in instance.ipv4)
        require(not instance.interfaces, "Update the Linode's interface instead.")
        require(instance.public != [address], "A Linode must have at least one public IPv4 address.")
        self._detach_address(address)
        return {}

    @route("GET", "/linode/instances/{}/configs")
    def list_configs(self, call, id):
        return build_page(call, [_serialize_config(*config) for config in self._require_instance(id).configs.items()])

    @route("PUT", "/linode/instances/{}/configs/{}")
    def update_config(self, call, id, config_id):
        instance, helpers = self._require_instance(id), call.body.get("helpers", {})
        require(
            not (instance.interfaces and "network" in helpers),
            "Option cannot be set on a Linode that is configured to use Linode Interfaces",
            "helpers.network",
        )
        require_found(instance.configs.get(int(config_id)))
        # Worst case: an omitted helper is disabled.
        instance.configs[int(config_id)] = dict.fromkeys([*HELPERS, "network"], False) | helpers
        return _serialize_config(int(config_id), instance.configs[int(config_id)])

    @route("GET", "/linode/instances/{}/interfaces/settings")
    def get_interface_settings(self, call, id):
        instance = self._require_interfaces(id)
        return {"network_helper": instance.network_helper, "default_route": {"ipv4_interface_id": instance.id * 10}}

    @route("GET", "/linode/instances/{}/interfaces")
    def list_interfaces(self, call, id):
        return {"interfaces": [self._serialize_interface(self._require_interfaces(id))]}

    @route("PUT", "/linode/instances/{}/interfaces/{}")
    def update_interface(self, call, id, interface_id):
        if interface_id == "settings":
            instance = self._require_interfaces(id)
            if self.behavior_flags.network_helper_requires_power_off:
                require(instance.status == "offline", "The Linode must be powered off.")
            instance.network_helper = call.body["network_helper"]
            return self.get_interface_settings(call, id)
        instance, public = self._require_interfaces(id), call.body["public"]
        require_found(interface_id == str(instance.id * 10))
        require(instance.status == "offline", "The Linode must be powered off.")
        retained = {item["address"]: item.get("primary") for item in public["ipv4"]["addresses"]}
        require(retained.keys() <= set(instance.public), "Address not found.", "public.ipv4.addresses")
        require(sum(map(bool, retained.values())) == 1, "One address must be primary.", "public.ipv4.addresses")
        instance.primary = max(retained, key=lambda address: bool(retained[address]))
        for address in set(instance.public) - retained.keys():
            self._detach_address(address)
        # Worst case: an omitted range is deleted.
        retained_ranges = {item["range"] for item in public.get("ipv6", {}).get("ranges", ())}
        for cidr in {ipv6_range.cidr for ipv6_range in self.list_owned_ranges(instance)} - retained_ranges:
            self.remove_address(cidr)
        return self._serialize_interface(instance)

    def _detach_address(self, address):
        require(not self.ipv4[address].nat, "The address is in a 1:1 NAT.")
        self.detach_ipv4(address)

    def _require_instance(self, id):
        return require_found(id.isdecimal() and self.instances.get(int(id)))

    def _require_interfaces(self, id):
        require(self._require_instance(id).interfaces, "This Linode uses configuration profiles.")
        return self._require_instance(id)

    def _matches_filter(self, instance, key, value):
        require(key in ("id", "label", "region", "ipv4"), f"Cannot filter on {key}", "X-Filter")
        if key == "label" and self.behavior_flags.label_filter_ignores_case:
            return instance.label.lower() == value.lower()
        return value in instance.ipv4 if key == "ipv4" else getattr(instance, key) == value

    def _get_route_target(self, ipv6_range, instance):
        is_visible = not ipv6_range.is_bgp or (
            ipv6_range.owner is instance and self.behavior_flags.owner_sees_target_of_shared_range
        )
        return instance.slaac if is_visible else None

    def _serialize_interface(self, instance):
        primary = instance.primary if instance.primary in instance.public else next(iter(instance.public), None)
        public = {
            "ipv4": {"addresses": [{"address": address, "primary": address == primary} for address in instance.public]},
            "ipv6": {
                "slaac": [{"address": instance.slaac, "prefix": 64}],
                "ranges": [
                    {"range": ipv6_range.cidr, "route_target": instance.slaac}
                    for ipv6_range in self.list_owned_ranges(instance)
                ],
            },
        }
        if instance.public_interface:
            return {"id": instance.id * 10, "public": public, "vpc": None, "vlan": None}
        return {"id": instance.id * 10, "public": None, "vpc": None, "vlan": {"vlan_label": "backend"}}


def _serialize_instance(instance):
    return {
        "id": instance.id,
        "label": instance.label,
        "region": instance.region,
        "status": instance.status,
        "tags": [],
        "ipv4": instance.ipv4,
        # Only in this field, Linode may keep leading zeros.
        "ipv6": f"{ip_address(instance.slaac).exploded}/128",
        "interface_generation": "linode" if instance.interfaces else "legacy_config",
    }


def _serialize_config(id, helpers):
    return {"id": id, "label": "My Debian 12 Disk Profile", "helpers": helpers, "devices": {}, "interfaces": []}
