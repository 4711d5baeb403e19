"""Describes a plan for the task's result and for --diff, without secrets."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from pathlib import Path

from .. import paths
from ..config import GroupConfig
from ..member import InstallResult
from . import files
from .inspection import Inspection
from .plan import InstallPlan

_MAX_DIFF_LINES = 40


def build_result(plan: InstallPlan, inspection: Inspection, service_changes: Sequence[str]) -> InstallResult:
    changes = {_describe_write(path, inspection): _format_diff(path, plan, inspection) for path in plan.written_files}
    other_changes = [f"{'restore' if path == files.FRR_DAEMONS else 'remove'} {path}" for path in plan.removed_files]
    if plan.installs_agent and paths.EXECUTABLE not in plan.written_files:
        other_changes.append("reinstall the agent's code")
    other_changes += [line for change in plan.firewall_changes for line in change.describe()]
    changes |= dict.fromkeys([*other_changes, *service_changes], "")
    return InstallResult(list(changes), "".join(f"{change}\n{diff}" for change, diff in changes.items()))


def _describe_write(path: Path, inspection: Inspection) -> str:
    return f"{'update' if path in inspection.contents or path == files.FRR_DAEMONS else 'create'} {path}"


def _format_diff(path: Path, plan: InstallPlan, inspection: Inspection) -> str:
    if path not in inspection.contents or path == paths.EXECUTABLE:
        return ""
    before, after = inspection.contents[path], plan.written_files[path]
    if files.is_group_config(path):
        before, after = _render_redacted(path, inspection.groups), _render_redacted(path, plan.groups)
        if before == after:
            return "  (only a hidden value or the file's format changes)\n"
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0))
    lines = [line for line in lines[2:] if not line.startswith("@@")]
    if len(lines) > _MAX_DIFF_LINES:
        lines[_MAX_DIFF_LINES:] = [f"({len(lines) - _MAX_DIFF_LINES} more lines)"]
    return "".join(f"  {line}\n" for line in lines)


def _render_redacted(path: Path, groups: Sequence[GroupConfig]) -> str:
    return "".join(group.redact().to_json() for group in groups if paths.get_config_file(group.name) == path)
