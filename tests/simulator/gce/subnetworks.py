"""Networks, subnetworks and their secondary ranges."""

from ipaddress import ip_network

from tests.simulator.gce.protocol import (
    LINK_ROOT,
    NAME,
    PROJECT_ROUTE,
    ConflictError,
    build_aggregated_page,
    build_invalid_error,
    drop_empty_lists,
    to_path,
)
from tests.simulator.server import route

AUTO_MODE_RANGE = ip_network("10.128.0.0/9")
PROHIBITED = "0.0.0.0/8 127.0.0.0/8 169.254.0.0/16 224.0.0.0/4 255.255.255.255/32 199.36.153.4/30 199.36.153.8/30"
VALID = (
    "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 192.0.0.0/24 192.0.2.0/24 198.51.100.0/24 "
    "203.0.113.0/24 192.88.99.0/24 198.18.0.0/15 240.0.0.0/4"
)
FIELD = "secondaryIpRanges"


def get_ranges_by_name(subnetwork):
    """The primary range's name is None."""
    secondary = {entry["rangeName"]: ip_network(entry["ipCidrRange"]) for entry in subnetwork[FIELD]}
    return {None: ip_network(subnetwork["ipCidrRange"]), **secondary}


class Subnetworks:
    def add_network(self, name, *, auto=False, project=None, peers=()):
        """`peers` are networks as this method returns them."""
        path = f"projects/{project or self.project}/global/networks/{name}"
        self.networks[path] = {
            "kind": "compute#network",
            "name": name,
            "selfLink": LINK_ROOT + path,
            "autoCreateSubnetworks": auto,
            "peerings": [{"name": peer["name"], "network": peer["selfLink"], "state": "ACTIVE"} for peer in peers],
        }
        return self.networks[path]

    def add_subnetwork(
        self, name, cidr, *, region="us-central1", network="default", ranges=None, google_access=False, project=None
    ):
        """`ranges` maps names to CIDRs. A network that does not exist is created, in custom mode."""
        root = f"projects/{project or self.project}"
        if f"{root}/global/networks/{network}" not in self.networks:
            self.add_network(network, project=project)
        path = f"{root}/regions/{region}/subnetworks/{name}"
        self.subnetworks[path] = {
            "kind": "compute#subnetwork",
            "id": str(next(self._numbers)),
            "name": name,
            "network": f"{LINK_ROOT}{root}/global/networks/{network}",
            "region": f"{LINK_ROOT}{root}/regions/{region}",
            "selfLink": LINK_ROOT + path,
            "ipCidrRange": cidr,
            "gatewayAddress": str(ip_network(cidr)[1]),
            "privateIpGoogleAccess": google_access,
            "purpose": "PRIVATE",
            "stackType": "IPV4_ONLY",
            "fingerprint": self._create_fingerprint(),
            FIELD: [{"rangeName": name, "ipCidrRange": cidr} for name, cidr in (ranges or {}).items()],
        }
        return self.subnetworks[path]

    def add_range(self, name, cidr, *, subnetwork="default", **fields):
        resource = self.find_subnetwork(subnetwork)
        resource[FIELD].append({"rangeName": name, "ipCidrRange": cidr, **fields})
        resource["fingerprint"] = self._create_fingerprint()

    def find_subnetwork(self, name, region=""):
        return next(
            resource
            for resource in self.subnetworks.values()
            if resource["name"] == name and resource["region"].endswith(region)
        )

    def get_ranges(self, subnetwork="default"):
        with self._lock_and_advance():
            return {entry["rangeName"]: entry["ipCidrRange"] for entry in self.find_subnetwork(subnetwork)[FIELD]}

    @route("GET", PROJECT_ROUTE + "/global/networks/{}")
    def get_network(self, call, project, name):
        self._require_permissions("networks.get")
        return drop_empty_lists(self._get_resource(self.networks, f"projects/{project}/global/networks/{name}"))

    @route("GET", PROJECT_ROUTE + "/regions/{}/subnetworks/{}")
    def get_subnetwork(self, call, project, region, name):
        self._require_permissions("subnetworks.get")
        path = f"projects/{project}/regions/{region}/subnetworks/{name}"
        return self._render_subnetwork(call, self._get_resource(self.subnetworks, path))

    @route("GET", PROJECT_ROUTE + "/aggregated/subnetworks")
    def list_subnetworks(self, call, project):
        self._require_permissions("subnetworks.list")
        listed = self._list_under(self.subnetworks, f"projects/{project}/")
        unreachable = self._list_unreachable("regions")
        return build_aggregated_page(
            call, listed, "subnetworks", lambda resource: self._render_subnetwork(call, resource), unreachable
        )

    def _render_subnetwork(self, call, subnetwork):
        rendered = drop_empty_lists({**subnetwork, FIELD: self._shuffle(subnetwork[FIELD])})
        if call.get_parameter("views") == "WITH_UTILIZATION":
            blocks = [(name, block) for name, block in get_ranges_by_name(subnetwork).items() if block.version == 4]
            rendered["utilizationDetails"] = {
                "ipv4Utilizations": [self._compute_utilization(subnetwork, *item) for item in blocks]
            }
        return rendered

    def _compute_utilization(self, subnetwork, name, block):
        used = sum(
            taken.num_addresses for taken, *_ in self._iter_assignments(subnetwork["selfLink"]) if taken.overlaps(block)
        )
        used += 0 if name else 4
        usage = {"rangeName": name or "", "totalAllocatedIp": str(used), "totalFreeIp": str(block.num_addresses - used)}
        return {
            key: value for key, value in usage.items() if not (self.behavior_flags.omits_zeros and value in ("", "0"))
        }

    @route("PATCH", PROJECT_ROUTE + "/regions/{}/subnetworks/{}")
    def patch_subnetwork(self, call, project, region, name):
        self._require_permissions("subnetworks.update")
        subnetwork = self._get_resource(self.subnetworks, f"projects/{project}/regions/{region}/subnetworks/{name}")

        def prepare():
            entries = call.body.get(FIELD, subnetwork[FIELD])
            self._check_ranges(subnetwork, entries)
            return lambda _when: subnetwork.update({FIELD: entries, "fingerprint": self._create_fingerprint()})

        return self._start(call, "compute.subnetworks.patch", subnetwork, subnetwork, prepare)

    def _check_ranges(self, subnetwork, entries):
        old = {entry["rangeName"]: entry for entry in subnetwork[FIELD]}
        names = [entry.get("rangeName", "") for entry in entries]
        if len(entries) > 170 or len(set(names)) < len(names) or not all(map(NAME.fullmatch, names)):
            raise build_invalid_error(
                FIELD, "", "At most 170 ranges are allowed, with unique names that follow RFC 1035."
            )
        for index, entry in enumerate(entries):
            if old.get(entry["rangeName"], entry) != entry:
                cidr = entry.get("ipCidrRange")
                raise build_invalid_error(
                    f"{FIELD}[{index}].ipCidrRange", cidr, f"Existing secondary range cannot be modified: {cidr}."
                )
        added = [entry["ipCidrRange"] for entry in entries if entry["rangeName"] not in old]
        removed = old.keys() - names
        if added and removed:
            raise build_invalid_error(FIELD, "", "Cannot add and remove secondary IP ranges in the same request.")
        for _block, instance, _nic, range_name in self._iter_assignments(subnetwork["selfLink"]) if removed else ():
            if range_name in removed:
                raise ConflictError(
                    "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE",
                    f"The subnetwork resource '{to_path(subnetwork['selfLink'])}' is already being used by "
                    f"'{to_path(instance['selfLink'])}'",
                )
        self._check_additions(subnetwork, added)

    def _check_additions(self, subnetwork, added):
        network = self.networks[to_path(subnetwork["network"])]
        reachable = {network["selfLink"], *(peering["network"] for peering in network["peerings"])}
        reachable_subnetworks = [other for other in self.subnetworks.values() if other["network"] in reachable]
        taken = [(block, other) for other in reachable_subnetworks for block in get_ranges_by_name(other).values()]
        for cidr in added:
            block = _parse_range(cidr)
            if (
                self.behavior_flags.reserves_auto_mode_range
                and network["autoCreateSubnetworks"]
                and block.overlaps(AUTO_MODE_RANGE)
            ):
                raise build_invalid_error(
                    FIELD, cidr, "Ranges in auto subnet mode networks cannot overlap with 10.128.0.0/9."
                )
            for other_block, other in taken:
                if block.version == other_block.version and block.overlaps(other_block):
                    region = other["region"].rsplit("/", 1)[1]
                    reason = f"conflicts with existing subnetwork '{other['name']}' in region '{region}'."
                    raise build_invalid_error(FIELD, cidr, f"Invalid IPCidrRange: {cidr} {reason}")
            taken.append((block, subnetwork))


def _parse_range(cidr):
    try:
        block = ip_network(cidr)
    except ValueError:
        raise build_invalid_error(FIELD, cidr, "Must be a CIDR address range.") from None
    if block.version == 4 and (
        not 4 <= block.prefixlen <= 29
        or any(block.overlaps(ip_network(other)) for other in PROHIBITED.split())
        or any(block != other and block.supernet_of(other) for other in map(ip_network, VALID.split()))
    ):
        raise build_invalid_error(FIELD, cidr, "The range is not valid for a subnetwork.")
    return block
