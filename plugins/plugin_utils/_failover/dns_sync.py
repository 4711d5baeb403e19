"""Parses the variables of the playbook dns_sync, and formats its summary."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ...module_utils._core.errors import TaskError
from ...module_utils._core.plan import Json
from .dns_modules import DnsZone, WriteResult, parse_dns_zone
from .summary import build_summary, format_changes
from .variable_names import check_variable_names
from .variables import RoleContext

VARIABLE_NAMES = (
    "dns_sync_zone",
    "dns_sync_dns_provider",
    "dns_sync_file",
    "dns_sync_records",
    "dns_sync_comments",
    "dns_sync_purge",
    "dns_sync_purge_ignore",
    "dns_sync_max_deletes",
    "dns_sync_expect_plan",
)


@dataclass(frozen=True)
class DnsSyncSpec:
    zone: DnsZone
    file: str | None
    comments: bool
    purge: bool
    purge_ignore: list[str]
    max_deletes: int | None


def parse_dns_sync_spec(context: RoleContext) -> DnsSyncSpec:
    check_variable_names(context, "dns_sync", VARIABLE_NAMES)
    zone, file = parse_dns_zone(context, "dns_sync"), context.get_text("dns_sync_file")
    # The list can be long, so it is evaluated here only to tell a blank from a conflict with the file.
    has_records = (
        context.get_raw("dns_sync_records") is not None if file else "dns_sync_records" in context.variable_names
    )
    if not zone.name or bool(file) == has_records:
        raise TaskError("Set dns_sync_zone, and either dns_sync_file or dns_sync_records.")
    return DnsSyncSpec(
        zone=zone,
        file=file and _resolve_file(file),
        comments=context.get_bool("dns_sync_comments", default=True),
        purge=context.get_bool("dns_sync_purge"),
        purge_ignore=context.get_list("dns_sync_purge_ignore"),
        max_deletes=context.get_optional_int("dns_sync_max_deletes", 0, 1_000_000_000),
    )


def summarize_dns_sync(context: RoleContext, zone: DnsZone, write: WriteResult) -> Json:
    lines = [
        format_changes(write.describe_changes(), check_mode=context.check_mode),
        f"{zone.name}: plan_id {write.plan_id}",
    ]
    # In an AWX workflow these become the next job's variables, so it applies this plan or nothing.
    stats = {"dns_sync_expect_plan": write.plan_id, "dns_sync_result": {"changes": write.count_changes().total()}}
    return build_summary(lines, stats)


def _resolve_file(file: str) -> str:
    """A relative path starts at Ansible's working directory, not at this collection's playbook."""
    if not (path := Path(file).expanduser().resolve()).is_file():
        raise TaskError(f"dns_sync_file is {file}, but {path} is not a file; correct the path.")
    return str(path)
