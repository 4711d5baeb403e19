"""Cloudflare's authentication, errors, response schemas, rate-limit header and pagination."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from http import HTTPStatus
from itertools import count
from typing import Any

from .._core.deadline import Deadline
from .._core.errors import ApiError, ConflictError, TaskError, UnknownOutcomeError
from .._core.http_client import RESPONSE_TIMEOUT, Client, parse_credential
from .._core.plan import Json, Request
from .._core.rate_limiter import Quota
from .._core.schema import Schema, find_schema_error
from .._core.transport import Endpoint

# The record was deleted, or a duplicate or conflicting record was created, after the zone was read.
CONFLICT_CODES = frozenset({81044, 81053, 81054, 81055, 81056, 81057, 81058})
MALFORMED_CREDENTIAL = 6003
QUOTA_EXCEEDED = 81045
INVALID_ROUTE_CODES = frozenset({7000, 7003})

_ZONE: Schema = {"id": str, "name": str, "status": str, "account": {"id": str}, "plan?": {"legacy_id?": str}}
_RECORD: Schema = {
    "id": str,
    "name": str,
    "type": str,
    "content": str,
    "ttl": int,
    "priority?": int,
    "data?": dict,
    "proxied?": bool,
    "comment?": str,
    "tags?": [str],
    "settings?": dict,
    "meta?": dict,
}
_PAGE = {"result_info": {"total_pages": int, "total_count": int}}
# By the path without the zone's id.
_RESPONSE_SCHEMAS: dict[tuple[str | int, ...], Json] = {
    ("zones",): {"result": [_ZONE], **_PAGE},
    ("zones", "dns_records"): {"result": [_RECORD], **_PAGE},
    ("zones", "dns_records", "batch"): {"result": {"posts?": [{"name": str}]}},
    ("zones", "dns_records", "usage"): {"result": {"record_usage?": int, "record_quota?": int}},
}
_ERROR_SCHEMA: Schema = {"errors": [{"code": int, "message?": str, "source?": {"pointer?": str}}]}


class CloudflareClient(Client):
    api_name = "Cloudflare"

    def __init__(self, params: Json, deadline: Deadline) -> None:
        if params["timeout"] < 1:
            raise TaskError("timeout is less than 1; give the seconds to wait for one response.")
        self._timeout: int = params["timeout"]
        self._headers = _build_auth_headers(params)
        super().__init__(
            Endpoint.from_url(params["api_url"], params["ca_path"]), tuple(self._headers.values()), deadline
        )

    def get_auth_headers(self) -> Mapping[str, str]:
        return self._headers

    def send(self, request: Request) -> Json:
        return super().send(replace(request, long_poll=self._timeout - RESPONSE_TIMEOUT))

    def check(self, request: Request, status: int, body: Json) -> None:
        if status == HTTPStatus.OK and body.get("success") is not False:
            return
        if find_schema_error(body, _ERROR_SCHEMA) or not (errors := body["errors"]):
            error_class = UnknownOutcomeError if status == HTTPStatus.OK else TaskError
            raise error_class(
                f"{self.endpoint.url} answered {request.method} /{'/'.join(map(str, request.path))} with HTTP "
                f"{status}, but without a valid errors field; check api_url.",
                status,
            )
        codes = {error["code"] for error in errors}
        reasons = ", ".join(f"{str(error.get('message')).rstrip('.')} (code {error['code']})" for error in errors)
        items = _list_rejected_items(request, errors[0])
        message = f"Cloudflare rejected {_format_subject(request, items)}: {reasons}; {_get_remedy(status, codes)}."
        resource = f"{items[0]['name']} {items[0].get('type', '')}".strip() if len(items) == 1 else None
        raise (ConflictError if codes & CONFLICT_CODES else ApiError)(message, status, codes, resource=resource)

    def get_response_schema(self, request: Request) -> Schema:
        if len(request.path) == 2:
            return {"success": bool, "result": _ZONE}
        return {"success": bool, **_RESPONSE_SCHEMAS.get((request.path[0], *request.path[2:]), {})}

    def parse_quota(self, headers: Mapping[str, str]) -> Quota | None:
        policies = re.findall(r"\br=(\d+);\s*t=(\d+)", headers.get("Ratelimit", ""))
        return min((Quota(int(remaining), int(seconds)) for remaining, seconds in policies), default=None)

    def get_rate_limit_bucket(self, request: Request) -> str:
        return "list_zones" if request.path == ("zones",) else "default"

    def list_all(self, *path: str, **query: Any) -> list[Json]:
        """Return all items. Pages are not a snapshot, so they are fetched again if items moved between them."""
        attempts = count(1)
        while True:
            pages = self.fetch_numbered_pages(
                Request("GET", path, query=query), lambda page: page["result_info"]["total_pages"]
            )
            items = {item["id"]: item for page in pages for item in page["result"]}
            if len(pages) == 1 or all(page["result_info"]["total_count"] == len(items) for page in pages):
                return list(items.values())
            self.deadline.wait_with_backoff(next(attempts), "a listing that is consistent across its pages")


def _build_auth_headers(params: Json) -> dict[str, str]:
    if token := parse_credential("api_token", params["api_token"] or ""):
        return {"Authorization": f"Bearer {token}"}
    email, key = (parse_credential(option, params[option] or "") for option in ("account_email", "account_api_key"))
    if not (email and key):
        raise TaskError(
            "No Cloudflare credential is set; give api_token (or CLOUDFLARE_API_TOKEN), "
            "or both account_email and account_api_key."
        )
    return {"X-Auth-Email": email, "X-Auth-Key": key}


def _list_rejected_items(request: Request, error: Json) -> list[Json]:
    """Return the item of a batch that `error` points to, or else all items."""
    items = {
        f"/{operation}/{index}": item
        for operation, operation_items in (request.body or {}).items()
        if isinstance(operation_items, list)
        for index, item in enumerate(operation_items)
        if isinstance(item, dict) and "name" in item
    }
    pointer = "/".join(((error.get("source") or {}).get("pointer") or "").split("/")[:3])
    return [items[pointer]] if pointer in items else list(items.values())


def _format_subject(request: Request, items: list[Json]) -> str:
    if items:
        return f"the change to {items[0]['name']}" + (f" and {len(items) - 1} more" if items[1:] else "")
    return "the request to list zones" if request.path == ("zones",) else f"the request for zone {request.path[1]}"


def _get_remedy(status: int, codes: set[int]) -> str:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN) or MALFORMED_CREDENTIAL in codes:
        return "check that the credential is valid, has DNS Write, and has either Zone Read or a correct zone_id"
    if QUOTA_EXCEEDED in codes:
        return "remove records from the zone, or move it to a larger plan"
    if codes & INVALID_ROUTE_CODES:
        return "check the task's options, and that api_url ends in /client/v4"
    return "correct the task"
