"""Runs the user's notify command."""

from __future__ import annotations

from ..config import GroupConfig
from ..process import run_command
from ..status import Transition

COMMAND_TIMEOUT = 30.0
# The agent runs at nice -10. A busy command must not inherit that and compete with it.
_NORMAL_PRIORITY = ("nice", "-n", "10", "--")


def run_notify_command(config: GroupConfig, transition: Transition) -> str | None:
    """Return why the command failed, or None. It is not retried, because it need not be idempotent."""
    variables = {
        "FAILOVER_STATE": transition.state,
        "FAILOVER_PREVIOUS_STATE": transition.previous_state,
        "FAILOVER_ADDRESSES": " ".join(transition.addresses),
        "FAILOVER_REASON": transition.reason,
    }
    return run_command((*_NORMAL_PRIORITY, *config.notify_command), COMMAND_TIMEOUT, variables)
