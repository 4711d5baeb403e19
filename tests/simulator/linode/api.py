"""The server: authentication, API versions, rate limits, and flags for undocumented behaviour."""

import math
import re
import tempfile
from dataclasses import asdict, dataclass, replace

from tests.simulator.linode.account import Account
from tests.simulator.linode.addresses import AddressRoutes
from tests.simulator.linode.domains import DomainRoutes
from tests.simulator.linode.instances import InstanceRoutes
from tests.simulator.linode.protocol import REGIONS, build_error_response, require_found
from tests.simulator.linode.routing import RoutingRoutes
from tests.simulator.server import Response, Simulator, route

TOKEN = "5f2b8c1e9d4a7306b1c8e5f20a9d3c47e6b0f1a8d2c5974e3b6a0d8f1c2e4b79"
WINDOW_SECONDS = 60
PAGINATED = re.compile(r"/(linode/instances(/\d+/configs)?|networking/(ips|ipv6/ranges)|domains(/\d+/records)?)")


@dataclass
class BehaviorFlags:
    """Behaviour that Linode does not document or confirm. Each field is a keyword of `Linode(...)`."""

    share_works_on_v4: bool = False
    label_filter_ignores_case: bool = True
    rdns_keeps_case: bool = False
    rdns_says_no_match: bool = False
    assignment_retains_rdns: bool = True
    unnamed_range_address_is_found: bool = False
    private_address_is_found: bool = True
    assign_is_atomic: bool = True
    assign_to_owner_is_rejected: bool = False
    shared_range_names_its_owner: bool = True
    # Otherwise 405, which Linode's Terraform provider also treats as "not found".
    unknown_range_is_404: bool = True
    owner_sees_target_of_shared_range: bool = False
    unshared_range_is_routed_again: bool = True
    owner_lists_own_address_as_shared: bool = False
    unassigned_address_can_be_shared: bool = True
    unreserving_leaves_the_address: bool = True
    # When a Linode is deleted.
    shares_outlive_owner: bool = True
    range_outlives_owner: bool = True
    # On Linode interfaces.
    interfaces_reject_allocation: bool = True
    network_helper_requires_power_off: bool = True
    # Domains.
    ttl_rounds_up: bool = True
    ttl_below_300_is_accepted: bool = True
    every_type_accepts_duplicates: bool = True
    records_keep_case: bool = True
    ipv6_targets_are_compressed: bool = True
    single_label_target_gets_zone: bool = True
    srv_fields_are_returned_as_sent: bool = True
    partial_srv_update_keeps_name: bool = True
    empty_txt_is_accepted: bool = True
    name_filter_ignores_case: bool = True
    name_filter_matches_apex: bool = True
    records_are_listed_oldest_first: bool = True


# Every flag inverted, except the minimum TTL, which changes the result of a task.
ALTERNATE_BEHAVIOR = {name: not value for name, value in asdict(BehaviorFlags()).items()} | {
    "ttl_below_300_is_accepted": True,
}


class Linode(Account, AddressRoutes, DomainRoutes, InstanceRoutes, RoutingRoutes, Simulator):
    def __init__(self, latency=0.0, **behavior_flags):
        Simulator.__init__(self, latency)
        Account.__init__(self)
        DomainRoutes.__init__(self)
        self.behavior_flags = BehaviorFlags(**behavior_flags)
        # The addresses that a name resolves to. By default, those in `forward_records` or in this account's domains.
        self.forward_records = {}
        self.forward_lookup = lambda name: self.forward_records.get(name) or self.resolve(name)
        # Requests a minute.
        self.rate_limits = {"paginated": 200, "reserved": 10, "other": 1600}
        self.quotas = {
            "public_per_linode": math.inf,
            "reserved": math.inf,
            "ranges_per_linode": 1,
            "records_per_domain": 12_000,
        }
        self.read_only = False
        self._windows = {}

    def start(self, tls=None):
        # Simulators reuse Linode ids, so each has locks of its own.
        self._lock_dir = tempfile.TemporaryDirectory()
        return super().start(tls)

    def stop(self):
        super().stop()
        self._lock_dir.cleanup()

    def get_environment(self):
        return {
            "LINODE_API_TOKEN": TOKEN,
            "LINODE_API_URL": self.url,
            "CLOUDNET_FAILOVER_LOCK_DIR": self._lock_dir.name,
        }

    def get_snapshot(self):
        return self.get_network_snapshot() | self.get_dns_snapshot()

    def build_error(self, status, text):
        return build_error_response(text, status=status)

    def dispatch(self, call):
        version, path = require_found(re.fullmatch(r"/(v4|v4beta)(/.*?)/?", call.path)).groups()
        if call.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.build_error(401, "Invalid Token")
        headers, allowed = self._count_request(call.method, path)
        if not allowed:
            response = self.build_error(429, "Too many requests")
        elif self.read_only and self.is_write(call):
            response = self.build_error(403, "Unauthorized")
        elif (version, path) == ("v4", "/networking/ips/share") and not self.behavior_flags.share_works_on_v4:
            response = self.build_error(405, "Method Not Allowed")
        else:
            try:
                response = super().dispatch(replace(call, path=path))
            except Response as raised:
                response = raised
        return (
            Response(response.status, response.body, headers)
            if isinstance(response, Response)
            else Response(200, response, headers)
        )

    def _count_request(self, method, path):
        bucket = "paginated" if method == "GET" and PAGINATED.fullmatch(path) else "other"
        if path.startswith("/networking/reserved/") and method != "POST":
            bucket = "reserved"
        now = self.time.time()
        reset, used = self._windows.get(bucket, (0, 0))
        if now >= reset:
            reset, used = now + WINDOW_SECONDS, 0
        self._windows[bucket] = reset, used + 1
        headers = {
            "X-RateLimit-Limit": self.rate_limits[bucket],
            "X-RateLimit-Remaining": max(self.rate_limits[bucket] - used - 1, 0),
            "X-RateLimit-Reset": math.ceil(reset),
            "Retry-After": math.ceil(reset - now),
        }
        return headers, used < self.rate_limits[bucket]

    @route("GET", "/regions/{}")
    def get_region(self, call, region):
        require_found(region in REGIONS)
        return {"id": region, "status": "ok"}
