"""Routes under /domains. Few of the error texts are published, so a client must not depend on them."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from itertools import count

from tests.simulator.linode.protocol import build_page, normalize_address, parse_filter, require, require_found
from tests.simulator.server import route

TTLS = (30, 120, 300, 3600, 7200, 14400, 28800, 57600, 86400, 172800, 345600, 604800, 1209600, 2419200)
RECORD_TYPES = ("A", "AAAA", "NS", "MX", "CNAME", "TXT", "SRV", "PTR", "CAA")
RECORD_DEFAULTS = {
    "name": "",
    "target": "",
    "priority": 0,
    "weight": 0,
    "port": 0,
    "service": None,
    "protocol": None,
    "ttl_sec": 0,
    "tag": None,
}
TIMESTAMPS = {"created": "2018-01-02T03:04:05", "updated": "2018-01-02T03:04:05"}
LABELS = re.compile(r"(\*|[a-z0-9_-]{1,63})(\.[a-z0-9_-]{1,63})*", re.IGNORECASE)
MAX_CNAME_CHAIN = 8


@dataclass
class Domain:
    id: int
    name: str
    type: str
    status: str
    ttl_sec: int
    # Both by record id; the second is grouped by lower-case relative name.
    records: dict = field(default_factory=dict)
    records_by_name: dict = field(default_factory=dict)

    def store_record(self, record):
        if record["id"] in self.records:
            del self.records_by_name[self.records[record["id"]]["name"].lower()][record["id"]]
        self.records[record["id"]] = record
        self.records_by_name.setdefault(record["name"].lower(), {})[record["id"]] = record

    def delete_record(self, record_id):
        del self.records_by_name[self.records.pop(record_id)["name"].lower()][record_id]

    def list_records(self, name):
        return list(self.records_by_name.get(name.lower(), {}).values())

    def get_fqdn(self, record):
        return f"{record['name']}.{self.name}".removeprefix(".").lower()


class DomainRoutes:
    def __init__(self):
        # By name.
        self.domains = {}
        self._domain_ids, self._record_ids = count(5001), count(36_000_001)

    def add_domain(self, name, *, type="master", status="active", ttl_sec=0):
        self.domains[name] = Domain(next(self._domain_ids), name, type, status, ttl_sec)
        return self.domains[name]

    def add_record(self, domain_name, name, type, target, **fields):
        """Store a record as given, without validation. `name` is relative, and "" at the apex."""
        record = {"id": next(self._record_ids), "type": type, **RECORD_DEFAULTS, "name": name, "target": target}
        if type == "SRV":
            service, protocol = name.split(".", 1)
            record |= {"service": service.removeprefix("_"), "protocol": protocol.removeprefix("_")}
        self.domains[domain_name].store_record(record := record | fields)
        return record

    def resolve(self, name):
        """Return the addresses that the name servers answer with, following CNAME records."""
        for _ in range(MAX_CNAME_CHAIN):
            records = self._lookup_records(name.lower())
            if not (targets := [record["target"] for record in records if record["type"] == "CNAME"]):
                return {normalize_address(record["target"]) for record in records if record["type"] in ("A", "AAAA")}
            name = targets[0]
        return set()

    def get_dns_snapshot(self):
        """Items are (fqdn, type, value, ttl_sec, index among identical records)."""
        items = set()
        for domain in self.domains.values():
            for record in domain.records.values():
                item = (domain.get_fqdn(record), record["type"], format_value(record), record["ttl_sec"])
                items.add(next((*item, index) for index in count() if (*item, index) not in items))
        return items

    @route("GET", "/domains")
    def list_domains(self, call):
        domains = list(map(_serialize_domain, self.domains.values()))
        return build_page(call, self._apply_filter(domains, parse_filter(call), ("domain",)))

    @route("GET", "/domains/{}")
    def get_domain(self, call, domain_id):
        return _serialize_domain(self._require_domain(domain_id))

    @route("GET", "/domains/{}/records")
    def list_domain_records(self, call, domain_id):
        records = list(self._require_domain(domain_id).records.values())
        records = self._apply_filter(records, parse_filter(call), ("name", "type", "target", "tag"))
        page = build_page(call, records if self.behavior_flags.records_are_listed_oldest_first else records[::-1])
        return page | {"data": [self._serialize_record(record) for record in page["data"]]}

    @route("GET", "/domains/{}/records/{}")
    def get_domain_record(self, call, domain_id, record_id):
        return self._serialize_record(_require_record(self._require_domain(domain_id), record_id))

    @route("POST", "/domains/{}/records")
    def create_domain_record(self, call, domain_id):
        domain = self._require_writable_domain(domain_id)
        require(call.body.get("type") in RECORD_TYPES, "Invalid record type", "type")
        require(len(domain.records) < self.quotas["records_per_domain"], "This domain has too many records.")
        record = {"id": next(self._record_ids), "type": call.body["type"], **RECORD_DEFAULTS}
        return self._write_record(domain, record, call.body)

    @route("PUT", "/domains/{}/records/{}")
    def update_domain_record(self, call, domain_id, record_id):
        domain = self._require_writable_domain(domain_id)
        record = _require_record(domain, record_id)
        require(call.body.get("type") in (None, record["type"]), "type cannot be changed", "type")
        if not self.behavior_flags.partial_srv_update_keeps_name:
            record = record | {"service": None, "protocol": None}
        return self._write_record(domain, record, call.body)

    @route("DELETE", "/domains/{}/records/{}")
    def delete_domain_record(self, call, domain_id, record_id):
        domain = self._require_writable_domain(domain_id)
        domain.delete_record(_require_record(domain, record_id)["id"])
        return {}

    def _write_record(self, domain, record, body):
        # Unknown and null fields are ignored.
        record = record | {key: body[key] for key in RECORD_DEFAULTS if body.get(key) is not None}
        for key, maximum in {"priority": 255, "weight": 65535, "port": 65535, "ttl_sec": 2**31}.items():
            require(type(record[key]) is int and 0 <= record[key] <= maximum, f"Must be 0-{maximum}", key)
        record["name"] = self._parse_record_name(domain, record)
        record["target"] = self._parse_target(domain, record)
        record["ttl_sec"] = self._get_stored_ttl(record["ttl_sec"])
        self._check_record_conflicts(domain, record)
        domain.store_record(record)
        return self._serialize_record(record)

    def _parse_record_name(self, domain, record):
        name = record["name"]
        if record["type"] == "SRV":
            require(record["service"], "service is required", "service")
            require(record["protocol"], "protocol is required", "protocol")
            name = f"_{record['service']}._{record['protocol']}"
        elif f".{name}".lower().endswith(f".{domain.name}"):
            name = name[: -len(domain.name)].removesuffix(".")
        require(len(name) <= 100, "Length must be 0-100 characters", "name")
        require(not name or LABELS.fullmatch(name), "Invalid hostname", "name")
        require(name or record["type"] != "CNAME", "A CNAME record requires a name.", "name")
        require(record["type"] != "NS" or "*" not in name, "An NS record cannot be a wildcard.", "name")
        return name if self.behavior_flags.records_keep_case else name.lower()

    def _parse_target(self, domain, record):
        target, flags = record["target"], self.behavior_flags
        match record["type"]:
            case "A" | "AAAA":
                target = "127.0.0.1" if target == "[remote_addr]" else target
                is_valid = normalize_address(target) and (":" in target) == (record["type"] == "AAAA")
                require(is_valid, "Invalid address", "target")
                return (
                    ip_address(target).compressed if flags.ipv6_targets_are_compressed else ip_address(target).exploded
                )
            case "TXT":
                require(len(target) <= 65535, "Length must be at most 65535 characters", "target")
                require(target or flags.empty_txt_is_accepted, "target is required", "target")
                return target
            case "CAA":
                require(record["tag"] in ("issue", "issuewild", "iodef"), "Invalid tag", "tag")
                require(target and '"' not in target and not target.endswith("."), "Invalid value", "target")
                return target
            case "MX" if not target:
                require(not record["name"] and not record["priority"], "target is required", "target")
                return target
        target = target.removesuffix(".")
        require(LABELS.fullmatch(target), "Invalid hostname", "target")
        if "." not in target and (record["type"] == "SRV" or flags.single_label_target_gets_zone):
            target = f"{target}.{domain.name}"
        return target if flags.records_keep_case else target.lower()

    def _get_stored_ttl(self, ttl):
        allowed = TTLS if self.behavior_flags.ttl_below_300_is_accepted else TTLS[2:]
        if not ttl:
            return 0
        if self.behavior_flags.ttl_rounds_up:
            return next((value for value in allowed if value >= ttl), allowed[-1])
        return min(allowed, key=lambda value: abs(value - ttl))

    def _check_record_conflicts(self, domain, record):
        for other in domain.list_records(record["name"]):
            if other["id"] == record["id"]:
                continue
            require("CNAME" not in (record["type"], other["type"]), "Record conflict - CNAMES must be unique", "name")
            if record["type"] == other["type"] == "MX":
                require(record["target"] and other["target"], "A null MX must be the only MX record.", "target")
            if record["type"] == other["type"] != "TXT" and not self.behavior_flags.every_type_accepts_duplicates:
                require(format_value(record) != format_value(other), "An identical record exists.", "target")

    def _apply_filter(self, items, filters, filterable_fields):
        for key, value in filters.items():
            if key == "+or":
                ids = {item["id"] for option in value for item in self._apply_filter(items, option, filterable_fields)}
                items = [item for item in items if item["id"] in ids]
            else:
                require(key in filterable_fields, f"Cannot filter on {key}", "X-Filter")
                items = [item for item in items if self._matches_field(item, key, value)]
        return items

    def _matches_field(self, record, key, value):
        if key == "name" and not value:
            return self.behavior_flags.name_filter_matches_apex and not record["name"]
        if key == "name" and self.behavior_flags.name_filter_ignores_case:
            return record["name"].lower() == value.lower()
        return record[key] == value

    def _serialize_record(self, record):
        if record["type"] == "SRV" and not self.behavior_flags.srv_fields_are_returned_as_sent:
            record = record | {"service": f"_{record['service']}", "protocol": record["protocol"].partition(".")[0]}
        return record | TIMESTAMPS

    def _lookup_records(self, name):
        labels = name.split(".")
        for index in range(len(labels)):
            if domain := self.domains.get(".".join(labels[index:])):
                return domain.list_records(".".join(labels[:index])) if domain.status == "active" else []
        return []

    def _require_domain(self, domain_id):
        return require_found(next((domain for domain in self.domains.values() if str(domain.id) == domain_id), None))

    def _require_writable_domain(self, domain_id):
        domain = self._require_domain(domain_id)
        require(domain.type == "master", "A slave domain is read-only.")
        return domain


def format_value(record):
    """Format the record's data as in a zone file, but without quotes or a final dot."""
    target = record["target"]
    match record["type"]:
        case "A" | "AAAA":
            return normalize_address(target)
        case "TXT":
            return target
        case "CAA":
            return f"0 {record['tag']} {target}"
        case "MX":
            return f"{record['priority']} {target.lower() or '.'}"
        case "SRV":
            return f"{record['priority']} {record['weight']} {record['port']} {target.lower()}"
    return target.lower()


def _require_record(domain, record_id):
    return require_found(record_id.isdecimal() and domain.records.get(int(record_id)))


def _serialize_domain(domain):
    return {
        "id": domain.id,
        "domain": domain.name,
        "type": domain.type,
        "status": domain.status,
        "errors": "",
        "soa_email": f"hostmaster@{domain.name}",
        "ttl_sec": domain.ttl_sec,
        "refresh_sec": 0,
        "retry_sec": 0,
        "expire_sec": 0,
        "master_ips": ["192.0.2.53"] if domain.type == "slave" else [],
        "axfr_ips": [],
        "tags": [],
        "group": "",
        "description": "",
    } | TIMESTAMPS
