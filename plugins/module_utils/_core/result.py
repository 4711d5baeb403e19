"""Builds the task result from a RunResult."""

from __future__ import annotations

import json
import re
import traceback
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any

from .errors import TaskError
from .plan import Change, Json, compute_plan_id
from .runner import RunResult

# AWX drops a result above 700,000 bytes. Five truncated lists and a diff stay below that.
MAX_LIST_ITEMS = 200
MAX_LIST_BYTES = 60_000
MAX_DIFF_BYTES = 300_000

MASK = "********"
_NEEDS_NO_QUOTES = re.compile(r"[\w.:/@*+-]+", re.ASCII)


def build_result(run_result: RunResult, *, check_mode: bool, diff: bool) -> Json:
    plan = run_result.plan
    result = {
        "changed": run_result.changed,
        "changes": run_result.changes,
        "plan_id": compute_plan_id(plan.changes),
        **run_result.resources,
    }
    if run_result.error:
        result |= build_failure_result(run_result.error)
        result["msg"] += _format_partial_result(run_result)
        result |= {"remaining": run_result.remaining, "remaining_plan_id": compute_plan_id(run_result.remaining)}
    if run_result.unconfirmed:
        result["unconfirmed"] = run_result.unconfirmed
    if warnings := [*plan.warnings, *run_result.final_warnings, *(plan.missing_prerequisites if check_mode else ())]:
        result["warnings"] = list(dict.fromkeys(warnings))
    result = _truncate_lists(result)
    if "cut" in result:
        result["counts"] = dict(Counter(change.action for change in run_result.changes))
    if diff and run_result.changes:
        result["diff"] = {"prepared": _format_diff(run_result.changes)}
    return result


def build_failure_result(error: Exception) -> Json:
    if isinstance(error, TaskError):
        fields = {"status": error.status, "codes": sorted(error.codes, key=str), "resource": error.resource}
        return {"failed": True, "msg": str(error)} | ({"error": fields} if any(fields.values()) else {})
    return {
        "failed": True,
        "msg": f"Unexpected {type(error).__name__} ({error}); check api_url, and report this if it is right.",
        "exception": "".join(traceback.format_exception(error)),
    }


def mask(result: Json, secrets: Collection[str]) -> Json:
    text = json.dumps(result)
    present = sorted((secret for secret in secrets if json.dumps(secret)[1:-1] in text), key=len, reverse=True)

    def mask_value(value: Any) -> Any:
        if isinstance(value, str):
            return re.sub("|".join(map(re.escape, present)), MASK, value)
        if isinstance(value, dict):
            return {key: mask_value(item) for key, item in value.items()}
        return [mask_value(item) for item in value] if isinstance(value, list | tuple) else value

    return {key: mask_value(value) for key, value in result.items()} if present else result


def describe(change: Change) -> str:
    """Format `change` as one line of a diff."""
    before, after = change.before or {}, change.after or {}
    if change.action == "update":
        fields = [
            f"{name}={_format_value(before.get(name))} -> {_format_value(after.get(name))}"
            for name in before | after
            if before.get(name) != after.get(name)
        ]
    else:
        fields = [
            f"{name}={_format_value(value)}" for name, value in (before or after).items() if value not in (None, [], {})
        ]
    sign = {"create": "+", "update": "~", "delete": "-"}[change.action]
    return " ".join([sign, change.resource, *fields])


def _format_value(value: object) -> str:
    return value if isinstance(value, str) and _NEEDS_NO_QUOTES.fullmatch(value) else json.dumps(value)


def _format_diff(changes: Sequence[Change]) -> str:
    lines = _take_within_size(changes, describe, MAX_DIFF_BYTES)
    if hidden := len(changes) - len(lines):
        lines.append(f"... and {hidden} more changes")
    return "\n".join(lines) + "\n"


def _format_partial_result(run_result: RunResult) -> str:
    if isinstance(run_result.rolled_back, Exception):
        return f" The rollback failed too: {build_failure_result(run_result.rolled_back)['msg']}"
    if run_result.rolled_back:
        return " The applied changes were rolled back."
    if run_result.changes:
        return f" Changes made: {len(run_result.changes)}; remaining: {len(run_result.remaining)}."
    return ""


def _truncate_lists(result: Json) -> Json:
    """Truncate long lists, and report their full lengths in `cut`."""
    lists = {name: value for name, value in result.items() if isinstance(value, list)}
    shown = {
        name: _take_within_size(value[:MAX_LIST_ITEMS], _to_json_value, MAX_LIST_BYTES) for name, value in lists.items()
    }
    lengths = {name: len(value) for name, value in lists.items() if len(shown[name]) < len(value)}
    return result | shown | ({"cut": lengths} if lengths else {})


def _take_within_size(items: Sequence[Any], render: Callable[[Any], Any], max_bytes: int) -> list[Any]:
    shown = []
    for item in map(render, items):
        max_bytes -= len(json.dumps(item))
        if max_bytes < 0:
            break
        shown.append(item)
    return shown


def _to_json_value(item: object) -> object:
    if isinstance(item, Change):
        return {"action": item.action, "resource": item.resource, "before": item.before, "after": item.after}
    return item
