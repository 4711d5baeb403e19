"""The interface between a state module and the runner: read the current state, and plan the changes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Generic, TypeVar

from .http_client import Client
from .plan import Change, Json, Plan, Step

State = TypeVar("State")


class Reconciler(ABC, Generic[State]):
    client: Client
    # Also call `validate_plan` before a plan of several writes, of which the API might reject only the last.
    validate_before_apply: ClassVar[bool] = False

    @abstractmethod
    def read(self) -> State:
        """Fetch the current state of the resources that the task names."""

    @abstractmethod
    def plan(self, state: State) -> Plan:
        """Compute the changes from the current `state` to the desired state. No I/O."""

    def validate_plan(self, state: State, plan: Plan) -> str | None:
        """Return why the API would reject `plan`, where detecting that takes extra reads. Called in check mode."""
        return None

    def write(self, step: Step) -> Any:
        """Send one write and return once it has taken effect."""
        return self.client.send(step.request)

    def get_resources(self, plan: Plan, responses: Sequence[Any]) -> Json | None:
        """Derive the resulting resources from `responses`, one for each step. None makes the runner read them."""
        return None

    def build_rollback(self, initial_state: State, changes: Sequence[Change]) -> Sequence[Reconciler[Any]]:
        """Return the reconcilers that restore what `changes`, the applied part of a failed move, removed."""
        return ()

    def is_move(self, state: State, plan: Plan) -> bool:
        """Return whether stopping between the writes of `plan` would interrupt a service."""
        return bool(self.build_rollback(state, plan.changes))

    def lock(self) -> AbstractContextManager[object]:
        """Held from the first read to the last write, except in check mode."""
        return nullcontext()
