"""The client for Linode's API: authentication, errors, pagination and rate limits."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Mapping
from http import HTTPStatus
from operator import itemgetter

from .._core.deadline import Deadline
from .._core.errors import ApiError, ConflictError, RateLimitError, ResourceNotReadyError, TaskError
from .._core.http_client import Client, parse_credential
from .._core.plan import Json, Request
from .._core.rate_limiter import Quota
from .._core.schema import Schema, find_schema_error
from .._core.transport import Endpoint
from .paths import DOMAINS, RANGES, RESERVED, SHARE
from .schemas import get_response_schema

MAX_PAGE_SIZE = 500
MIN_PAGE_SIZE = 25

_REMEDIES: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "check that api_token is valid and has access to {scopes}",
    HTTPStatus.FORBIDDEN: "give api_token and its user read and write access to {scopes}",
    HTTPStatus.NOT_FOUND: "check api_url, and that the resource still exists",
}


class LinodeClient(Client):
    api_name = "Linode"

    def __init__(self, params: Json, deadline: Deadline) -> None:
        self._token = parse_credential("api_token", params["api_token"] or "")
        if not self._token:
            raise TaskError("No Linode token was given; set LINODE_API_TOKEN or the api_token option.")
        self.lock_dir: str | None = params["lock_dir"]
        url = re.sub(r"/v4(beta)?/*$", "", params["api_url"].strip())
        super().__init__(Endpoint.from_url(url, params["ca_path"]), self._token, deadline)

    def get_auth_headers(self) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {self._token}"}

    def check(self, request: Request, status: int, body: Json) -> None:
        if status == HTTPStatus.OK:
            return
        # Linode's own tools accept either status for a range that does not exist.
        if status == HTTPStatus.METHOD_NOT_ALLOWED and request.path[:-1] == RANGES:
            status = HTTPStatus.NOT_FOUND
        # Linode has no error codes, so its reasons serve as the error's `codes`.
        is_malformed = find_schema_error(body, {"errors": [{"reason": str}]})
        reasons = [] if is_malformed else [error["reason"] for error in body["errors"]]
        if "Linode busy." in reasons:
            raise RateLimitError(
                "The Linode is busy with another operation; run the task again when that has finished.", status, reasons
            )
        is_dns = request.path[: len(DOMAINS)] == DOMAINS
        scopes = "Domains" if is_dns else "IPs and Linodes"
        remedy = _REMEDIES.get(status, "correct that and run the task again").format(scopes=scopes)
        message = f"Linode rejected the request ({' '.join(reasons).rstrip('.') or f'HTTP {status}'}); {remedy}."
        # Another client has deleted the resource since it was read.
        if status == HTTPStatus.NOT_FOUND and (request.method == "DELETE" or (is_dns and request.method == "PUT")):
            raise ConflictError(message, status, reasons)
        raise ApiError(message, status, reasons)

    def get_response_schema(self, request: Request) -> Schema:
        return get_response_schema(request)

    def parse_quota(self, headers: Mapping[str, str]) -> Quota | None:
        try:
            # Every response has Retry-After, which does not depend on the local clock.
            seconds = float(headers.get("Retry-After") or float(headers["X-RateLimit-Reset"]) - time.time())
            return Quota(int(headers["X-RateLimit-Remaining"]), seconds)
        except (KeyError, ValueError):
            return None

    def get_rate_limit_bucket(self, request: Request) -> str:
        if request.path[: len(RESERVED)] == RESERVED and request.method != "POST":
            return "reserved"
        return "paginated" if "page" in request.query else ""

    def list_all(self, *path: str | int, filters: Json | None = None, **query: str) -> list[Json]:
        """Return the items of every page. Linode silently ignores some `filters`, so callers filter again."""
        request = _build_list_request(path, filters, page_size=MAX_PAGE_SIZE, **query)
        return [item for page in self.fetch_numbered_pages(request, itemgetter("pages")) for item in page["data"]]

    def list_if_short(self, *path: str | int, filters: Json) -> list[Json]:
        """Return the items of a list with at most MIN_PAGE_SIZE items, and none of a longer list."""
        page = self.send(_build_list_request(path, filters, page_size=MIN_PAGE_SIZE, page=1))
        return list(page["data"]) if page["pages"] == 1 else []

    def _send_once(self, request: Request) -> Json:
        try:
            return super()._send_once(request)
        except RateLimitError as error:
            if request.path != SHARE:
                raise
            # The body is a complete share list, which would be stale after the delay. The runner reads it again.
            raise ResourceNotReadyError(str(error), "Linode to accept more requests").with_fields_of(error) from error


def _build_list_request(path: tuple[str | int, ...], filters: Json | None, **query: str | int) -> Request:
    return Request("GET", path, query=query, headers={"X-Filter": json.dumps(filters)} if filters else {})
