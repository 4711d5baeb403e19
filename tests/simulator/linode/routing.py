"""Routes that decide where traffic goes: sharing, assignment and IPv6 ranges.

Linode publishes few of these error texts. The rest are invented, so a client must not depend on them.
"""

from tests.simulator.linode.account import is_private
from tests.simulator.linode.protocol import (
    build_error_response,
    build_page,
    normalize_address,
    require,
    require_found,
    serialize_range,
)
from tests.simulator.server import route


class RoutingRoutes:
    @route("POST", "/networking/ips/share")
    def set_shares(self, call):
        instance = self.instances.get(call.body.get("linode_id"))
        require(instance, "Invalid Linode ID", "linode_id")
        require(isinstance(call.body.get("ips"), list), "ips is required", "ips")
        before, instance.shared = (
            instance.shared,
            {self._parse_shared_address(text, instance) for text in call.body["ips"]},
        )
        self.update_range_routing(before | instance.shared)
        return {}

    @route("POST", "/networking/ips/assign")
    def assign_addresses(self, call):
        region, moves = call.body.get("region"), {}
        require(call.body.get("assignments"), "assignments is required", "assignments")
        for assignment in call.body["assignments"]:
            address, id = assignment["address"], assignment["linode_id"]
            self._check_move(address, id, region)
            moves[address] = self.instances[id]
            if not self.behavior_flags.assign_is_atomic and len(moves) < len(call.body["assignments"]):
                self._move_address(address, moves[address])
        self._check_end_state(moves)
        for address, instance in moves.items():
            self._move_address(address, instance)
        return {}

    @route("GET", "/networking/ipv6/ranges")
    def list_ranges(self, call):
        named = self.behavior_flags.shared_range_names_its_owner
        return build_page(
            call,
            [
                serialize_range(ipv6_range)
                | {
                    "route_target": ipv6_range.owner and ipv6_range.owner.slaac
                    if named or not ipv6_range.is_bgp
                    else None
                }
                for ipv6_range in self.ranges.values()
            ],
        )

    @route("GET", "/networking/ipv6/ranges/{}")
    def get_range(self, call, first):
        ipv6_range = self._require_range(first)
        linodes = self.list_sharers(ipv6_range.cidr) if ipv6_range.is_bgp else [ipv6_range.owner]
        return serialize_range(ipv6_range) | {
            "is_bgp": ipv6_range.is_bgp,
            "linodes": [instance.id for instance in linodes if instance],
        }

    @route("POST", "/networking/ipv6/ranges")
    def create_range(self, call):
        body = call.body
        require(("linode_id" in body) != ("route_target" in body), "Give either linode_id or route_target.")
        require(body.get("prefix_length") in (56, 64), "Must be 56 or 64", "prefix_length")
        owner = self.instances.get(body.get("linode_id")) or self.find_linode_by_slaac(body.get("route_target"))
        require(owner, "Linode not found", "linode_id")
        require(len(self.list_owned_ranges(owner)) < self.quotas["ranges_per_linode"], "Open a ticket for more ranges.")
        return {"range": self.add_range(owner, prefix=body["prefix_length"]), "route_target": owner.slaac}

    @route("DELETE", "/networking/ipv6/ranges/{}")
    def delete_range(self, call, first):
        ipv6_range = self._require_range(first)
        require(not self.list_sharers(ipv6_range.cidr), "A shared range cannot be deleted.")
        self.remove_address(ipv6_range.cidr)
        return {}

    def _require_range(self, first):
        ipv6_range = self._find_range(first)
        if not ipv6_range and not self.behavior_flags.unknown_range_is_404:
            raise build_error_response("Method Not Allowed", status=405)
        return require_found(ipv6_range)

    def _find_range(self, first):
        return self.ranges.get(f"{normalize_address(first)}/64") or self.ranges.get(f"{normalize_address(first)}/56")

    def _parse_shared_address(self, text, instance):
        entry = self.ipv4.get(text) or self._find_range(text)
        require(entry and entry.region == instance.region, f"{text} cannot be shared to this Linode.", "ips")
        if text not in self.ipv4:
            require(entry.is_bgp or entry.owner is instance, "Share the range to its own Linode first.", "ips")
            return entry.cidr
        require(entry.owner is not instance, "The address belongs to this Linode.", "ips")
        require(
            entry.owner or self.behavior_flags.unassigned_address_can_be_shared, "The address is unassigned.", "ips"
        )
        require(not entry.nat, "The address is in a 1:1 NAT.", "ips")
        return text

    def _check_move(self, address, id, region):
        entry, instance = self.ipv4.get(address) or self.ranges.get(address), self.instances.get(id)
        require(entry, "IP Address not found.")
        require(instance, f"Invalid Linode ID {id}")
        require(entry.region == instance.region == region, "Everything must be in the given region.")
        require(not self.list_sharers(address), "Shared addresses cannot be swapped.")
        require(not getattr(entry, "nat", False), "The address is in a 1:1 NAT.")
        if self.behavior_flags.assign_to_owner_is_rejected and not getattr(entry, "is_bgp", False):
            require(entry.owner is not instance, "The address is already on this Linode.")
        if instance.interfaces:
            require(instance.public_interface, "The Linode has no public interface.")
            require(address in self.ranges or not is_private(address), "A private address cannot be received.")

    def _check_end_state(self, moves):
        for instance in {*moves.values(), *map(self.get_owner, moves)} - {None}:
            owned = {
                *instance.ipv4,
                *(ipv6_range.cidr for ipv6_range in self.list_owned_ranges(instance)),
            } - moves.keys()
            owned |= {address for address, target in moves.items() if target is instance}
            private = list(map(is_private, owned - self.ranges.keys()))
            require(not all(private), "Each Linode must keep a public IPv4 address.")
            require(sum(private) <= 1, "A Linode may have one private address.")
            require(len(owned & self.ranges.keys()) <= 1, "A Linode may have one range.")

    def _move_address(self, address, instance):
        if address in self.ranges:
            self.ranges[address].owner, self.ranges[address].is_bgp = instance, False
            return
        self.move_ipv4(address, instance)
        if not self.behavior_flags.assignment_retains_rdns:
            self.rdns.pop(address, None)
