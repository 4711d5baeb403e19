"""A plan is plain data: what will change, and the requests that do it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

# Placeholder for a value that the server will choose.
UNKNOWN = "(known after apply)"

Json = dict[str, Any]


@dataclass(frozen=True)
class Request:
    method: str
    # Segments are quoted one by one, so no value can alter the path.
    path: tuple[str | int, ...]
    body: Json | None = None
    query: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    # Sending it twice has the effect of sending it once. Implied for GET.
    idempotent: bool = False
    # Seconds that the API may delay its response by design.
    long_poll: float = 0.0


@dataclass(frozen=True)
class Change:
    """One item that changes. `before` and `after` are normalised, and free of ids and fingerprints."""

    resource: str
    before: Json | None
    after: Json | None
    # Distinguishes resources of the same name, such as the project. Part of `plan_id`, but not displayed.
    scope: str = ""

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "update"

    @cached_property
    def key(self) -> str:
        return json.dumps([self.scope, self.resource, self.before, self.after], sort_keys=True)


@dataclass(frozen=True)
class Step:
    """One write, and the changes that it makes."""

    request: Request
    changes: Sequence[Change]
    # Steps with the same key run in order and stop at the first error. Sequences run concurrently.
    sequence_key: str = ""
    # For billable requests: never resent unless the API explicitly rejected it.
    at_most_once: bool = False


@dataclass(frozen=True)
class Plan:
    # The module's own result keys, as they will be once the plan is applied.
    resources: Json
    steps: Sequence[Step] = ()
    # Changes whose requests can only be built from a fresh read, after `steps`.
    deferred_changes: Sequence[Change] = ()
    # Prerequisites that an earlier task could create: warnings in check mode, else an error.
    missing_prerequisites: Sequence[str] = ()
    warnings: Sequence[str] = ()

    @cached_property
    def changes(self) -> list[Change]:
        return [*(change for step in self.steps for change in step.changes), *self.deferred_changes]


def compute_plan_id(changes: Iterable[Change]) -> str:
    digest = hashlib.sha256("\n".join(sorted(change.key for change in changes)).encode())
    # The prefix stops YAML from reading an id as a number.
    return f"plan-{digest.hexdigest()[:20]}"
