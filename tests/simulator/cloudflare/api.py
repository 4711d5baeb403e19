"""The routes, authentication and rate limit, and the methods that seed and inspect the simulator."""

import math
import re
from operator import itemgetter

from tests.simulator.cloudflare.content import to_punycode
from tests.simulator.cloudflare.rules import BehaviorFlags, build_error_response, require
from tests.simulator.cloudflare.zone import PROXIABLE, Zone
from tests.simulator.server import Response, Simulator, route

TOKEN = "cfut_simulatedCloudflareToken0123456789abcdefgh"
API_KEY = "cfk_simulatedCloudflareGlobalKey0123456789abcde"
EMAIL = "dns@example.com"
ACCOUNT_ID = "a" * 32
PROXY_ADDRESSES = frozenset({"104.21.0.1", "172.67.0.1", "2606:4700:3030::1"})

ZONES = "/client/v4/zones"
RECORDS = ZONES + "/{}/dns_records"
WINDOW = 300


class Cloudflare(Simulator):
    """`Cloudflare("example.com")` starts with that zone. Other keywords are fields of `BehaviorFlags`."""

    def __init__(self, *zones, plan="free", latency=0.0, rate_limit=1200, **behavior_flags):
        super().__init__(latency)
        self.behavior_flags = BehaviorFlags(**behavior_flags)
        self.rate_limit = rate_limit
        self.zones = {}
        self._window_end, self._request_count = -math.inf, 0
        for name in zones:
            self.add_zone(name, plan=plan)

    def add_zone(self, name, plan="free", account_id=ACCOUNT_ID, status="active"):
        zone = Zone(name, plan, account_id, status, self.behavior_flags)
        self.zones[zone.id] = zone
        return zone

    def add_record(self, name, record_type, content=None, *, managed_by=None, **fields):
        """Add to the zone of a full name. `fields` are the API's; `managed_by` is "email" or "workers"."""
        zone = self._find_enclosing_zone(name)
        record = zone.post({"name": name, "type": record_type, "content": content, **fields})
        zone.check(record)
        if managed_by == "email":
            record["meta"] = {"read_only": True, "email_routing": True}
        elif managed_by == "workers":
            record |= {
                "_worker": True,
                "meta": {"read_only": True} if self.behavior_flags.marks_workers_records else {},
            }
        return record

    def records(self, name=None, record_type=None):
        """Return the stored records of all zones."""
        stored = (record for zone in self.zones.values() for record in zone.records.values())
        return [record for record in stored if name in (None, record["name"]) and record_type in (None, record["type"])]

    def contents(self, name, record_type=None):
        return {record["content"] for record in self.records(name, record_type)}

    def resolve(self, name):
        """Return the addresses that public DNS would answer."""
        for _ in range(16):
            records = [
                record for record in self._list_answers(name.lower().removesuffix(".")) if record["type"] in PROXIABLE
            ]
            if any(record["proxied"] for record in records):
                return set(PROXY_ADDRESSES)
            if not records or records[0]["type"] != "CNAME":
                return {record["content"] for record in records}
            name = records[0]["content"]
        return set()

    def get_snapshot(self):
        """(name, type, content, priority, ttl, proxied, comment, tags, enabled settings) for each record."""
        return {
            (
                *itemgetter("name", "type", "content")(record),
                record.get("priority"),
                *itemgetter("ttl", "proxied", "comment")(record),
                frozenset(tag.removesuffix(":") for tag in record["tags"]),
                frozenset(name for name, enabled in record["settings"].items() if enabled),
            )
            for record in self.records()
        }

    def get_environment(self):
        return {"CLOUDFLARE_API_TOKEN": TOKEN, "CLOUDFLARE_BASE_URL": f"{self.url}/client/v4"}

    def build_error(self, status, text):
        return build_error_response({429: 971, 404: 7003}.get(status, 10000), text, status)

    def dispatch(self, call):
        _authenticate(call)
        now = self.time.monotonic()
        if now >= self._window_end:
            self._window_end, self._request_count = now + WINDOW, 0
        if self._request_count == self.rate_limit:
            self._window_end = now + WINDOW
        self._request_count += 1
        reset = math.ceil(self._window_end - now)
        if self._request_count > self.rate_limit:
            return Response(
                429, self.build_error(429, "Please wait and throttle your requests").body, {"Retry-After": reset}
            )
        try:
            response = super().dispatch(call)
        except Response as error_response:
            response = error_response
        response.headers |= {
            "CF-Ray": f"{len(self.log):016x}-SIM",
            "Ratelimit": f'"default";r={max(self.rate_limit - self._request_count, 0)};t={reset}',
            "Ratelimit-Policy": f'"default";q={self.rate_limit};w={WINDOW}',
        }
        return response

    @route("GET", ZONES)
    def list_zones(self, call):
        require(self.behavior_flags.zone_listing != "403", 9109, "Unauthorized to access requested resource", 403)
        matches = [
            zone.describe()
            for zone in self.zones.values()
            if self.behavior_flags.zone_listing == "zones"
            and call.get_parameter("name") in (None, *self._list_searchable_names(zone))
            and call.get_parameter("account.id") in (None, zone.account_id)
            and call.get_parameter("status") in (None, zone.status)
        ]
        return _build_page(call, matches, default_size=20, cap=50)

    @route("GET", ZONES + "/{}")
    def get_zone(self, call, zone_id):
        require(self.behavior_flags.zone_listing == "zones", 9109, "Unauthorized to access requested resource", 403)
        return _build_success_response(self._get_zone(zone_id).describe())

    @route("GET", RECORDS)
    def list_records(self, call, zone_id):
        zone = self._get_zone(zone_id)
        filters = [
            (field, value.lower())
            for field in ("name", "type", "content")
            for value in (*call.query.get(field, ()), *call.query.get(f"{field}.exact", ()))
        ]
        matches = zone.records.values()
        if filters and self.behavior_flags.applies_filters:
            join = any if call.get_parameter("match") == "any" else all
            matches = [record for record in matches if join(record[field].lower() == value for field, value in filters)]
        ordered = sorted(
            matches,
            key=itemgetter(call.get_parameter("order", "type")),
            reverse=call.get_parameter("direction") == "desc",
        )
        return _build_page(
            call, ordered, default_size=100, cap=self.behavior_flags.page_cap, serialize=self._serialize_record
        )

    @route("GET", RECORDS + "/usage")
    def count_records(self, call, zone_id):
        zone = self._get_zone(zone_id)
        quota = None if zone.plan_name == "enterprise" else zone.plan.records
        return _build_success_response({"record_usage": len(zone.records), "record_quota": quota})

    @route("GET", RECORDS + "/{}")
    def get_record(self, call, zone_id, record_id):
        return _build_success_response(self._serialize_record(self._get_zone(zone_id).find(record_id)))

    @route("POST", RECORDS)
    def create_record(self, call, zone_id):
        return _build_success_response(self._apply_operations(zone_id, {"posts": [call.body]})["posts"][0])

    @route("PUT", RECORDS + "/{}")
    @route("PATCH", RECORDS + "/{}")
    def update_record(self, call, zone_id, record_id):
        operation = "puts" if call.method == "PUT" else "patches"
        return _build_success_response(
            self._apply_operations(zone_id, {operation: [call.body | {"id": record_id}]})[operation][0]
        )

    @route("DELETE", RECORDS + "/{}")
    def delete_record(self, call, zone_id, record_id):
        self._apply_operations(zone_id, {"deletes": [{"id": record_id}]})
        return _build_success_response({"id": record_id})

    @route("POST", RECORDS + "/batch")
    def apply_batch(self, call, zone_id):
        body = call.body
        size = sum(len(items or ()) for items in body.values())
        require(size, 9207, "Request body is invalid.")
        require(size <= self._get_zone(zone_id).plan.batch, 9207, "The batch has too many changes.")
        ids = [item["id"] for items in body.values() for item in items or () if "id" in item]
        require(len(ids) == len(set(ids)), 9207, "A record is named twice in the batch.")
        if not self.behavior_flags.batch_is_one_request:
            self._request_count = min(self._request_count + size - 1, self.rate_limit)
        return _build_success_response(
            self._apply_operations(zone_id, body, reports_item_index=self.behavior_flags.batch_reports_failed_item)
        )

    def _apply_operations(self, zone_id, body, reports_item_index=False):
        zone = self._get_zone(zone_id)
        operations = {
            "deletes": (lambda item: zone.delete(item["id"]), zone.check_removal),
            "patches": (lambda item: zone.patch(item["id"], item), zone.check),
            "puts": (lambda item: zone.put(item["id"], item), zone.check),
            "posts": (zone.post, zone.check),
        }
        written = []
        with zone.begin_transaction():
            for operation, (apply, check) in operations.items():
                for index, item in enumerate(body.get(operation) or ()):
                    try:
                        written.append((operation, record := apply(item)))
                        if self.behavior_flags.batch_checks_each_step:
                            check(record)
                    except Response as error_response:
                        if reports_item_index:
                            error_response.body["errors"][0]["source"] = {"pointer": f"/{operation}/{index}"}
                        raise
            for operation, record in () if self.behavior_flags.batch_checks_each_step else written:
                operations[operation][1](record)
        if not self.behavior_flags.batch_results_in_order:
            written.reverse()
        return {
            name: [self._serialize_record(record) for applied_operation, record in written if applied_operation == name]
            or None
            for name in operations
        }

    def _serialize_record(self, record):
        if record["type"] == "MX" and self.behavior_flags.mx_has_data:
            data = {"priority": record["priority"], "target": record["content"]}
            return record | {"data": data, "content": "{priority} {target}".format(**data)}
        return {key: value for key, value in record.items() if key != "_worker"} if "_worker" in record else record

    def _get_zone(self, zone_id):
        require(re.fullmatch("[0-9a-f]{32}", zone_id), 7000, "No route for that URI")
        require(zone_id in self.zones, 9109, "Invalid zone identifier", 403)
        return self.zones[zone_id]

    def _find_enclosing_zone(self, name):
        enclosing_zones = [zone for zone in self.zones.values() if f".{to_punycode(name)}".endswith(f".{zone.name}")]
        return max(enclosing_zones, key=lambda zone: (zone.status == "active", len(zone.name)), default=None)

    def _list_searchable_names(self, zone):
        return [zone.name if form == "punycode" else zone.unicode_name for form in self.behavior_flags.idn_lookup]

    def _list_answers(self, name):
        """Return the name's own records or, if it does not exist, those of the wildcard at its closest ancestor."""
        zone = self._find_enclosing_zone(name)
        if not zone or zone.status != "active":
            return ()
        parent = name
        while parent != zone.name and not any(f".{r['name']}".endswith(f".{parent}") for r in zone.records.values()):
            parent = parent.partition(".")[2]
        return zone.names.get(name if parent == name else f"*.{parent}", ())


def _authenticate(call):
    if "Authorization" in call.headers:
        is_well_formed = re.fullmatch(r"Bearer [\w-]+", call.headers["Authorization"])
        if not is_well_formed or "X-Auth-Email" in call.headers:
            chain = [{"code": 6111, "message": "Invalid format for Authorization header"}]
            raise build_error_response(6003, "Invalid request headers", error_chain=chain)
        is_authorized = call.headers["Authorization"] == f"Bearer {TOKEN}"
    else:
        is_authorized = (call.headers["X-Auth-Email"], call.headers["X-Auth-Key"]) == (EMAIL, API_KEY)
    require(is_authorized or call.path != ZONES, 9109, "Invalid access token", 403)
    require(is_authorized, 10000, "Authentication error", 401)


def _build_success_response(result, **fields):
    return Response(200, {"result": result, "success": True, "errors": [], "messages": [], **fields})


def _build_page(call, items, default_size, cap, serialize=dict):
    number, size = int(call.get_parameter("page", 1)), min(int(call.get_parameter("per_page", default_size)), cap)
    page_items = list(map(serialize, items[(number - 1) * size : number * size]))
    totals = {"total_count": len(items), "total_pages": math.ceil(len(items) / size) or 1}
    return _build_success_response(
        page_items, result_info={"page": number, "per_page": size, "count": len(page_items), **totals}
    )
