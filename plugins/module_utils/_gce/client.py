"""The Compute Engine client: lists across zones, and writes that return when their operation is done."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from .._core.deadline import Deadline
from .._core.errors import (
    ApiError,
    ConflictError,
    OperationPendingError,
    ResourceNotReadyError,
    TaskError,
    UnknownOutcomeError,
)
from .._core.http_client import send_request
from .._core.plan import Json, Request
from .._core.schema import Schema
from .google_client import GoogleClient
from .resource_paths import ResourcePath, split_link
from .schemas import get_compute_schema

if TYPE_CHECKING:
    import requests

API_URL = "https://compute.googleapis.com/compute/v1"
LONG_POLL_TIMEOUT = 120
MIN_POLL_INTERVAL = 0.1
MAX_POLL_INTERVAL = 1.0

ADDRESS_IN_USE = "IP_IN_USE_BY_ANOTHER_RESOURCE"
PTR_NOT_VERIFIED = "PTR_DOMAIN_NOT_VERIFIED"
# Google reports these conditions with a generic code, so only the message identifies them.
_CODES_BY_MESSAGE = {
    "Invalid fingerprint": "CONDITION_NOT_MET",
    "already in-use": ADDRESS_IN_USE,
    "verify ownership": PTR_NOT_VERIFIED,
}
_QUOTED_ADDRESS = re.compile(r"'(\d+(?:\.\d+){3}(?:/\d+)?)'")
_READ_ONLY_ACTIONS = ("wait", "testIamPermissions")


class ComputeClient(GoogleClient):
    api_name = "Compute Engine"
    # Seconds to wait for a removed address to become free. Google documents up to a minute.
    release_timeout: float = 120

    def __init__(
        self,
        deadline: Deadline,
        *,
        api_url: str = API_URL,
        request_timeout: float | None = None,
        before_write: Callable[[Request], None] | None = None,
        **options: Any,
    ) -> None:
        """`before_write` is called immediately before each attempt of a write, and cancels it by raising TaskError.

        With `request_timeout`, each request has that timeout and a new connection, and operations are polled: a VM
        whose external address changes loses its open connections without a reset.
        """
        super().__init__(deadline, api_url=api_url, **options)
        self._request_timeout, self._before_write = request_timeout, before_write
        self._uses_long_poll = request_timeout is None
        self.has_written = False
        self._pending_operations: dict[str, Json] = {}
        self._in_use_since: dict[tuple[str | int, ...], float] = {}

    def transmit(self, request: Request, url: str, headers: Mapping[str, str], timeout: float) -> requests.Response:
        if self._before_write and request.method != "GET" and request.path[-1] not in _READ_ONLY_ACTIONS:
            self._before_write(request)
        if self._request_timeout is None:
            return super().transmit(request, url, headers, timeout)
        with self.endpoint.open() as session:
            return send_request(session, request, url, headers, self._request_timeout)

    def get_response_schema(self, request: Request) -> Schema:
        return get_compute_schema(request)

    def build_api_error(self, message: str, status: int, codes: Collection[str]) -> ApiError:
        implied_codes = [code for text, code in _CODES_BY_MESSAGE.items() if text in message]
        error = super().build_api_error(message, status, [*codes, *implied_codes])
        if address := _QUOTED_ADDRESS.search(message):
            error.resource = address[1]
        return error

    def list_resources(self, *path: str, fields: str) -> Iterator[Json]:
        for page in self.iter_pages(*path, fields=f"items({fields}),nextPageToken"):
            yield from page.get("items") or ()

    def list_aggregated(
        self, project: str, collection: str, fields: str, unreachable: set[str], **query: Any
    ) -> Iterator[Json]:
        """Yield the resources of all zones or regions, and add those that are down to `unreachable`."""
        query |= {
            "fields": f"items/*/{collection}({fields}),nextPageToken,unreachables",
            "returnPartialSuccess": "true",
        }
        for page in self.iter_pages("projects", project, "aggregated", collection, **query):
            unreachable.update(scope.rpartition("/")[2] for scope in page.get("unreachables") or ())
            for scope in (page.get("items") or {}).values():
                yield from scope.get(collection) or ()

    def list_missing_permissions(self, resource: ResourcePath, permissions: Collection[str]) -> list[str]:
        """Return those of `permissions` that the account lacks, or none if the API does not tell."""
        path = (*resource.segments, "testIamPermissions")
        try:
            response = self.send(Request("POST", path, {"permissions": list(permissions)}, idempotent=True))
        except TaskError:
            return []
        return [permission for permission in permissions if permission not in (response.get("permissions") or ())]

    def execute_operation(self, request: Request) -> None:
        """Send a write and wait for its operation to finish."""
        self.has_written = True
        # The API applies a request id only once, which makes a retry safe.
        request = replace(request, query={**request.query, "requestId": str(uuid.uuid4())}, idempotent=True)
        try:
            operation = self._wait_for_operation(self.send(request))
            if operation.get("error") is not None:
                errors = operation["error"].get("errors") or ()
                raise self.build_api_error(
                    " ".join(str(error.get("message", "")) for error in errors),
                    operation.get("httpErrorStatusCode") or HTTPStatus.BAD_REQUEST,
                    [error["code"] for error in errors if error.get("code")],
                )
        except ApiError as error:
            raise self._classify_write_error(request, error).with_fields_of(error) from None

    def wait_for_pending_operations(self) -> None:
        """Wait for writes whose completion was not observed. An earlier read would return a transient state."""
        for operation in list(self._pending_operations.values()):
            self._wait_for_operation(operation)

    def _wait_for_operation(self, operation: Json) -> Json:
        link = operation["selfLink"]
        path = split_link(link)
        poll = Request("POST", (*path, "wait"), idempotent=True, long_poll=LONG_POLL_TIMEOUT)
        target = str(operation.get("targetLink") or "the resource").rpartition("/")[2]
        wait_reason = f"the operation on {target} to finish"
        start, latest = self.deadline.elapsed, operation
        try:
            while latest["status"] != "DONE":
                # A long poll can also return early.
                if latest is not operation or not self._uses_long_poll:
                    interval = (self.deadline.elapsed - start) / 50
                    self.deadline.wait(min(max(interval, MIN_POLL_INTERVAL), MAX_POLL_INTERVAL), wait_reason)
                self.deadline.wait_reason = wait_reason
                latest = self.send(poll) if self._uses_long_poll else self.get(*path)
        except TaskError as error:
            # If the operation cannot be read at all, only the resource itself can show its result.
            if isinstance(error, ApiError) or error.status == HTTPStatus.OK:
                self._pending_operations.pop(link, None)
            else:
                self._pending_operations[link] = operation
            reason = error if self.deadline.remaining > 1 else "it may still take effect, so run the task again."
            raise OperationPendingError(f"The result of {path[-1]} is unknown: {reason}", wait_reason) from None
        self._pending_operations.pop(link, None)
        return latest

    def _classify_write_error(self, request: Request, error: ApiError) -> TaskError:
        """Return a retryable error if waiting or planning again can overcome `error`."""
        message = str(error)
        if error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return UnknownOutcomeError(message)
        if error.codes & {"RATE_LIMIT_EXCEEDED", "RESOURCE_OPERATION_RATE_EXCEEDED"}:
            return ResourceNotReadyError(message, f"{self.api_name} to accept more operations")
        if (
            error.codes & {"conditionNotMet", "CONDITION_NOT_MET", "resourceNotReady", "RESOURCE_NOT_READY"}
            or error.status == HTTPStatus.PRECONDITION_FAILED
        ):
            return ResourceNotReadyError(message, f"other operations on {request.path[4:6][-1]} to finish", max_delay=2)
        if error.codes & {ADDRESS_IN_USE, "ipInUseByAnotherResource"}:
            since = self._in_use_since.setdefault(request.path, self.deadline.elapsed)
            if self.deadline.elapsed - since < self.release_timeout:
                return ResourceNotReadyError(message, "the address to be released", max_delay=1)
            return TaskError(
                f"{message.rstrip('.')}, still after {self.release_timeout:g} s; "
                "look for a holder in another project or an unreachable zone, or for a forwarding rule."
            )
        # Another writer deleted or created the resource after it was read.
        return ConflictError(message) if error.status in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT) else error
