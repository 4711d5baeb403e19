"""Cloud DNS v1: managed zones, record sets and changes."""

from dataclasses import dataclass
from ipaddress import ip_address

from tests.simulator.cloud_dns.rdata import parse_txt_strings
from tests.simulator.cloud_dns.zone import NAME_SERVERS, TIMESTAMP, ManagedZone
from tests.simulator.gce import protocol
from tests.simulator.gce.auth import ACCESS_TOKEN, CLOUD_PLATFORM, SCOPE_ROOT, Auth
from tests.simulator.server import Response, Simulator, route

ZONES_ROUTE = "/dns/v1/projects/{}/managedZones"
WRITE_SCOPES = {CLOUD_PLATFORM, f"{SCOPE_ROOT}ndev.clouddns.readwrite"}
READ_SCOPES = WRITE_SCOPES | {f"{CLOUD_PLATFORM}.read-only", f"{SCOPE_ROOT}ndev.clouddns.readonly"}


@dataclass
class BehaviorFlags:
    """Behaviour that Google does not document or confirm. Each field is a keyword of `CloudDns(...)`."""

    compresses_ipv6: bool = True
    escapes_non_ascii: bool = True
    keeps_value_order: bool = True
    uppercases_hex: bool = False
    txt_limit_counts_quotes: bool = False
    omits_empty_lists: bool = False
    max_page_size: int = 1000
    responds_with_pending_change: bool = True
    # Error messages say deletions[www.example.com.][A] instead of deletions[0].
    names_record_sets_by_key: bool = False
    # invalidValue and preconditionFailed instead of invalid and conditionNotMet.
    uses_documented_reasons: bool = False
    quota_status: int = 403


ALTERNATE_BEHAVIOR = {
    **{name: not value for name, value in vars(BehaviorFlags()).items()},
    "max_page_size": 300,
    "quota_status": 413,
}


class CloudDns(Auth, Simulator):
    def __init__(self, *zones, project="demo-project", latency=0.0, change_seconds=0.0, **flags):
        Simulator.__init__(self, latency)
        Auth.__init__(self, project)
        self.behavior_flags = BehaviorFlags(**flags)
        # How long a change stays pending.
        self.change_seconds = change_seconds
        self.quota = {
            "rrsetAdditionsPerChange": 1000,
            "rrsetDeletionsPerChange": 1000,
            "totalRrdataSizePerChange": 100_000,
            "rrsetsPerManagedZone": 10_000,
        }
        # By managed zone name.
        self.zones = {}
        for zone in zones:
            self.add_zone(zone)

    @property
    def api_url(self):
        return f"{self.url}/dns/v1"

    def add_zone(self, dns_name, *, name=None, visibility="public", **fields):
        """The managed zone of example.com is named example-com by default."""
        name = name or dns_name.replace(".", "-")
        resource = {
            "kind": "dns#managedZone",
            "name": name,
            "id": str(7000 + len(self.zones)),
            "dnsName": f"{dns_name}.",
            "description": "",
            "visibility": visibility,
            "nameServers": NAME_SERVERS,
            "creationTime": TIMESTAMP,
        }
        self.zones[name] = ManagedZone(resource | fields, self.behavior_flags, self.quota)
        return self.zones[name]

    def add_record_set(self, name, record_type, values=(), ttl=300, *, managed_zone=None, **fields):
        """`name` has no final dot, and `values` are rrdata. The default zone is the closest enclosing one."""
        zone = self.zones[managed_zone] if managed_zone else self._find_enclosing_zone(name)
        with self.lock:
            zone.store({"name": f"{name}.", "type": record_type, "ttl": ttl, "rrdatas": list(values), **fields})

    def list_records(self, managed_zone=None):
        """Return (name, type, value, ttl) of each value but the SOA and apex NS, in a canonical notation."""
        with self.lock:
            return [
                (
                    record_set["name"][:-1],
                    record_set["type"],
                    _format_value(record_set["type"], text),
                    record_set["ttl"],
                )
                for zone in ([self.zones[managed_zone]] if managed_zone else self.zones.values())
                for record_set in zone.list_record_sets()
                if record_set["name"] != zone.dns_name or record_set["type"] not in ("NS", "SOA")
                for text in record_set.get("rrdatas") or [str(record_set["routingPolicy"])]
            ]

    def get_values(self, name, *record_types, managed_zone=None):
        records = self.list_records(managed_zone)
        return {value for owner, kind, value, _ttl in records if owner == name and kind in (record_types or [kind])}

    def resolve(self, name):
        """Return the addresses that a public resolver would find."""
        public_zones = [zone.name for zone in self.zones.values() if not zone.is_private]
        return {value for zone in public_zones for value in self.get_values(name, "A", "AAAA", managed_zone=zone)}

    def get_snapshot(self):
        return {(zone, *record) for zone in self.zones for record in self.list_records(zone)}

    def get_environment(self):
        return {
            "GCE_DNS_API_URL": self.api_url,
            "GCP_PROJECT": self.project,
            "GCP_ACCESS_TOKEN": ACCESS_TOKEN,
            "NO_GCE_CHECK": "true",
        }

    def build_error(self, status, text):
        if status == 429:
            return Response(429, b"<html><title>Error 429 (Too Many Requests)</title></html>")
        reasons = {403: "forbidden", 404: "notFound"}
        return protocol.build_error(status, reasons.get(status, "invalid" if status < 500 else "backendError"), text)

    def is_write(self, call):
        return call.method != "GET" and call.path.startswith("/dns/")

    def dispatch(self, call):
        if call.path.startswith("/dns/"):
            self._authenticate(call, WRITE_SCOPES if self.is_write(call) else READ_SCOPES)
        return super().dispatch(call)

    @route("GET", ZONES_ROUTE)
    def list_zones(self, call, project):
        self._require_permission("managedZones.list")
        zones = self.zones.values() if project == self.project else ()
        matches = [zone.fields for zone in zones if call.get_parameter("dnsName") in (None, zone.dns_name)]
        return self._build_page(call, "managedZones", matches)

    @route("GET", ZONES_ROUTE + "/{}")
    def get_zone(self, call, *path):
        self._require_permission("managedZones.get")
        return self._get_zone(*path).fields

    @route("GET", ZONES_ROUTE + "/{}/rrsets")
    def list_record_sets(self, call, *path):
        self._require_permission("resourceRecordSets.list")
        name, record_type = call.get_parameter("name"), call.get_parameter("type")
        if (record_type and not name) or (name and not name.endswith(".")):
            raise self.build_error(400, f"Invalid value for 'parameters.name': '{name}'")
        record_sets = self._get_zone(*path).list_record_sets(name)
        page = self._build_page(call, "rrsets", [item for item in record_sets if record_type in (None, item["type"])])
        if not self.behavior_flags.omits_empty_lists:
            page["rrsets"] = [record_set | {"signatureRrdatas": []} for record_set in page["rrsets"]]
        return page

    @route("POST", ZONES_ROUTE + "/{}/changes")
    def create_change(self, call, *path):
        body, zone = call.body, self._get_zone(*path)
        additions, deletions = body.get("additions") or [], body.get("deletions") or []
        added, deleted = ({(item.get("name"), item.get("type")) for item in items} for items in (additions, deletions))
        self._require_permission("changes.create")
        for action, keys in (("create", added - deleted), ("update", added & deleted), ("delete", deleted - added)):
            if keys:
                self._require_permission(f"resourceRecordSets.{action}")
        zone.apply_change(additions, deletions)
        zone.changes.append(
            ({"additions": additions, "deletions": deletions}, self.time.monotonic() + self.change_seconds)
        )
        change = self._render_change(zone, len(zone.changes) - 1)
        return change | {"status": "pending"} if self.behavior_flags.responds_with_pending_change else change

    @route("GET", ZONES_ROUTE + "/{}/changes/{}")
    def get_change(self, call, project, name, change_id):
        self._require_permission("changes.get")
        zone = self._get_zone(project, name)
        if not change_id.isdecimal() or int(change_id) >= len(zone.changes):
            raise self.build_error(404, f"The 'parameters.changeId' resource named '{change_id}' does not exist.")
        return self._render_change(zone, int(change_id))

    def _render_change(self, zone, change_id):
        content, done_at = zone.changes[change_id]
        status = "done" if self.time.monotonic() >= done_at else "pending"
        return self._render(
            {"kind": "dns#change", "id": str(change_id), "status": status, "startTime": TIMESTAMP, **content}
        )

    def _build_page(self, call, field, items):
        max_size = self.behavior_flags.max_page_size
        start = int(call.get_parameter("pageToken", 0))
        end = start + min(int(call.get_parameter("maxResults", max_size)), max_size)
        return self._render({field: items[start:end], **({"nextPageToken": str(end)} if end < len(items) else {})})

    def _render(self, body):
        return protocol.drop_empty_lists(body) if self.behavior_flags.omits_empty_lists else body

    def _require_permission(self, name):
        if not self._has_permission(f"dns.{name}"):
            raise self.build_error(403, "Forbidden")

    def _get_zone(self, project, name):
        for zone in self.zones.values() if project == self.project else ():
            if name in (zone.name, zone.fields["id"]):
                return zone
        raise self.build_error(404, f"The 'parameters.managedZone' resource named '{name}' does not exist.")

    def _find_enclosing_zone(self, name):
        zones = [zone for zone in self.zones.values() if f".{name}.".endswith(f".{zone.dns_name}")]
        return max(zones, key=lambda zone: len(zone.dns_name))


def _format_value(record_type, text):
    if record_type == "TXT":
        return b"".join(parse_txt_strings(text)).decode(errors="backslashreplace")
    return str(ip_address(text)) if record_type == "AAAA" and ":" in text[:5] else text.removesuffix(".")
