"""Renders the agent's status in Prometheus's text format, for node_exporter's textfile collector."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import get_args

from ..status import GroupStatus, State
from ..storage import write_atomically

_PREFIX = "cloudnet_failover_"
# Each metric's help text, and its value for a group. None omits the sample.
_GROUP_METRICS: dict[str, tuple[str, Callable[[GroupStatus], float | None]]] = {
    "master": ("1 if this member is the master.", lambda group: group.state == "master"),
    "serving": ("1 if the cloud sends the traffic to this member.", lambda group: group.serving),
    "healthy": ("1 if the health check passes.", lambda group: not group.health_check_error),
    "maintenance": ("1 if this member is in maintenance.", lambda group: group.maintenance),
    "transitions_total": ("State transitions.", lambda group: group.transition_count),
    "last_transition_timestamp_seconds": ("Time of the last transition.", lambda group: group.state_changed_at or None),
    "last_takeover_duration_seconds": (
        "Time from winning the last election to serving.",
        lambda group: group.last_takeover_duration,
    ),
    "driver_errors_total": ("Failed BGP or cloud API operations.", lambda group: group.driver_error_count),
    "bgp_sessions": ("Established BGP sessions.", lambda group: group.bgp_session_count),
}


def write_metrics(path: Path, text: str) -> str | None:
    """Return why the write failed, or None."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text)
    except OSError as error:
        return f"cannot write {path} ({error.strerror})"
    return None


def render_metrics(groups: Sequence[GroupStatus], version: str, error_counts: Mapping[str, int]) -> str:
    """Every label value is an address or a constant, so none needs escaping."""
    labels = [(f'address="{address}"', group) for group in groups for address in group.addresses]
    states = (
        (f'{label},state="{state}"', group.state == state) for label, group in labels for state in get_args(State)
    )
    errors = ((f'notifier="{notifier}"', count) for notifier, count in error_counts.items())
    families = [
        _render_family("state", "1 for this member's current state.", states),
        *(
            _render_family(name, description, ((label, get_value(group)) for label, group in labels))
            for name, (description, get_value) in _GROUP_METRICS.items()
        ),
        _render_family("notifier_errors_total", "Notifications that failed or were dropped.", errors),
        _render_family("build_info", "The agent's version.", [(f'version="{version}"', 1)]),
        _render_family("heartbeat_timestamp_seconds", "When the agent wrote this file.", [("", time.time())]),
    ]
    return "".join(families)


def _render_family(name: str, description: str, samples: Iterable[tuple[str, float | None]]) -> str:
    lines = [
        f"{_PREFIX}{name}{f'{{{labels}}}' if labels else ''} {value:.15g}\n"
        for labels, value in samples
        if value is not None
    ]
    metric_type = "counter" if name.endswith("_total") else "gauge"
    header = f"# HELP {_PREFIX}{name} {description}\n# TYPE {_PREFIX}{name} {metric_type}\n"
    return header + "".join(lines) if lines else ""
