"""Formats messages about many records."""

from __future__ import annotations

from collections.abc import Iterable

from .._core.errors import TaskError

MAX_LISTED_ITEMS = 20


def format_list(items: Iterable[str]) -> str:
    unique = list(dict.fromkeys(items))
    hidden_count = len(unique) - MAX_LISTED_ITEMS
    return ", ".join(unique[:MAX_LISTED_ITEMS]) + (f" and {hidden_count:,} more" if hidden_count > 0 else "")


def prefix_line(line: int, message: str) -> str:
    return f"line {line}: {message}" if line else message


def raise_errors(errors: Iterable[TaskError]) -> None:
    """Raise one error with the messages of all `errors`, so that one run names every record that needs a fix."""
    unique = list({str(error): error for error in errors}.values())
    if unique:
        hidden_count = len(unique) - MAX_LISTED_ITEMS
        message = " ".join(map(str, unique[:MAX_LISTED_ITEMS]))
        suffix = f" {hidden_count:,} more errors are not shown." if hidden_count > 0 else ""
        raise TaskError(message + suffix).with_fields_of(unique[0])
