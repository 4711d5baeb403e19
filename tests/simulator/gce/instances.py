"""Instances, their interfaces and their alias ranges."""

from ipaddress import ip_network

from tests.simulator.gce.protocol import (
    LINK_ROOT,
    PROJECT_ROUTE,
    ConflictError,
    build_aggregated_page,
    build_error,
    build_invalid_error,
    build_not_ready_error,
    drop_empty_lists,
    to_path,
)
from tests.simulator.gce.subnetworks import get_ranges_by_name
from tests.simulator.server import route

FIELD = "aliasIpRanges"
INSTANCE_ROUTE = PROJECT_ROUTE + "/zones/{}/instances/{}"


def _list_unusable_addresses(primary):
    return [ip_network(primary[index]) for index in (0, 1, -2, -1)]


class Instances:
    def add_instance(self, name, *, zone="us-central1-a", status="RUNNING", project=None, **nic0):
        """The other arguments are those of `add_nic`."""
        location = f"projects/{project or self.project}/zones/{zone}"
        instance = self.instances[f"{location}/instances/{name}"] = {
            "kind": "compute#instance",
            "id": str(next(self._numbers)),
            "name": name,
            "zone": LINK_ROOT + location,
            "selfLink": f"{LINK_ROOT}{location}/instances/{name}",
            "status": status,
            "machineType": f"{LINK_ROOT}{location}/machineTypes/e2-small",
            "metadata": {"items": [{"key": "startup-script", "value": "#!/bin/sh\n" + "true\n" * 400}]},
            "fingerprint": self._create_fingerprint(),
            "networkInterfaces": [],
        }
        self.add_nic(instance, **nic0)
        return instance

    def add_nic(
        self, instance, *, subnetwork="default", address=None, aliases=(), external=None, external_ipv6=None, name=None
    ):
        """`external` is an address, which is static if `reserve_address` was given it, or else ephemeral."""
        region = instance["zone"].rsplit("/", 1)[1].rsplit("-", 1)[0]
        resource = self.find_subnetwork(subnetwork, region)
        blocks = get_ranges_by_name(resource)
        self._nic_counts[resource["selfLink"]] += 1
        nic = {
            "kind": "compute#networkInterface",
            "name": name or f"nic{len(instance['networkInterfaces'])}",
            "network": resource["network"],
            "subnetwork": resource["selfLink"],
            # From the top of the range, away from the addresses that tests choose.
            "networkIP": address or str(blocks[None][-2 - self._nic_counts[resource["selfLink"]]]),
            "stackType": "IPV4_ONLY",
            "fingerprint": self._create_fingerprint(),
            FIELD: [],
            "accessConfigs": [self._build_access_config({"natIP": external, "name": "External NAT"})]
            if external
            else [],
        }
        if external_ipv6:
            config = {"type": "DIRECT_IPV6", "name": "external-ipv6", "externalIpv6PrefixLength": 96}
            nic["ipv6AccessConfigs"] = [config | {"externalIpv6": external_ipv6}]
        for block in map(ip_network, aliases):
            range_name = next(name for name, outer in blocks.items() if outer.version == 4 and block.subnet_of(outer))
            nic[FIELD].append(self._build_alias_entry(block, range_name))
        instance["networkInterfaces"].append(nic)
        return nic

    def find_instance(self, name):
        return next(instance for instance in self.instances.values() if instance["name"] == name)

    def get_aliases(self, name, nic=0):
        with self._lock_and_advance():
            entries = self.find_instance(name)["networkInterfaces"][nic][FIELD]
            return {str(ip_network(entry["ipCidrRange"])) for entry in entries}

    def _iter_nics(self):
        return ((instance, nic) for instance in self.instances.values() for nic in instance["networkInterfaces"])

    def _iter_assignments(self, subnetwork_link):
        """Yield each primary address and alias, with its instance, interface and range name."""
        for instance, nic in self._iter_nics():
            if nic["subnetwork"] == subnetwork_link:
                yield ip_network(nic["networkIP"]), instance, nic, None
                for entry in nic[FIELD]:
                    yield ip_network(entry["ipCidrRange"]), instance, nic, entry.get("subnetworkRangeName")

    def _list_used_networks(self, subnetwork_link):
        rules = [rule for rule in self.forwarding_rules.values() if rule.get("subnetwork") == subnetwork_link]
        return [
            *(network for network, *_ in self._iter_assignments(subnetwork_link)),
            *(ip_network(rule["IPAddress"]) for rule in rules),
            *self._list_unreleased(subnetwork_link),
        ]

    def _build_alias_entry(self, block, range_name):
        text = str(block).removesuffix("/32") if self.behavior_flags.omits_host_prefix else str(block)
        return {"ipCidrRange": text, **({"subnetworkRangeName": range_name} if range_name else {})}

    def _render_instance(self, instance):
        nics = [{**nic, FIELD: self._shuffle(nic[FIELD])} for nic in instance["networkInterfaces"]]
        return {**instance, "networkInterfaces": list(map(drop_empty_lists, nics))}

    def _get_instance(self, project, zone, name):
        return self._get_resource(self.instances, f"projects/{project}/zones/{zone}/instances/{name}")

    def _get_writable_nic(self, call, *path):
        instance, name = self._get_instance(*path), call.get_parameter("networkInterface")
        if self.behavior_flags.rejects_writes_in_transition and instance["status"] in (
            "STOPPING",
            "SUSPENDING",
            "REPAIRING",
        ):
            raise build_not_ready_error(to_path(instance["selfLink"]))
        for nic in instance["networkInterfaces"]:
            if nic["name"] == name:
                return instance, nic
        raise build_error(400, "invalid", f"Invalid value for field 'networkInterface': '{name}'.")

    @route("GET", INSTANCE_ROUTE)
    def get_instance(self, call, *path):
        self._require_permissions("instances.get")
        return self._render_instance(self._get_instance(*path))

    @route("GET", PROJECT_ROUTE + "/aggregated/instances")
    def list_instances(self, call, project):
        self._require_permissions("instances.list")
        listed = self._list_under(self.instances, f"projects/{project}/")
        unreachable = self._list_unreachable("zones")
        return build_aggregated_page(call, listed, "instances", self._render_instance, unreachable)

    @route("PATCH", INSTANCE_ROUTE + "/updateNetworkInterface")
    def update_nic(self, call, *path):
        self._require_permissions("instances.updateNetworkInterface", "subnetworks.use", resource=path[-1])
        instance, nic = self._get_writable_nic(call, *path)
        if "accessConfigs" in call.body:
            raise build_invalid_error("accessConfigs", "", "Updating this field is not supported.")

        def prepare():
            entries = self._resolve_aliases(nic, call.body.get(FIELD, nic[FIELD]))

            def apply(when):
                for entry in nic[FIELD]:
                    if entry not in entries:
                        self._release(nic["subnetwork"], entry["ipCidrRange"], when)
                nic.update({FIELD: entries, "fingerprint": self._create_fingerprint()})

            return apply

        return self._start(call, "updateNetworkInterface", instance, nic, prepare)

    def _resolve_aliases(self, nic, sent):
        """Return the list to store, with each mask allocated. An entry is retained only if resent unchanged."""
        retained = [entry for entry in nic[FIELD] if entry in sent]
        added = [entry for entry in sent if entry not in retained]
        if added and len(retained) < len(nic[FIELD]):
            raise build_invalid_error(FIELD, "", "Cannot simultaneously add and remove alias IP ranges.")
        if len(sent) > 150:
            raise build_invalid_error(FIELD, "", "At most 150 alias IP ranges are allowed.")
        if not added:
            return retained
        ranges = get_ranges_by_name(self.subnetworks[to_path(nic["subnetwork"])])
        own = [*_list_unusable_addresses(ranges[None]), *(ip_network(entry["ipCidrRange"]) for entry in retained)]
        used = self._list_used_networks(nic["subnetwork"])
        for entry in sorted(added, key=lambda entry: entry["ipCidrRange"].startswith("/")):
            name = entry.get("subnetworkRangeName")
            if name not in ranges:
                raise build_invalid_error(
                    f"{FIELD}.subnetworkRangeName", name, "The specified subnetwork secondary range does not exist."
                )
            own.append(_allocate_alias(entry["ipCidrRange"], ranges[name], own, used))
            retained.append(self._build_alias_entry(own[-1], name))
        return retained


def _allocate_alias(text, outer, own, used):
    if text.startswith("/"):
        candidates = outer.subnets(new_prefix=int(text[1:])) if outer.prefixlen <= int(text[1:]) <= 32 else ()
        for block in candidates:
            if not any(map(block.overlaps, own + used)):
                return block
        raise ConflictError("IP_SPACE_EXHAUSTED", f"IP space of '{outer}' is exhausted.")
    block = ip_network(text, strict=False)
    if str(block.network_address) != text.split("/")[0] or not block.subnet_of(outer) or any(map(block.overlaps, own)):
        raise build_invalid_error(
            f"{FIELD}.ipCidrRange", text, "The range is outside the subnetwork's range, or is not free."
        )
    if any(map(block.overlaps, used)):
        raise ConflictError("IP_IN_USE_BY_ANOTHER_RESOURCE", f"IP '{text}' is already being used by another resource. ")
    return block
