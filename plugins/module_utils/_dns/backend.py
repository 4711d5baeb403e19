"""The interface between the DNS engine and a provider.

A back end finds zones, lists records, and turns edits into requests. Parsing, planning, marks and results are the
engine's. Only the abstract methods are required.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from .._core.errors import add_error_context
from .._core.http_client import Client
from .._core.names import parse_name
from .._core.plan import Change, Json, Plan, Step
from .capabilities import Capabilities, TtlRule
from .model import DesiredValue, Edit, NamePlan, Record, Zone
from .rdata import Value

ProviderZone = TypeVar("ProviderZone", bound=Zone)


class Violation(NamedTuple):
    """A record that the provider would reject. The message is "<name> <type> <reason>."."""

    record: Record
    reason: str


class AttributeCodec:
    """Handles a provider's own record options, and `Record.attributes`. This default has none."""

    parsers: ClassVar[Mapping[str, Callable[[object], Any]]] = {}

    def list_inapplicable_options(self, record_type: str, options: Json) -> list[str]:
        """Return the options that are set although records of `record_type` lack them."""
        return []

    def select_options(self, record_type: str, options: Json) -> Json:
        """Return the provider's own options that apply to `record_type`."""
        return {}

    def inherit_attributes(self, template_records: Sequence[Record]) -> Any:
        """Return the attributes of a new record that joins or replaces `template_records`."""
        return None

    def apply_options(self, zone: Any, record: Record, desired: DesiredValue) -> Record:
        """Return `record` with the desired options, as the provider will store it."""
        return record

    def format_attributes(self, record: Record) -> Json:
        """Return the provider's own fields of a record in a task's result."""
        return {}

    def format_change_attributes(self, record: Record) -> Json:
        """Return the provider's own fields of one side of a change."""
        return {}


class Backend(ABC, Generic[ProviderZone]):
    capabilities: ClassVar[Capabilities]
    attribute_codec: ClassVar[AttributeCodec] = AttributeCodec()
    zone_class: ClassVar[type[Zone]] = Zone

    def __init__(self, client: Client, params: Json) -> None:
        self.client = client
        # The zone of the items that name none.
        with add_error_context("zone"):
            self.default_zone_name = None if params["zone"] is None else parse_name(params["zone"])
        # The zone that an option identifies directly. It is used for its name in place of `find_zones`.
        self.pinned_zone: ProviderZone | None = None

    @abstractmethod
    def find_zones(self, names: Collection[str]) -> Iterable[ProviderZone]:
        """Return the zones that have one of `names`. Other zones in the result are ignored."""

    @abstractmethod
    def format_zone_error(self, name: str, candidates: Sequence[ProviderZone]) -> str:
        """Return the error message for `name`, which has no zone or several."""

    @abstractmethod
    def get_lookup_key(self) -> Hashable:
        """Return the options, other than `api_url`, on which the result of `find_zones` depends."""

    def lock(self, names: Collection[str]) -> AbstractContextManager[object]:
        """Serialize the tasks that specify any of `names`, for an API that cannot detect a concurrent write."""
        return nullcontext()

    def confirm_zone(self, zone: ProviderZone) -> ProviderZone:
        """Verify and complete `pinned_zone`. Called before a write, and if a listing is empty."""
        return zone

    def get_ttl_rule(self, zone: ProviderZone) -> TtlRule:
        return self.capabilities.ttl

    @abstractmethod
    def list_records(self, zone: ProviderZone, names: Collection[str] | None) -> list[Record]:
        """Return the records of `names`, or of the whole zone, in any order. Records of other names are ignored."""

    @abstractmethod
    def list_records_up_to(self, zone: ProviderZone, max_count: int) -> list[Record] | None:
        """Return the whole zone, or None as soon as it turns out to hold more than about `max_count` records."""

    def validate_value(self, value: Value) -> str | None:
        """Return why the provider cannot store `value`, as a reason like a Violation's. No I/O."""
        return None

    def validate_name(self, zone: ProviderZone, plan: NamePlan) -> Iterable[Violation]:
        """Check the provider's own rules for a name that has edits. No I/O."""
        return ()

    def list_missing_prerequisites(self, zone: ProviderZone, plan: NamePlan) -> Iterable[str]:
        """Return what an earlier task must create for a name that has edits. No I/O."""
        return ()

    def list_warnings(self, zone: ProviderZone, plans: Sequence[NamePlan]) -> Iterable[str]:
        """Return warnings about the zone, and about `plans`, which are those with edits. No I/O."""
        return ()

    def check_record_quota(self, zone: ProviderZone, added_count: int) -> str | None:
        """Return why the zone cannot hold `added_count` more records. Called in check mode and for several writes."""
        return None

    @abstractmethod
    def build_steps(self, zone: ProviderZone, plans: Sequence[NamePlan]) -> list[Step]:
        """Return the writes for the edits of `plans` and of their companions; see batches.py. No I/O."""

    def write(self, step: Step) -> Any:
        """Send one write. Set an error's `resource` to the name of the rejected record, if the API identifies it."""
        return self.client.send(step.request)

    def confirm_responses(self, plan: Plan, responses: Sequence[Any]) -> bool:
        """Return False to have the runner read the records again after the writes."""
        return True

    def build_change(self, zone: ProviderZone, edit: Edit) -> Change:
        before, after = edit.before, edit.after
        resource = f"{edit.record.name} {edit.record.type}"
        if before and after and before.value == after.value:
            # A diff line shows only the fields that differ, and must still identify the record.
            resource += f" {before.value.text}"
        scope = f"{zone.scope}#{edit.duplicate_index}" if edit.duplicate_index else zone.scope
        return Change(resource, self._format_change_side(before), self._format_change_side(after), scope)

    def format_record(self, zone: ProviderZone, record: Record) -> Json:
        """Return `record` as modules return it, which is also a valid item of `records` for every provider."""
        is_automatic = record.ttl == self.capabilities.ttl.automatic
        return {
            "provider": self.capabilities.provider,
            "zone": zone.name,
            "name": record.name,
            "type": record.value.type,
            "value": record.value.text,
            "ttl": record.ttl,
            "served_ttl": zone.automatic_ttl_seconds if is_automatic else record.ttl,
            "owner": record.owner,
            "switched": record.is_switched,
            **self.attribute_codec.format_attributes(record),
        }

    def _format_change_side(self, record: Record | None) -> Json | None:
        if record is None:
            return None
        return {"value": record.value.text, "ttl": record.ttl, **self.attribute_codec.format_change_attributes(record)}
