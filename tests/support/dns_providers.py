"""One interface to the zone example.com at each DNS provider, for tests of the roles."""

from tests.contract.adapter import load_adapters
from tests.support.module_runner import run_module_ok

ZONE = "example.com"
RECORD_MODULES = {name: adapter.module for name, adapter in load_adapters().items()}


class DnsProvider:
    def __init__(self, clouds, name):
        self.name = name
        self.simulator = getattr(clouds, "cloud_dns" if name == "gce" else name)
        if name == "linode":
            self.simulator.add_domain(ZONE)

    def write_records(self, *records, **options):
        return run_module_ok(
            self.simulator, RECORD_MODULES[self.name], {"zone": ZONE, "records": [*records], **options}
        )

    def list_records(self, name=None):
        arguments = {"zone": ZONE, "type": ["A", "AAAA", "CNAME"]} | ({"name": name} if name else {})
        return run_module_ok(self.simulator, f"{RECORD_MODULES[self.name]}_info", arguments)["records"]

    def resolve(self, label):
        with self.simulator.lock:
            return self.simulator.resolve(f"{label}.{ZONE}")
