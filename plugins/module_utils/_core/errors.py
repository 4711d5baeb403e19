"""Error types, classified by how the client and the runner handle them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager


class TaskError(Exception):
    """Fails the task. The message states the cause and the remedy; code reads the fields, never the message."""

    def __init__(
        self, message: str, status: int | None = None, codes: Collection[int | str] = (), *, resource: str | None = None
    ) -> None:
        super().__init__(message)
        # The HTTP status and the provider's error codes, if the error came from an API response.
        self.status = status
        self.codes = frozenset(codes)
        # The record, address or range that the error concerns.
        self.resource = resource

    def with_fields_of(self, cause: TaskError | None) -> TaskError:
        """Fill the fields that are unset from the error that this one wraps."""
        if cause:
            self.status = self.status or cause.status
            self.codes = self.codes or cause.codes
            self.resource = self.resource or cause.resource
        return self


class ApiError(TaskError):
    """The API rejected the request, so nothing was written."""

    status: int


class RequestNotSentError(TaskError):
    """The request had no effect. The client retries up to MAX_ATTEMPTS times."""


class RateLimitError(TaskError):
    """The API is rate-limited or busy. The client retries until `wait_timeout` expires."""


class RetryableWriteError(TaskError):
    """A write did not clearly succeed. The runner reads and plans again."""


class UnknownOutcomeError(RetryableWriteError):
    """The write may or may not have been applied."""


class ConflictError(RetryableWriteError):
    """The write was rejected because the state changed after it was read. Final if the plan stays the same."""


class ResourceNotReadyError(RetryableWriteError):
    """The write was rejected because of a transient state. The runner retries until `wait_timeout` expires."""

    def __init__(
        self, message: str, wait_reason: str, initial_delay: float | None = None, max_delay: float | None = None
    ) -> None:
        super().__init__(message)
        self.wait_reason = wait_reason
        self.initial_delay = initial_delay
        self.max_delay = max_delay


class OperationPendingError(ResourceNotReadyError, UnknownOutcomeError):
    """The write was accepted, but its completion was not observed. The runner polls until `wait_timeout` expires."""


@contextmanager
def add_error_context(item: str) -> Iterator[None]:
    """Prefix the message of any TaskError in the block with the input item that caused it."""
    try:
        yield
    except TaskError as error:
        raise TaskError(f"{item}: {error}").with_fields_of(error) from error
