"""Routes for single addresses: listing, reverse DNS, allocation and reservation."""

import re

from tests.simulator.linode.account import is_private
from tests.simulator.linode.protocol import (
    REGIONS,
    build_error_response,
    build_page,
    normalize_address,
    parse_filter,
    require,
    require_found,
    serialize_ipv4,
    serialize_ipv6,
    serialize_range,
)
from tests.simulator.server import route

DOMAIN = re.compile(r"([a-z0-9_-]{1,63}\.)+[a-z][a-z0-9-]*", re.IGNORECASE)


class AddressRoutes:
    @route("GET", "/networking/ips")
    def list_addresses(self, call):
        names = {} if call.get_parameter("skip_ipv6_rdns") == "true" else self.rdns
        items = [serialize_ipv4(entry, self.rdns) for address, entry in self.ipv4.items() if not is_private(address)]
        items += [serialize_ipv6(instance.slaac, instance, names) for instance in self.instances.values()]
        items += [
            self._serialize_range_address(address) for address in self.rdns if self.find_containing_range(address)
        ]
        # Any other filter, linode_id among them, is ignored.
        filters = {key: value for key, value in parse_filter(call).items() if key in ("region", "reserved")}
        return build_page(call, [item for item in items if all(item.get(key) == filters[key] for key in filters)])

    @route("GET", "/networking/ips/{}")
    def get_address(self, call, address):
        item = self._serialize_address(address)
        if item["type"] == "ipv6/range":
            require_found(item["rdns"] or self.behavior_flags.unnamed_range_address_is_found)
        elif not item["public"]:
            require_found(self.behavior_flags.private_address_is_found)
        return item

    @route("PUT", "/networking/ips/{}")
    def update_address(self, call, address):
        item, body = self._serialize_address(address), call.body
        address = item["address"]
        require("rdns" in body or "reserved" in body, "rdns is required", "rdns")
        if "rdns" in body:
            require(item.get("public", True) and self.get_owner(address), "This address cannot have a name.")
            self._set_rdns(address, body["rdns"])
        if "reserved" in body:
            require(item["type"] == "ipv4" and item["public"], "Cannot reserve a private address.", "public")
            entry = self.ipv4[address]
            entry.reserved, entry.tags = body["reserved"], entry.tags if body["reserved"] else []
            if not entry.reserved and not entry.owner:
                self.remove_address(address)
                return serialize_ipv4(entry, self.rdns)
        return self._serialize_address(address)

    @route("POST", "/networking/ips")
    def post_address(self, call):
        body = call.body
        reserved, region, owner = body.get("reserved"), body.get("region"), self.instances.get(body.get("linode_id"))
        require(owner or "linode_id" not in body, "Linode is not active", "linode_id")
        require(owner or reserved, "Linode is a required argument when not reserving an IP address.", "linode_id")
        require(owner or region, "A datacenter or a Linode must be provided when reserving an address.")
        require(not owner or region in (None, owner.region), "Region passed in must match Linode's region.", "region")
        return self.allocate_address(body, owner)

    @route("POST", "/networking/reserved/ips")
    def reserve_address(self, call):
        return self.allocate_address({**call.body, "type": "ipv4", "public": True, "reserved": True}, None)

    @route("GET", "/networking/reserved/ips")
    def list_reserved(self, call):
        return build_page(call, [serialize_ipv4(entry, self.rdns) for entry in self.ipv4.values() if entry.reserved])

    @route("GET", "/networking/reserved/ips/{}")
    def get_reserved(self, call, address):
        return serialize_ipv4(self._require_reserved(address), self.rdns)

    @route("DELETE", "/networking/reserved/ips/{}")
    def delete_reserved(self, call, address):
        entry = self._require_reserved(address)
        entry.reserved, entry.tags = False, []
        if not (entry.owner and self.behavior_flags.unreserving_leaves_the_address):
            self.remove_address(address)
        return {}

    def allocate_address(self, body, owner):
        public, reserved, tags = body.get("public"), body.get("reserved", False), body.get("tags", [])
        require(body.get("type") == "ipv4", "Only addresses of type ipv4 are currently supported.")
        require(isinstance(public, bool), "public is required", "public")
        if owner and owner.interfaces and self.behavior_flags.interfaces_reject_allocation:
            raise build_error_response("This operation is not available with Linode interfaces.", "linode_id")
        if reserved:
            require(public, "Cannot reserve a private address.", "public")
            require(owner or body.get("region") in REGIONS, "region is not valid", "region")
            require(all(3 <= len(tag) <= 50 for tag in tags), "Length must be 3-50 characters", "tags")
            require(
                sum(entry.reserved for entry in self.ipv4.values()) < self.quotas["reserved"],
                "Additional Reserved IPv4 addresses require technical justification. "
                "Please contact support describing your requirement.",
            )
        elif public:
            require(
                len(owner.public) < self.quotas["public_per_linode"],
                "Additional IPv4 addresses require technical justification. "
                "Please open a Support Ticket describing your requirement",
            )
        else:
            require(owner.ipv4 == owner.public, "This Linode already has a private address.")
        address = self.add_ipv4(owner, public=public, reserved=reserved, region=body.get("region"), tags=tags)
        return serialize_ipv4(self.ipv4[address], self.rdns)

    def _set_rdns(self, address, name):
        if name is None:
            self.rdns.pop(address, None)
            return
        require(1 <= len(name) <= 255, "Length must be 1-255 characters", "rdns")
        require(DOMAIN.fullmatch(name), "Domain is not valid.", "rdns")
        require(
            address in map(normalize_address, self.forward_lookup(name.lower())),
            f"No match was found for '{name}'. Reverse DNS must have a matching forward entry."
            if self.behavior_flags.rdns_says_no_match
            else f"We were unable to perform a lookup for '{name}' at this time.",
        )
        self.rdns[address] = name if self.behavior_flags.rdns_keeps_case else name.lower()

    def _require_reserved(self, address):
        require_found(address in self.ipv4 and self.ipv4[address].reserved)
        return self.ipv4[address]

    def _serialize_address(self, text):
        address = require_found(normalize_address(text))
        if address in self.ipv4:
            return serialize_ipv4(self.ipv4[address], self.rdns)
        if instance := self.find_linode_by_slaac(address):
            return serialize_ipv6(address, instance, self.rdns)
        return self._serialize_range_address(address)

    def _serialize_range_address(self, address):
        """Return only the keys that are confirmed for an address inside a range."""
        ipv6_range = serialize_range(require_found(self.find_containing_range(address)))
        return {
            "address": address,
            "type": "ipv6/range",
            "rdns": self.rdns.get(address),
            "region": ipv6_range["region"],
        }
