"""Protocol forwarding: target instances and regional forwarding rules."""

from ipaddress import ip_network

from tests.simulator.gce.protocol import (
    LINK_ROOT,
    NAME,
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

RULES_ROUTE = PROJECT_ROUTE + "/regions/{}/forwardingRules"
TARGETS_ROUTE = PROJECT_ROUTE + "/zones/{}/targetInstances"


class ForwardingRules:
    def add_target_instance(self, instance, *, name=None, **fields):
        """Return the target instance, which delivers to nic0 of the instance named `instance`."""
        link, name = self.find_instance(instance)["selfLink"], name or f"{instance}-nic0"
        target = self._build_target(to_path(link).rsplit("/", 2)[0], {"name": name, "instance": link, **fields})
        return self.target_instances.setdefault(to_path(target["selfLink"]), target)

    def add_forwarding_rule(self, address, instance, *, name=None, target_name=None, **fields):
        """The rule is external if `reserve_address` was given the address, and otherwise internal."""
        target = self.add_target_instance(instance, name=target_name)
        body = {"name": name or f"cloudnet-{address.replace('.', '-')}", "IPAddress": address}
        if not any(reserved["address"] == address for reserved in self.addresses.values()):
            nic = self.find_instance(instance)["networkInterfaces"][0]
            body |= {"loadBalancingScheme": "INTERNAL", "subnetwork": nic["subnetwork"]}
        rule = self._build_rule(_get_region_path(target), body | {"target": target["selfLink"]}) | fields
        self.forwarding_rules[to_path(rule["selfLink"])] = rule
        return rule

    def _get_rule_holder(self, rule):
        target = self.target_instances.get(to_path(rule.get("target") or ""))
        return target and target["instance"].rpartition("/")[2]

    def _build_target(self, zone_path, body):
        return {
            "kind": "compute#targetInstance",
            "natPolicy": "NO_NAT",
            **_expand_links(body, "instance", "network"),
            "zone": LINK_ROOT + zone_path,
            "selfLink": f"{LINK_ROOT}{zone_path}/targetInstances/{body['name']}",
        }

    def _build_rule(self, region_path, body):
        rule = {
            "kind": "compute#forwardingRule",
            "IPProtocol": "TCP",
            "loadBalancingScheme": "EXTERNAL",
            "networkTier": "PREMIUM",
            **_expand_links(body, "target", "subnetwork"),
            "region": LINK_ROOT + region_path,
            "selfLink": f"{LINK_ROOT}{region_path}/forwardingRules/{body['name']}",
        }
        if "subnetwork" in rule:
            rule["network"] = self._get_resource(self.subnetworks, to_path(rule["subnetwork"]))["network"]
        return rule

    @route("GET", TARGETS_ROUTE)
    def list_target_instances(self, call, project, zone):
        self._require_permissions("targetInstances.list")
        items, token = get_page(call, self._list_under(self.target_instances, f"projects/{project}/zones/{zone}/"))
        return drop_empty_lists({"items": items, **token})

    @route("GET", PROJECT_ROUTE + "/aggregated/targetInstances")
    def list_all_target_instances(self, call, project):
        self._require_permissions("targetInstances.list")
        targets = self._list_under(self.target_instances, f"projects/{project}/")
        return build_aggregated_page(call, targets, "targetInstances", dict, self._list_unreachable("zones"))

    @route("GET", TARGETS_ROUTE + "/{}")
    def get_target_instance(self, call, project, zone, name):
        self._require_permissions("targetInstances.get")
        return self._get_resource(self.target_instances, f"projects/{project}/zones/{zone}/targetInstances/{name}")

    @route("POST", TARGETS_ROUTE)
    def insert_target_instance(self, call, project, zone):
        target = self._build_target(f"projects/{project}/zones/{zone}", call.body)
        self._require_permissions("targetInstances.create", "instances.use", resource=target["instance"])

        def prepare():
            _check_new_name(self.target_instances, target)
            instance = self._get_resource(self.instances, to_path(target["instance"]))
            if instance["zone"] != target["zone"]:
                raise build_invalid_error("instance", target["instance"], "It must be in the target instance's zone.")
            if target.get("network") not in (None, *(nic["network"] for nic in instance["networkInterfaces"])):
                raise build_invalid_error("network", target["network"], "The instance has no interface in it.")
            return lambda _when: self.target_instances.update({to_path(target["selfLink"]): target})

        return self._start(call, "insert", target, target, prepare, has_fingerprint=False)

    @route("DELETE", TARGETS_ROUTE + "/{}")
    def delete_target_instance(self, call, project, zone, name):
        path = f"projects/{project}/zones/{zone}/targetInstances/{name}"
        self._require_permissions("targetInstances.delete")
        target = self._get_resource(self.target_instances, path)

        def prepare():
            for rule in self.forwarding_rules.values():
                if rule.get("target") == target["selfLink"]:
                    text = f"The target_instance resource '{path}' is already being used by '{rule['selfLink']}'"
                    raise ConflictError("RESOURCE_IN_USE_BY_ANOTHER_RESOURCE", text)
            return lambda _when: self.target_instances.pop(path, None)

        return self._start(call, "delete", target, target, prepare, has_fingerprint=False)

    @route("GET", RULES_ROUTE)
    def list_forwarding_rules(self, call, project, region):
        self._require_permissions("forwardingRules.list")
        items, token = get_page(call, self._list_under(self.forwarding_rules, f"projects/{project}/regions/{region}/"))
        return drop_empty_lists({"items": items, **token})

    @route("POST", RULES_ROUTE)
    def insert_forwarding_rule(self, call, project, region):
        rule = self._build_rule(f"projects/{project}/regions/{region}", call.body)
        is_internal = rule["loadBalancingScheme"] == "INTERNAL"
        self._require_permissions("forwardingRules.create", "subnetworks.use" if is_internal else "addresses.use")

        def prepare():
            _check_new_name(self.forwarding_rules, rule)
            if rule["IPProtocol"] == "L3_DEFAULT" and not rule.get("allPorts"):
                raise build_invalid_error("allPorts", "false", "L3_DEFAULT requires allPorts.")
            nic = self._check_target(rule, rule["target"])
            if is_internal:
                self._check_internal_address(rule)
            else:
                self._check_static(rule["IPAddress"], rule["networkTier"], project, nic)
            return lambda _when: self.forwarding_rules.update({to_path(rule["selfLink"]): rule})

        return self._start(call, "insert", rule, rule, prepare, has_fingerprint=False)

    @route("POST", RULES_ROUTE + "/{}/setTarget")
    def set_target(self, call, project, region, name):
        self._require_permissions("forwardingRules.setTarget")
        rule = self._get_resource(self.forwarding_rules, f"projects/{project}/regions/{region}/forwardingRules/{name}")
        link = LINK_ROOT + to_path(call.body["target"])

        def prepare():
            self._check_target(rule, link)
            return lambda _when: rule.update(target=link)

        return self._start(call, "SetTarget", rule, rule, prepare, has_fingerprint=False)

    @route("DELETE", RULES_ROUTE + "/{}")
    def delete_forwarding_rule(self, call, project, region, name):
        path = f"projects/{project}/regions/{region}/forwardingRules/{name}"
        self._require_permissions("forwardingRules.delete")
        rule = self._get_resource(self.forwarding_rules, path)

        def prepare():
            return lambda _when: self.forwarding_rules.pop(path, None)

        return self._start(call, "delete", rule, rule, prepare, has_fingerprint=False)

    def _check_target(self, rule, link):
        """Return the interface to which the target instance delivers."""
        target = self._get_resource(self.target_instances, to_path(link))
        self._require_permissions("targetInstances.use", resource=link)
        nics = self._get_resource(self.instances, to_path(target["instance"]))["networkInterfaces"]
        nic = next(nic for nic in nics if target.get("network") in (None, nic["network"]))
        if LINK_ROOT + _get_region_path(target) != rule["region"] or rule.get("network") not in (None, nic["network"]):
            raise build_invalid_error("target", link, "It must be in the forwarding rule's region and network.")
        return nic

    def _check_internal_address(self, rule):
        address, subnetwork = ip_network(rule["IPAddress"]), self.subnetworks[to_path(rule["subnetwork"])]
        if not address.subnet_of(ip_network(subnetwork["ipCidrRange"])):
            raise build_invalid_error("IPAddress", rule["IPAddress"], "It is not in the subnetwork's primary range.")
        if any(map(address.overlaps, self._list_used_networks(rule["subnetwork"]))):
            text = f"IP '{rule['IPAddress']}' is already being used by another resource. "
            raise ConflictError("IP_IN_USE_BY_ANOTHER_RESOURCE", text)


def _expand_links(body, *fields):
    return body | {field: LINK_ROOT + to_path(body[field]) for field in fields if field in body}


def _get_region_path(target):
    return to_path(target["zone"]).replace("/zones/", "/regions/").rpartition("-")[0]


def _check_new_name(resources, resource):
    if not NAME.fullmatch(resource["name"]):
        raise build_invalid_error("name", resource["name"], "It must follow RFC 1035.")
    if (path := to_path(resource["selfLink"])) in resources:
        raise build_error(409, "alreadyExists", f"The resource '{path}' already exists")
