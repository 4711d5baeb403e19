"""The base of the Compute Engine reconcilers: writes wait for their operation, and API outages are retried."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from http import HTTPStatus
from itertools import count

from .._core.errors import (
    OperationPendingError,
    RequestNotSentError,
    ResourceNotReadyError,
    TaskError,
    UnknownOutcomeError,
)
from .._core.parallel import map_concurrently
from .._core.plan import Step
from .._core.reconciler import Reconciler, State
from .client import ComputeClient
from .resource_paths import ResourcePath

# An address has no holder in the middle of a move, so an API outage must not end the task quickly.
API_OUTAGE_TIMEOUT = 90

Permissions = Mapping[ResourcePath, Sequence[str]]


class ComputeReconciler(Reconciler[State]):
    client: ComputeClient

    @abstractmethod
    def read_once(self) -> State:
        """Fetch the current state, with only the client's own retries."""

    def get_attach_permissions(self, state: State) -> Permissions:
        """Return the permissions on each resource that attaching the missing addresses requires."""
        return {}

    def check_permissions(self, state: State) -> None:
        """Raise TaskError if IAM would reject the attachment, so that the caller does not detach the address."""
        required = self.get_attach_permissions(state)
        results = map_concurrently(lambda path: self.client.list_missing_permissions(path, required[path]), required)
        for path, missing in zip(required, results, strict=True):
            if missing:
                message = f"The account lacks {', '.join(missing)} on {path}; grant it."
                raise TaskError(message, HTTPStatus.FORBIDDEN, ["forbidden"])

    def read(self) -> State:
        attempts = count(1)
        while True:
            try:
                self.client.wait_for_pending_operations()
                state = self.read_once()
            except (RequestNotSentError, UnknownOutcomeError) as error:
                if not (self.client.has_written and self._should_retry("read")):
                    raise
                self.client.deadline.wait_with_backoff(next(attempts), f"{self.client.api_name} to answer", error)
            else:
                self._failing_since.pop("read", None)
                return state

    def write(self, step: Step) -> None:
        try:
            self.client.execute_operation(step.request)
        except (RequestNotSentError, UnknownOutcomeError) as error:
            if isinstance(error, OperationPendingError) or not self._should_retry("write"):
                raise
            error_class = OperationPendingError if isinstance(error, UnknownOutcomeError) else ResourceNotReadyError
            raise error_class(str(error), f"{self.client.api_name} to answer").with_fields_of(error) from None
        except TaskError as error:
            error.resource = _find_resource(step, error.resource)
            raise
        self._failing_since.pop("write", None)

    @cached_property
    def _failing_since(self) -> dict[str, float]:
        """Per reconciler, so that a rollback gets its own API_OUTAGE_TIMEOUT."""
        return {}

    def _should_retry(self, call_type: str) -> bool:
        deadline = self.client.deadline
        since = self._failing_since.setdefault(call_type, deadline.elapsed)
        return deadline.remaining > 0 and deadline.elapsed - since < API_OUTAGE_TIMEOUT


def _find_resource(step: Step, address: str | None) -> str | None:
    """Return the resource of the change that concerns `address`, which an API error named."""
    suffixes = (f" {address}", f" {address}/32")
    return next((change.resource for change in step.changes if change.resource.endswith(suffixes)), None)
