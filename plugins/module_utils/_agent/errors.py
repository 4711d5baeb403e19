"""The agent's exception. It is separate from TaskError because a Linode member has no copy of `_core`."""

from __future__ import annotations


class AgentError(Exception):
    """A failure whose message is shown to the operator. It contains no secret."""
