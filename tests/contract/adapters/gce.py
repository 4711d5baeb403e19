from tests.contract.adapter import Adapter
from tests.simulator.cloud_dns import ALTERNATE_BEHAVIOR, CloudDns
from tests.simulator.cloud_dns.rdata import TYPES


class CloudDnsAdapter(Adapter):
    module = "gce_dns_record"
    types = frozenset(TYPES - {"SOA"})
    has_ttl_per_record_set = True

    def build_simulator(self, *zones, alternate_behavior=False, latency=0.0):
        simulator = CloudDns(*zones, latency=latency, **(ALTERNATE_BEHAVIOR if alternate_behavior else {}))
        simulator.quota["rrsetsPerManagedZone"] = 50_000
        return simulator

    def add_record_set(self, simulator, name, record_type, values, ttl):
        simulator.add_record_set(name, record_type, [_format_rdata(record_type, value) for value in values], ttl)

    def list_records(self, simulator):
        return simulator.list_records()

    def is_record_listing(self, call):
        return call.path.endswith("/rrsets")


def _format_rdata(record_type, value):
    if record_type == "TXT":
        strings = [value[start : start + 255] for start in range(0, len(value), 255)]
        return " ".join('"' + string.replace("\\", "\\\\").replace('"', '\\"') + '"' for string in strings)
    return f"{value}." if record_type == "CNAME" else value


ADAPTER = CloudDnsAdapter()
