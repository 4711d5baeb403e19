"""One provider's simulator and modules, behind the same methods for every provider."""

from tests.support.module_contract import assert_module_contract
from tests.support.module_runner import get_error_message, run_module, run_module_ok

ZONE = {"zone": "example.com"}
WWW = "www.example.com"


class Provider:
    def __init__(self, adapter, **options):
        self.adapter = adapter
        self.simulator = adapter.build_simulator("example.com", "example.org", **options)

    def __enter__(self):
        self.simulator.start()
        return self

    def __exit__(self, *error):
        self.simulator.stop()

    def add_record_set(self, name, record_type, *values, ttl=300):
        self.adapter.add_record_set(self.simulator, name, record_type, list(values), ttl)

    def list_stored_records(self):
        """Return sorted (name, type, value, ttl) tuples, without the records that store marks."""
        return sorted(record for record in self.adapter.list_records(self.simulator) if "_cloudnet" not in record[0])

    def list_stored_values(self, name):
        return [value for stored_name, _type, value, _ttl in self.list_stored_records() if stored_name == name]

    def count_record_listings(self):
        return sum(map(self.adapter.is_record_listing, self.simulator.log))

    def apply_task(self, **options):
        """Preview, run and rerun a task that must succeed. Return the run's result."""
        result = assert_module_contract(self.simulator, self.adapter.module, ZONE | options)
        assert not result.get("failed"), result["msg"]
        return result

    def run_task(self, **options):
        return run_module(self.simulator, self.adapter.module, ZONE | options)

    def get_error_message(self, **options):
        return get_error_message(self.simulator, self.adapter.module, ZONE | options)

    def read_records(self, **options):
        return run_module_ok(self.simulator, f"{self.adapter.module}_info", ZONE | options)["records"]
