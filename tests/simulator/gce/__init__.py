"""Compute Engine v1, for ranges and addresses. Like a new project, it has an auto-mode network named `default`."""

import base64
import random
import re
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from ipaddress import ip_network
from itertools import count

from tests.simulator.gce import protocol
from tests.simulator.gce.addresses import Addresses, list_rdns_names
from tests.simulator.gce.auth import ACCESS_TOKEN, COMPUTE_SCOPES, Auth
from tests.simulator.gce.forwarding_rules import ForwardingRules
from tests.simulator.gce.instances import Instances
from tests.simulator.gce.operations import Operations
from tests.simulator.gce.permissions import Permissions
from tests.simulator.gce.subnetworks import Subnetworks
from tests.simulator.server import Simulator


@dataclass
class BehaviorFlags:
    """Behaviour that Google does not document or confirm. Each field is a keyword of `Gce(...)`."""

    access_config_changes_fingerprint: bool = True
    # The response to a write can already be a finished operation.
    responds_with_finished_operation: bool = False
    # An alias of one address is read back without /32.
    omits_host_prefix: bool = False
    reports_conflicts_in_operation: bool = True
    # A write to a resource that has a write pending: "in-operation", "stale" or "not-ready".
    concurrent_write: str = "in-operation"
    omits_zeros: bool = False
    reserves_auto_mode_range: bool = True
    replays_request_id: bool = True
    shuffles_lists: bool = True
    stale_fingerprint_code: str = "INVALID_USAGE"
    # An instance that is stopping or under repair rejects writes.
    rejects_writes_in_transition: bool = True
    waits_return_early: bool = False


ALTERNATE_BEHAVIOR = {
    **{name: not value for name, value in vars(BehaviorFlags()).items()},
    "concurrent_write": "not-ready",
    "stale_fingerprint_code": "CONDITION_NOT_MET",
}


class Gce(Auth, Permissions, Operations, Subnetworks, Instances, Addresses, ForwardingRules, Simulator):
    def __init__(self, project="demo-project", latency=0.0, operation_seconds=0.0, release_seconds=0.0, **flags):
        Simulator.__init__(self, latency)
        Auth.__init__(self, project)
        self.behavior_flags = BehaviorFlags(**flags)
        self.operation_seconds = operation_seconds
        # How long an address stays in use after its removal is done.
        self.release_seconds = release_seconds
        # Resources by their paths from `projects/` on.
        self.networks, self.subnetworks, self.instances, self.addresses = {}, {}, {}, {}
        self.forwarding_rules, self.target_instances = {}, {}
        # Maps each scope that is down, such as "zones/us-central1-a", to "fail" or "hang".
        self.outages = {}
        # Names of resources that the account can only read.
        self.denied_resources = set()
        # The addresses of each name, for the verification of reverse DNS.
        self.forward_records = {}
        self.forward_lookup = lambda name: self.forward_records.get(name, ())
        self._operations, self._by_request_id, self._pending, self._releases = {}, {}, [], []
        self._numbers, self._nic_counts, self._random = count(1000), Counter(), random.Random(0)
        self.add_network("default", auto=True)
        self.add_subnetwork("default", "10.128.0.0/20")

    @property
    def api_url(self):
        return f"{self.url}/compute/v1"

    @property
    def compute_calls(self):
        return [call for call in self.log if call.path.startswith("/compute/")]

    def get_environment(self):
        return {
            "GCE_API_URL": self.api_url,
            "GCP_PROJECT": self.project,
            "GCP_ACCESS_TOKEN": ACCESS_TOKEN,
            "NO_GCE_CHECK": "true",
        }

    def start_zone_outage(self, zone, mode="fail"):
        """Every call to the zone gets HTTP 503, or with mode "hang" no response. Its operations do not finish."""
        with self._lock_and_advance():
            self.outages[f"zones/{zone}"] = mode

    def end_zone_outage(self, zone):
        with self.lock:
            del self.outages[f"zones/{zone}"]

    def get_holder(self, address):
        """Return the name of the instance that receives the address, by alias, access config or forwarding rule."""
        address = ip_network(address)
        with self._lock_and_advance():
            for rule in self.forwarding_rules.values():
                if address == ip_network(rule["IPAddress"]):
                    return self._get_rule_holder(rule)
            for instance, nic in self._iter_nics():
                held = [entry["ipCidrRange"] for entry in nic["aliasIpRanges"]]
                held += [config["natIP"] for config in nic["accessConfigs"] if "natIP" in config]
                if any(address.subnet_of(ip_network(network)) for network in held):
                    return instance["name"]
        return None

    def get_snapshot(self):
        with self._lock_and_advance():
            static = {reserved["address"] for reserved in self.addresses.values()}
            items = {
                ("range", subnetwork["name"], entry["rangeName"], entry["ipCidrRange"])
                for subnetwork in self.subnetworks.values()
                for entry in subnetwork["secondaryIpRanges"]
            }
            for instance, nic in self._iter_nics():
                location = instance["name"], nic["name"]
                items |= {("alias", *location, str(ip_network(entry["ipCidrRange"]))) for entry in nic["aliasIpRanges"]}
                external = [config.get("natIP") for config in nic["accessConfigs"]]
                items |= {
                    ("external", *location, address if address in static else "ephemeral") for address in external
                }
                items |= {("rdns", *location, *item) for item in list_rdns_names(nic).items()}
            rules = self.forwarding_rules.values()
            items |= {("rule", rule["name"], rule["IPAddress"], self._get_rule_holder(rule)) for rule in rules}
            return items | {("target", target["name"]) for target in self.target_instances.values()}

    def build_error(self, status, text):
        reasons = {403: "forbidden", 404: "notFound", 412: "conditionNotMet", 429: "rateLimitExceeded"}
        return protocol.build_error(status, reasons.get(status, "invalid" if status < 500 else "backendError"), text)

    def is_write(self, call):
        is_read = call.method == "GET" or call.path.endswith(("/wait", "/testIamPermissions"))
        return call.path.startswith("/compute/") and not is_read

    def handle_call(self, call):
        response, fault = super().handle_call(call)
        return response, "timeout" if self._get_outage_mode(call.path) == "hang" else fault

    def dispatch(self, call):
        self._advance()
        if call.path.startswith("/compute/"):
            self._authenticate(call, COMPUTE_SCOPES)
        if self._get_outage_mode(call.path):
            raise self.build_error(503, "The service is currently unavailable.")
        response = super().dispatch(call)
        return (
            protocol.select_fields(response, call.get_parameter("fields"))
            if isinstance(response, dict) and call.get_parameter("fields")
            else response
        )

    def _get_outage_mode(self, path):
        scope = re.search(r"(zones|regions)/[^/]+", path)
        return scope and self.outages.get(scope[0])

    def _list_unreachable(self, scope_type):
        return {scope for scope in self.outages if scope.startswith(scope_type)}

    @contextmanager
    def _lock_and_advance(self):
        with self.lock:
            self._advance()
            yield

    def _get_resource(self, resources, path):
        if path not in resources:
            raise self.build_error(404, f"The resource '{path}' was not found")
        return resources[path]

    def _list_under(self, resources, prefix):
        return [resource for path, resource in resources.items() if path.startswith(prefix)]

    def _create_fingerprint(self):
        return base64.b64encode(next(self._numbers).to_bytes(8, "little")).decode()

    def _shuffle(self, entries):
        return self._random.sample(entries, len(entries)) if self.behavior_flags.shuffles_lists else entries

    def _release(self, space, cidr, when):
        self._releases.append((space, ip_network(cidr), when + self.release_seconds))

    def _list_unreleased(self, space):
        return [
            network for location, network, due in self._releases if location == space and due > self.time.monotonic()
        ]
