"""A managed zone: its record sets, and the rules of an atomic change."""

import re

from tests.simulator.cloud_dns.rdata import TYPES, normalize_rdata
from tests.simulator.gce.protocol import build_error

NAME_SERVERS = [f"ns-cloud-c{number}.googledomains.com." for number in range(1, 5)]
SOA = f"{NAME_SERVERS[0]} cloud-dns-hostmaster.google.com. 1 21600 3600 259200 300"
TIMESTAMP = "2026-01-01T00:00:00.000Z"
_OWNER_NAME = re.compile(r"(\*\.)?([a-zA-Z0-9_-]{1,63}\.)+")


class ManagedZone:
    def __init__(self, fields, flags, quota):
        self.fields, self._flags, self._quota = fields, flags, quota
        self.name, self.dns_name = fields["name"], fields["dnsName"]
        self.is_private = fields["visibility"] == "private"
        # By owner name, then by type.
        self.record_sets = {}
        # Each is the change and the time at which it is done. The index is its id.
        self.changes = [({"additions": [], "deletions": []}, 0)]
        self.store({"name": self.dns_name, "type": "NS", "ttl": 21600, "rrdatas": NAME_SERVERS})
        self.store({"name": self.dns_name, "type": "SOA", "ttl": 21600, "rrdatas": [SOA]})

    def store(self, record_set):
        self.record_sets.setdefault(record_set["name"], {})[record_set["type"]] = self._normalize(record_set, "")

    def list_record_sets(self, name=None):
        names = sorted(self.record_sets) if name is None else [name.lower()]
        return [record_set for owner in names for record_set in self.record_sets.get(owner, {}).values()]

    def apply_change(self, additions, deletions):
        """Apply all of the change, or raise the API's error and apply none of it."""
        self._check_quotas(additions, deletions)
        names = {record_set.get("name", "").lower() for record_set in additions + deletions}
        updated = {name: dict(self.record_sets.get(name, {})) for name in names}
        for index, deletion in enumerate(deletions):
            self._delete(updated, deletion, self._format_path("deletions", index, deletion))
        for index, addition in enumerate(additions):
            path = self._format_path("additions", index, addition)
            record_set = self._normalize(addition, path)
            self._check_placement(record_set, path)
            if updated[record_set["name"]].setdefault(record_set["type"], record_set) is not record_set:
                text = f"The resource '{path}' named '{addition['name']} ({addition['type']})' already exists"
                raise build_error(409, "alreadyExists", text)
        for name, by_type in updated.items():
            if name == self.dns_name and not {"NS", "SOA"} <= by_type.keys():
                raise build_error(400, "invalidZoneApex", "A zone must have NS and SOA record sets at its apex.")
            if "CNAME" in by_type and len(by_type) > 1:
                text = f"The DNS name '{name}' may have either one CNAME record set or record sets of other types."
                raise build_error(400, "cnameResourceRecordSetConflict", text)
        self.record_sets = {name: by_type for name, by_type in (self.record_sets | updated).items() if by_type}

    def _check_quotas(self, additions, deletions):
        if not additions and not deletions:
            raise build_error(400, "required", "The 'entity.change' parameter is required but was missing.")
        size = sum(len(text.encode()) for record_set in additions + deletions for text in record_set.get("rrdatas", ()))
        total = sum(map(len, self.record_sets.values())) + len(additions) - len(deletions)
        for description, used, quota in [
            ("additions per change", len(additions), "rrsetAdditionsPerChange"),
            ("deletions per change", len(deletions), "rrsetDeletionsPerChange"),
            ("total rrdata size per change", size, "totalRrdataSizePerChange"),
            ("resource record sets per zone", total, "rrsetsPerManagedZone"),
        ]:
            if used > self._quota[quota]:
                text = f"The change would exceed quota for {description}."
                raise build_error(self._flags.quota_status, "quotaExceeded", text)

    def _format_path(self, field, index, record_set):
        key = f"{record_set.get('name')}][{record_set.get('type')}" if self._flags.names_record_sets_by_key else index
        return f"entity.change.{field}[{key}]"

    def _delete(self, updated, deletion, path):
        if not deletion.get("rrdatas") and "routingPolicy" not in deletion:
            raise self._build_invalid_error(f"{path}.rrdata", "<empty>")
        if not (stored := updated[deletion["name"].lower()].pop(deletion["type"], None)):
            text = f"The '{path}' resource named '{deletion['name']} ({deletion['type']})' does not exist."
            raise build_error(404, "notFound", text)
        # The strictest reading: order and notation count.
        if int(deletion.get("ttl", 0)) != stored["ttl"] or any(
            (deletion.get(field) or None) != stored.get(field) for field in ("rrdatas", "routingPolicy")
        ):
            reason = "preconditionFailed" if self._flags.uses_documented_reasons else "conditionNotMet"
            raise build_error(412, reason, f"Precondition not met for '{path}'")

    def _normalize(self, record_set, path):
        name, record_type, ttl = record_set.get("name", ""), record_set.get("type"), int(record_set.get("ttl", -1))
        if not _OWNER_NAME.fullmatch(name) or len(name) > 254 or not f".{name.lower()}".endswith(f".{self.dns_name}"):
            raise self._build_invalid_error(f"{path}.name", name)
        if record_type not in TYPES:
            raise self._build_invalid_error(f"{path}.type", record_type)
        if not 0 <= ttl < 2**31:
            raise self._build_invalid_error(f"{path}.ttl", ttl)
        stored = {"kind": "dns#resourceRecordSet", "name": name.lower(), "type": record_type, "ttl": ttl}
        if "routingPolicy" in record_set:
            return stored | {"routingPolicy": record_set["routingPolicy"]}
        values = []
        for index, text in enumerate(record_set.get("rrdatas") or ()):
            try:
                values.append(normalize_rdata(record_type, text, self._flags))
            except ValueError:
                raise self._build_invalid_error(f"{path}.rrdata[{index}]", text) from None
        if not values or len(set(values)) < len(values):
            raise self._build_invalid_error(f"{path}.rrdata", "<empty>" if not values else "<duplicate>")
        return stored | {"rrdatas": values if self._flags.keeps_value_order else sorted(values, reverse=True)}

    def _check_placement(self, record_set, path):
        record_type, is_apex = record_set["type"], record_set["name"] == self.dns_name
        dnssec_state = self.fields.get("dnssecConfig", {}).get("state", "off")
        if record_type in ("CNAME", "SOA") and len(record_set.get("rrdatas", ())) > 1:
            raise build_error(400, "invalidRecordCount", f"The resource record set '{path}' may have only one record.")
        if record_type == "CNAME" and is_apex:
            raise build_error(400, "recordTypeDisallowedAtZoneApex", f"'{path}' is not allowed at the zone apex.")
        if record_type == "SOA" and not is_apex:
            raise build_error(400, "invalidZoneApex", f"'{path}' must be at the zone apex.")
        if record_type == "NS" and record_set["name"].startswith("*"):
            raise build_error(400, "wildcardNotAllowed", f"'{path}' may not be a wildcard.")
        if (
            (self.is_private and record_type in ("ALIAS", "DNSKEY", "DS", "NS"))
            or (record_type == "ALIAS" and (not is_apex or dnssec_state != "off"))
            or (record_type == "DNSKEY" and dnssec_state != "transfer")
        ):
            raise self._build_invalid_error(f"{path}.type", record_type)

    def _build_invalid_error(self, path, value):
        reason = "invalidValue" if self._flags.uses_documented_reasons else "invalid"
        return build_error(400, reason, f"Invalid value for '{path}': '{value}'")
