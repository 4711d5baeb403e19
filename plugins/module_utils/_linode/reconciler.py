"""The base class of the reconcilers for Linode's networking resources."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

from .._core.errors import ApiError, TaskError
from .._core.plan import Step
from .._core.reconciler import Reconciler, State
from .client import LinodeClient
from .locks import acquire_locks


class LinodeReconciler(Reconciler[State]):
    client: LinodeClient

    def write(self, step: Step) -> Any:
        try:
            return self.client.send(step.request)
        except ApiError as error:
            raise self.classify_error(step, error).with_fields_of(error) from error

    def classify_error(self, step: Step, error: ApiError) -> TaskError:
        """Return the error to raise for a rejected write."""
        first, *others = step.changes
        return TaskError(f"{first.resource}{f' and {len(others)} more' if others else ''}: {error}")

    def lock_names(self, names: Iterable[str]) -> AbstractContextManager[None]:
        return acquire_locks(names, self.client.lock_dir, self.client.deadline)

    def lock_linodes(self, linode_ids: Iterable[int]) -> AbstractContextManager[None]:
        return self.lock_names(f"linode-{linode_id}" for linode_id in linode_ids)
