"""The HTTP client. A provider adds authentication, its error format, and its rate-limit headers."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from itertools import count
from typing import Any, ClassVar, TypeVar
from urllib.parse import quote

from . import cache
from .deadline import Deadline
from .errors import ApiError, RateLimitError, RequestNotSentError, TaskError, UnknownOutcomeError
from .parallel import map_concurrently
from .plan import Json, Request
from .rate_limiter import Quota, RateLimiter
from .schema import Schema, find_schema_error
from .transport import Endpoint

with suppress(ImportError):
    import requests

MAX_ATTEMPTS = 4
CONNECT_TIMEOUT = 5.0
RESPONSE_TIMEOUT = 30.0
# The response timeout once `wait_timeout` has expired.
MIN_TIMEOUT = 5.0

Value = TypeVar("Value")


class Client(ABC):
    api_name: ClassVar[str]

    def __init__(self, route: Endpoint, credential: Hashable, deadline: Deadline) -> None:
        self.endpoint = route
        self.deadline = deadline
        # Masked in results, like the values of no_log options.
        self.secrets: set[str] = set()
        self._scope = (route, credential)
        self._session = self.get_or_compute("session", route.open)

    @abstractmethod
    def get_auth_headers(self) -> Mapping[str, str]: ...

    @abstractmethod
    def check(self, request: Request, status: int, body: Json) -> None:
        """Raise unless this response, which is JSON and neither a 429 nor a 5xx, means success."""

    def get_response_schema(self, request: Request) -> Schema:
        """Return the fields that callers read from a successful response to `request`."""
        return {}

    def parse_quota(self, headers: Mapping[str, str]) -> Quota | None:
        """Return the remaining rate-limit quota that the response headers report."""
        return None

    def get_rate_limit_bucket(self, request: Request) -> str:
        """Return the name of the rate limit that the request counts against."""
        return ""

    def get_or_compute(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Cache a value for later loop items with the same URL, credential, proxy and CA."""
        return cache.get_or_compute((self._scope, key), compute)

    def send(self, request: Request) -> Json:
        """Send with retries where they are safe. Raises UnknownOutcomeError if a write may have been applied."""
        attempts, rate_limit_attempts = count(1), count(1)
        unknown_outcome: UnknownOutcomeError | None = None
        try:
            while True:
                try:
                    return self._send_once(request)
                except RateLimitError as error:
                    self.deadline.wait_with_backoff(
                        next(rate_limit_attempts), f"{self.api_name} to accept more requests", error
                    )
                except (RequestNotSentError, UnknownOutcomeError) as error:
                    if isinstance(error, UnknownOutcomeError) and request.method != "GET":
                        unknown_outcome = error
                    attempt = next(attempts)
                    if (
                        (unknown_outcome and not request.idempotent)
                        or attempt == MAX_ATTEMPTS
                        or not self.deadline.remaining
                    ):
                        raise
                    self.deadline.wait_with_backoff(attempt, f"{self.api_name} to answer", error)
        except TaskError as error:
            # Whatever error a retry ends with, the earlier attempt may have been applied.
            raise unknown_outcome or error from None

    def get(self, *path: str | int, **query: Any) -> Json:
        return self.send(Request("GET", path, query=query))

    def find(self, *path: str | int, **query: Any) -> Json | None:
        """Like `get`, but return None on HTTP 404."""
        try:
            return self.get(*path, **query)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def fetch_numbered_pages(self, request: Request, get_page_count: Callable[[Json], int]) -> list[Json]:
        """Fetch the first page, then the others concurrently."""

        def fetch_page(number: int) -> Json:
            return self.send(replace(request, query={**request.query, "page": number}))

        first = fetch_page(1)
        return [first, *map_concurrently(fetch_page, range(2, get_page_count(first) + 1))]

    def iter_linked_pages(self, request: Request, token_field: str, token_parameter: str) -> Iterator[Json]:
        """Fetch pages lazily, following each page's continuation token."""
        yield (page := self.send(request))
        while token := page.get(token_field):
            yield (page := self.send(replace(request, query={**request.query, token_parameter: token})))

    def transmit(self, request: Request, url: str, headers: Mapping[str, str], timeout: float) -> requests.Response:
        """Make one attempt. Called after any back-off and token refresh."""
        return send_request(self._session, request, url, headers, timeout)

    def _send_once(self, request: Request) -> Json:
        url = "/".join([self.endpoint.url, *map(_quote_path_segment, request.path)])
        rate_limiter = self.get_or_compute(
            ("rate_limiter", self.get_rate_limit_bucket(request)), lambda: RateLimiter(self.api_name)
        )
        with rate_limiter.acquire(self.deadline):
            timeout = min(RESPONSE_TIMEOUT + request.long_poll, max(self.deadline.remaining, MIN_TIMEOUT))
            headers = {**request.headers, **self.get_auth_headers()}
            try:
                response = self.transmit(request, url, headers, timeout)
            except requests.RequestException as error:
                raise self.endpoint.classify_error(error) from None
        if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            if (seconds := response.headers.get("Retry-After", "")).isdecimal():
                rate_limiter.block_for(int(seconds))
            raise RateLimitError(
                f"{self.api_name} is limiting the rate of requests; run the task again later.", response.status_code
            )
        if quota := self.parse_quota(response.headers):
            rate_limiter.update_quota(quota)
        body = self._decode(response)
        self.check(request, response.status_code, body)
        if mismatch := find_schema_error(body, self.get_response_schema(request)):
            raise UnknownOutcomeError(
                f"{self.api_name}'s response to {request.method} {url} is malformed: {mismatch.removeprefix('.')}; "
                f"check api_url, any proxy, and {self.api_name}'s status page.",
                response.status_code,
            )
        return body

    def _decode(self, response: requests.Response) -> Json:
        answered = f"{self.endpoint.url} answered HTTP {response.status_code}"
        if response.is_redirect:
            raise TaskError(
                f"{answered}, a redirect, which credentials never follow; set api_url to the final address."
            )
        try:
            body = json.loads(response.content)
        except ValueError:
            body = None
        if not isinstance(body, dict):
            kind = "an HTML page" if response.content.lstrip().startswith(b"<") else "something other than JSON"
            raise UnknownOutcomeError(
                f"{answered} with {kind}; check api_url, any proxy, and {self.api_name}'s status page.",
                response.status_code,
            )
        if (
            response.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR
            or response.status_code == HTTPStatus.REQUEST_TIMEOUT
        ):
            raise UnknownOutcomeError(
                f"{answered}; check {self.api_name}'s status page, then run the task again.", response.status_code
            )
        return body


def send_request(
    session: requests.Session, request: Request, url: str, headers: Mapping[str, str], timeout: float
) -> requests.Response:
    return session.request(
        request.method,
        url,
        params=request.query,
        json=request.body,
        headers=headers,
        timeout=(min(CONNECT_TIMEOUT, timeout), timeout),
        allow_redirects=False,
    )


def parse_credential(option: str, credential: str) -> str:
    """Strip the whitespace that a file or a paste adds, and reject what a header value cannot contain."""
    value = credential.strip()
    if not (value.isascii() and value.isprintable()) or " " in value:
        raise TaskError(
            f"{option} holds a space, a line break or another character that it cannot have; copy it again."
        )
    return value


def _quote_path_segment(segment: str | int) -> str:
    # Quoting leaves dot segments unchanged, and URL normalization would resolve them.
    if segment in ("", ".", ".."):
        raise TaskError(f"{segment!r} cannot name a resource; give its name or id.")
    return quote(str(segment), safe=":")
