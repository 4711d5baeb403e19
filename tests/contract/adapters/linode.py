from tests.contract.adapter import Adapter
from tests.simulator.linode import ALTERNATE_BEHAVIOR, Linode
from tests.simulator.linode.domains import RECORD_TYPES


class LinodeAdapter(Adapter):
    module = "linode_dns_record"
    types = frozenset(RECORD_TYPES)
    has_transactions = False
    accepts_duplicates = True

    def build_simulator(self, *zones, alternate_behavior=False, latency=0.0):
        simulator = Linode(latency, **(ALTERNATE_BEHAVIOR if alternate_behavior else {}))
        # The benchmarks create 10,000 records. tests/unit/linode covers the real rate limits.
        simulator.rate_limits = dict.fromkeys(simulator.rate_limits, 10**6)
        for zone in zones:
            simulator.add_domain(zone)
        return simulator

    def add_record_set(self, simulator, name, record_type, values, ttl):
        zone = max((zone for zone in simulator.domains if f".{name}".endswith(f".{zone}")), key=len)
        for value in values:
            simulator.add_record(zone, name.removesuffix(zone).removesuffix("."), record_type, value, ttl_sec=ttl)

    def list_records(self, simulator):
        return [item[:4] for item in simulator.get_dns_snapshot()]

    def is_record_listing(self, call):
        return call.method == "GET" and call.path.endswith("/records")


ADAPTER = LinodeAdapter()
