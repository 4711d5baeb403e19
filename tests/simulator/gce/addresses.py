"""Static external addresses, and the access configs that attach them."""

from ipaddress import ip_address, ip_network

from tests.simulator.gce.instances import INSTANCE_ROUTE
from tests.simulator.gce.protocol import (
    LINK_ROOT,
    PROJECT_ROUTE,
    ConflictError,
    build_aggregated_page,
    build_error,
    build_invalid_error,
    drop_empty_lists,
    get_page,
    to_path,
)
from tests.simulator.server import route

INTERNET = "internet"


def list_rdns_names(nic):
    """Map each external address of the interface that has a custom PTR to that name."""
    configs = [config for config in nic["accessConfigs"] if config.get("setPublicPtr")] + nic.get(
        "ipv6AccessConfigs", []
    )
    return {
        _get_address(config): config["publicPtrDomainName"] for config in configs if config.get("publicPtrDomainName")
    }


def _get_address(config):
    return str(ip_address(config.get("natIP") or config["externalIpv6"]))


class Addresses:
    def reserve_address(self, address, *, region="us-central1", tier="PREMIUM", user=None, project=None, name=None):
        """`user` is the path of something other than an instance that uses the address."""
        name = name or f"address-{address.replace('.', '-')}"
        path = f"projects/{project or self.project}/regions/{region}/addresses/{name}"
        self.addresses[path] = {
            "kind": "compute#address",
            "name": name,
            "selfLink": LINK_ROOT + path,
            "address": address,
            "addressType": "EXTERNAL",
            "networkTier": tier,
            "users": [LINK_ROOT + user] if user else [],
        }
        return self.addresses[path]

    def get_external_address(self, name, nic=0):
        with self._lock_and_advance():
            configs = self.find_instance(name)["networkInterfaces"][nic]["accessConfigs"]
            return configs[0].get("natIP") if configs else None

    def get_rdns(self, address):
        """Return the custom PTR of the address, without the final dot, or None."""
        with self._lock_and_advance():
            names = [list_rdns_names(nic).get(address) for _instance, nic in self._iter_nics()]
            return next((name.removesuffix(".") for name in names if name), None)

    def set_rdns(self, instance, name):
        """Give the instance's external IPv4 address a PTR, and create its forward record."""
        [config] = self.find_instance(instance)["networkInterfaces"][0]["accessConfigs"]
        config |= {"setPublicPtr": True, "publicPtrDomainName": f"{name}."}
        self.forward_records[name] = [config["natIP"]]

    def _build_access_config(self, fields):
        defaults = {"kind": "compute#accessConfig", "type": "ONE_TO_ONE_NAT", "name": "external-nat"}
        return {**defaults, "networkTier": "PREMIUM", "natIP": f"198.18.0.{next(self._numbers) % 256}", **fields}

    def _render_address(self, address):
        users = address["users"] + [
            instance["selfLink"]
            for instance, nic in self._iter_nics()
            if any(config.get("natIP") == address["address"] for config in nic["accessConfigs"])
        ]
        users += [
            rule["selfLink"] for rule in self.forwarding_rules.values() if rule["IPAddress"] == address["address"]
        ]
        return drop_empty_lists({**address, "users": users, "status": "IN_USE" if users else "RESERVED"})

    @route("GET", PROJECT_ROUTE + "/regions/{}/addresses")
    def list_addresses(self, call, project, region):
        self._require_permissions("addresses.list")
        items, token = get_page(call, self._list_under(self.addresses, f"projects/{project}/regions/{region}/"))
        return drop_empty_lists({"items": list(map(self._render_address, items)), **token})

    @route("GET", PROJECT_ROUTE + "/aggregated/addresses")
    def list_all_addresses(self, call, project):
        self._require_permissions("addresses.list")
        addresses = self._list_under(self.addresses, f"projects/{project}/")
        return build_aggregated_page(
            call, addresses, "addresses", self._render_address, self._list_unreachable("regions")
        )

    @route("POST", INSTANCE_ROUTE + "/deleteAccessConfig")
    def delete_access_config(self, call, *path):
        self._require_permissions("instances.deleteAccessConfig", resource=path[-1])
        instance, nic = self._get_writable_nic(call, *path)

        def apply(when):
            if address := nic["accessConfigs"][0].get("natIP"):
                self._release(INTERNET, address, when)
            self._set_access_configs(nic, [])

        def prepare():
            if call.get_parameter("accessConfig") not in [config["name"] for config in nic["accessConfigs"]]:
                raise build_error(
                    400, "invalid", f"Invalid value for field 'accessConfig': '{call.get_parameter('accessConfig')}'."
                )
            return apply

        return self._start(call, "deleteAccessConfig", instance, nic, prepare, has_fingerprint=False)

    @route("POST", INSTANCE_ROUTE + "/addAccessConfig")
    def add_access_config(self, call, *path):
        self._require_permissions("instances.addAccessConfig", "subnetworks.useExternalIp", resource=path[-1])
        instance, nic = self._get_writable_nic(call, *path)

        def prepare():
            if nic["accessConfigs"]:
                raise build_error(400, "badRequest", "At most one access config currently supported.")
            if "natIP" in call.body:
                self._require_permissions("addresses.use")
                self._check_static(call.body["natIP"], call.body.get("networkTier", "PREMIUM"), path[0], nic)
                self._check_rdns(nic, call.body)
            return lambda _when: self._set_access_configs(nic, [self._build_access_config(call.body)])

        return self._start(call, "addAccessConfig", instance, nic, prepare, has_fingerprint=False)

    @route("POST", INSTANCE_ROUTE + "/updateAccessConfig")
    def update_access_config(self, call, *path):
        self._require_permissions("instances.updateAccessConfig", resource=path[-1])
        instance, nic = self._get_writable_nic(call, *path)

        def prepare():
            configs = nic.get("ipv6AccessConfigs" if call.body.get("type") == "DIRECT_IPV6" else "accessConfigs")
            if not configs:
                raise build_invalid_error("type", call.body.get("type"), "The interface has no such access config.")
            self._check_rdns(nic, configs[0] | call.body)
            return lambda _when: configs[0].update(call.body)

        return self._start(call, "updateAccessConfig", instance, nic, prepare, has_fingerprint=False)

    def _check_rdns(self, nic, config):
        name = config.get("publicPtrDomainName")
        if not name or not (config.get("setPublicPtr") or "externalIpv6" in config):
            return
        if nic["name"] != "nic0":
            raise build_invalid_error("publicPtrDomainName", name, "Only nic0 can have a PTR record.")
        if ip_address(_get_address(config)) not in map(ip_address, self.forward_lookup(name.removesuffix("."))):
            raise build_invalid_error("publicPtrDomainName", name, "Please verify ownership of the PTR domain.")

    def _check_static(self, address, tier, own_project, nic):
        _, host_project, _, region, *_ = to_path(nic["subnetwork"]).split("/")
        reserved = {
            resource["address"]: resource
            for project in (host_project, own_project)
            for resource in self._list_under(self.addresses, f"projects/{project}/regions/{region}/")
            if resource["addressType"] == "EXTERNAL"
        }
        if address not in reserved:
            reason = f"The specified external IP address '{address}' was not found in region '{region}'."
            raise build_invalid_error("natIP", address, reason)
        if tier != reserved[address]["networkTier"]:
            raise build_invalid_error("networkTier", tier, "The tier differs from that of the address.")
        if "users" in self._render_address(reserved[address]) or ip_network(address) in self._list_unreleased(INTERNET):
            raise ConflictError("INVALID_USAGE", f"External IP address: {address} is already in-use.")

    def _set_access_configs(self, nic, configs):
        nic["accessConfigs"] = configs
        if self.behavior_flags.access_config_changes_fingerprint:
            nic["fingerprint"] = self._create_fingerprint()
