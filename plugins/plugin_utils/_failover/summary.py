"""Formats what the roles print and publish."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._core.plan import Json


def build_summary(lines: Sequence[str], stats: Json) -> Json:
    """Return a task result that prints `lines` as `debug` does, and publishes `stats` as `set_stats` does."""
    return {
        "msg": list(lines),
        "_ansible_verbose_always": True,
        "ansible_stats": {"data": stats, "per_host": False, "aggregate": False},
    }


def format_changes(changes: Sequence[str], *, check_mode: bool) -> str:
    if not changes:
        return "No changes."
    return f"{'Would change' if check_mode else 'Changed'}: {'; '.join(changes)}."


def format_name_list(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
