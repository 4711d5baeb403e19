from tests.contract.adapter import Adapter
from tests.simulator.cloudflare import ALTERNATE_BEHAVIOR, Cloudflare
from tests.simulator.cloudflare.content import TYPES, parse_txt_strings


class CloudflareAdapter(Adapter):
    module = "cf_record"
    types = frozenset(TYPES)
    has_cname_flattening = True
    has_comments = True

    def build_simulator(self, *zones, alternate_behavior=False, latency=0.0):
        flags = ALTERNATE_BEHAVIOR if alternate_behavior else {}
        return Cloudflare(*zones, plan="enterprise", latency=latency, **flags)

    def add_record_set(self, simulator, name, record_type, values, ttl):
        for value in values:
            simulator.add_record(name, record_type, value, ttl=ttl)

    def list_records(self, simulator):
        return [(record["name"], record["type"], _get_value(record), record["ttl"]) for record in simulator.records()]

    def is_record_listing(self, call):
        return call.path.endswith("/dns_records")


def _get_value(record):
    return b"".join(parse_txt_strings(record["content"])).decode() if record["type"] == "TXT" else record["content"]


ADAPTER = CloudflareAdapter()
