"""One zone: its records, and the constraints between them."""

import ipaddress
import re
from contextlib import contextmanager
from itertools import count

from tests.simulator.cloudflare.content import is_host, normalize_value, parse_txt_strings, to_punycode
from tests.simulator.cloudflare.rules import PLANS, require

PROXIABLE = ("A", "AAAA", "CNAME")
_PRIVATE = [ipaddress.ip_network(network) for network in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]
_NEVER_PROXIED = re.compile(
    r"dkim[23]\.mcsv\.net|zmverify\.zoho\.com|dkim\.infusionmail\.com|(.+\.)?dkim\.amazonses\.com"
    r"|.+\.(onmicrosoft\.com|dkim\.intercom\.io|acm-validations\.aws)"
)
_TAG = re.compile(r"(?!cf-)[\w-]{1,32}(:.{0,100})?", re.ASCII | re.IGNORECASE)
_TIME = "2026-01-01T00:00:00.5Z"
_ids = count(1)


def generate_id():
    return f"{next(_ids):032x}"


class Zone:
    def __init__(self, name, plan, account_id, status, behavior_flags):
        self.id = generate_id()
        self.unicode_name, self.name = name, to_punycode(name)
        self.plan_name, self.plan = plan, PLANS[plan]
        self.account_id, self.status = account_id, status
        self.records = {}
        # The same records by name. Its tuples are replaced, never changed, so a shallow copy can roll back a batch.
        self.names = {}
        self._behavior_flags = behavior_flags

    def describe(self):
        return {
            "id": self.id,
            "name": self.unicode_name,
            "status": self.status,
            "paused": False,
            "type": "full",
            "name_servers": ["ada.ns.cloudflare.com", "bob.ns.cloudflare.com"],
            "account": {"id": self.account_id, "name": "Example account"},
            "plan": {"legacy_id": self.plan_name},
        }

    def to_fqdn(self, name):
        name = to_punycode(name.lower().removesuffix("."))
        if name == "@":
            return self.name
        return name if f".{name}".endswith(f".{self.name}") else f"{name}.{self.name}"

    @contextmanager
    def begin_transaction(self):
        saved = dict(self.records), dict(self.names)
        try:
            yield
        except Exception:
            self.records, self.names = saved
            raise

    def find(self, record_id):
        require(record_id in self.records, 81044, "Record does not exist.", 404)
        return self.records[record_id]

    def post(self, body):
        return self.store(self._build_record(body, generate_id()))

    def put(self, record_id, body):
        current = self.delete(record_id)
        require(body.get("type") == current["type"], 9000, "The type of a record cannot be changed.")
        return self.store(self._build_record(body, record_id))

    def patch(self, record_id, changes):
        current = self.find(record_id)
        body = current | changes
        if self._behavior_flags.patch_merges_objects:
            body |= {
                key: current[key] | changes[key] for key in ("data", "settings") if key in current and changes.get(key)
            }
        if body["comment"] is None and not self._behavior_flags.null_clears_comment:
            body["comment"] = current["comment"]
        if current["proxied"] and "ttl" not in changes and not self._behavior_flags.unproxied_ttl_is_auto:
            body["ttl"] = 300
        return self.put(record_id, body)

    def delete(self, record_id):
        record = self.find(record_id)
        require(not record["meta"].get("email_routing"), 1046, "This record is managed by Email Routing.")
        require(not record.get("_worker"), 1043, "Unable to edit this record because it is read only.")
        del self.records[record_id]
        self.names[record["name"]] = tuple(other for other in self.names[record["name"]] if other is not record)
        return record

    def store(self, record):
        self.records[record["id"]] = record
        self.names[record["name"]] = (*self.names.get(record["name"], ()), record)
        return record

    def check(self, record):
        """Reject a record that was just stored, if it conflicts with the other records of its name."""
        record_type = record["type"]
        others = [other for other in self.names[record["name"]] if other is not record]
        record_types = {other["type"] for other in others}
        record_set = [other for other in others if other["type"] == record_type]
        require(
            self._get_identity(record) not in map(self._get_identity, record_set), 81058, "An identical record exists."
        )
        if record_type in PROXIABLE:
            require(not any(other.get("_worker") for other in others), 81062, "A record managed by Workers exists.")
        require(
            record_type != "CNAME" or not record_types & {*PROXIABLE},
            81053,
            "An A, AAAA, or CNAME record has that host.",
        )
        require(
            record_type not in PROXIABLE or "CNAME" not in record_types,
            81054,
            "A CNAME record with that host already exists.",
        )
        if record["name"] != self.name:
            require(
                record_type in ("NS", "DS") or "NS" not in record_types,
                81056,
                "NS records with that host already exist.",
            )
            require(
                record_type != "NS" or record_types <= {"NS", "DS"},
                81055,
                "Non-NS records with that host already exist.",
            )
        require(record_type != "DS" or "NS" in record_types, 9000, "A DS record needs an NS record at the same name.")
        require(record_type != "NS" or len(record_set) < 10, 9000, "Too many NS records at one name.")
        require(
            sum(len(other["content"]) for other in (record, *record_set)) <= 8192, 9000, "The record set is too large."
        )
        require(len(self.records) <= self.plan.records, 81045, "Record quota exceeded.")

    def check_removal(self, record):
        record_types = {other["type"] for other in self.names[record["name"]]}
        require(
            record["type"] != "NS" or "NS" in record_types or "DS" not in record_types,
            9000,
            "Delete the DS record first.",
        )

    def _get_identity(self, record):
        if record["type"] == "TXT" and self._behavior_flags.txt_notations_conflict:
            return b"".join(parse_txt_strings(record["content"]))
        return record["content"], record.get("priority")

    def _build_record(self, body, record_id):
        record_type, name = body.get("type"), self.to_fqdn(body.get("name") or "")
        require(is_host(name), 9000, "DNS name is invalid.")
        value = normalize_value(record_type, body, self._behavior_flags)
        require((record_type, value["content"]) != ("CNAME", name), 9039, "CNAME content cannot reference itself.")
        proxied, proxiable = bool(body.get("proxied")), _is_proxiable(record_type, value["content"])
        require(not proxied or record_type in PROXIABLE, 9004, "This record type cannot be proxied.")
        require(not proxied or proxiable, 9003, "Target is not allowed for a proxied record.")
        ttl = 1 if proxied else body.get("ttl", 1)
        require(type(ttl) is int and (ttl == 1 or self.plan.min_ttl <= ttl <= 86400), 9021, "Invalid TTL.")
        comment = body.get("comment") or None
        require(len(comment or "") <= self.plan.comment, 9313, "DNS record comment is too long.")
        require(not set(comment or "") & set("\r\n"), 9207, "DNS record comment must not hold line breaks.")
        return {
            "id": record_id,
            "name": name,
            "type": record_type,
            **value,
            "proxiable": proxiable,
            "proxied": proxied,
            "ttl": ttl,
            "settings": self._normalize_settings(record_type, proxied, body.get("settings") or {}),
            "meta": {},
            "comment": comment,
            "tags": self._normalize_tags(body.get("tags") or []),
            "created_on": _TIME,
            "modified_on": _TIME,
        }

    def _normalize_settings(self, record_type, proxied, given):
        enabled = {name for name, value in given.items() if value}
        require(enabled <= {"ipv4_only", "ipv6_only", "flatten_cname"}, 9207, "Unknown setting.")
        require(not enabled or self.plan_name != "free", 9226, "This setting is not available to this zone.")
        if proxied:
            return dict.fromkeys(sorted(enabled - {"flatten_cname"}), True)
        return {"flatten_cname": "flatten_cname" in enabled} if record_type == "CNAME" else {}

    def _normalize_tags(self, tags):
        require(len(tags) <= self.plan.tags, 9300, f"DNS record has more tags than the quota of {self.plan.tags}.")
        require(all(map(_TAG.fullmatch, tags)), 9301, "DNS record tag is invalid.")
        if self._behavior_flags.preserves_notation:
            return tags
        parts = (tag.partition(":") for tag in tags)
        return sorted({f"{name.lower()}:{value}" for name, _, value in parts}, reverse=True)


def _is_proxiable(record_type, content):
    if record_type == "A":
        address = ipaddress.ip_address(content)
        return not any(address in network for network in _PRIVATE)
    return record_type in PROXIABLE and not _NEVER_PROXIED.fullmatch(content)
