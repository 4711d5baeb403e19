"""What the DNS contract suite and the DNS benchmarks need to know about a back end and its simulator."""

from abc import ABC, abstractmethod
from importlib import import_module
from pathlib import Path


class Adapter(ABC):
    """Each module in `adapters/` is named after its provider, and has an instance named ADAPTER."""

    # The record module. The info module has the suffix `_info`.
    module: str
    # Every record type that the provider stores.
    types: frozenset[str]
    # All changes to one name are applied atomically.
    has_transactions = True
    # A CNAME may share its name with types other than A and AAAA.
    has_cname_flattening = False
    has_ttl_per_record_set = False
    # The API creates a second record when an identical one exists.
    accepts_duplicates = False
    # Marks are stored in comments instead of companion records.
    has_comments = False

    @abstractmethod
    def build_simulator(self, *zones, alternate_behavior=False, latency=0.0):
        """Return an unstarted simulator with these empty zones, and quotas for 10,000 records in each."""

    @abstractmethod
    def add_record_set(self, simulator, name, record_type, values, ttl):
        """Store an A, AAAA, CNAME or TXT record set without a request. `name` and `values` are as in `list_records`."""

    @abstractmethod
    def list_records(self, simulator):
        """Return (name, type, value, ttl) for each stored value, duplicates included, but not the SOA and apex NS.

        Names are full and lack the final dot, also in a CNAME's value. An AAAA value is compressed, and a TXT value is
        unquoted text. The notation of other types' values is unspecified.
        """

    @abstractmethod
    def is_record_listing(self, call):
        """Return whether the logged request lists records, as opposed to zones, quotas or operations."""


def load_adapters():
    paths = sorted(Path(__file__).with_name("adapters").glob("*.py"))
    return {path.stem: import_module(f"tests.contract.adapters.{path.stem}").ADAPTER for path in paths}
