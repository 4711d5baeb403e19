"""What the Google Cloud clients share: authentication, the error format and pagination."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from http import HTTPStatus
from typing import Any

from .._core.deadline import Deadline
from .._core.errors import ApiError, RateLimitError
from .._core.http_client import Client
from .._core.plan import Json, Request
from .._core.transport import Endpoint
from .credentials import Account, CredentialSource, TokenProvider

_REMEDIES: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "check the credential, and note that an access token lasts an hour",
    HTTPStatus.FORBIDDEN: "check the project, and the account's permissions and scopes",
    HTTPStatus.NOT_FOUND: "check the project, the zone or region, and the name",
}


class GoogleClient(Client):
    def __init__(
        self,
        deadline: Deadline,
        *,
        api_url: str,
        ca_path: str | None = None,
        project: str | None = None,
        account: TokenProvider | None = None,
        auth_kind: str | None = None,
        **credential_options: str | None,
    ) -> None:
        """`account` replaces the credential options and google-auth. It has no default `project`."""
        endpoint = Endpoint.from_url(api_url, ca_path)
        if account:
            super().__init__(endpoint, type(account), deadline)
        else:
            source = CredentialSource.choose(auth_kind, **credential_options)
            super().__init__(endpoint, source, deadline)
            account = loaded = self.get_or_compute("account", lambda: Account(source, endpoint))
            project = project or loaded.get_project()
        self._account, self.secrets, self.project = account, account.secrets, project

    def get_auth_headers(self) -> Mapping[str, str]:
        return self._account.get_headers()

    def check(self, request: Request, status: int, body: Json) -> None:
        if status == HTTPStatus.OK:
            return
        error = body["error"] if isinstance(body.get("error"), dict) else {}
        entries = error["errors"] if isinstance(error.get("errors"), list) else []
        reasons = {str(entry["reason"]) for entry in entries if isinstance(entry, dict) and entry.get("reason")}
        api_error = self.build_api_error(str(error.get("message", f"HTTP {status}")), status, reasons)
        if reasons & {"rateLimitExceeded", "userRateLimitExceeded"}:
            raise RateLimitError(str(api_error)).with_fields_of(api_error)
        raise api_error

    def build_api_error(self, message: str, status: int, codes: Collection[str]) -> ApiError:
        reason = message.split(" See http")[0].strip().rstrip(".")
        remedy = f"; {_REMEDIES[status]}" if status in _REMEDIES else ""
        return ApiError(f"{self.api_name} refused ({reason}){remedy}.", status, codes)

    def send(self, request: Request) -> Json:
        try:
            return super().send(request)
        except ApiError as error:
            if error.status != HTTPStatus.UNAUTHORIZED or not self._account.invalidate_token():
                raise
        return super().send(request)

    def iter_pages(self, *path: str, **query: Any) -> Iterator[Json]:
        return self.iter_linked_pages(Request("GET", path, query=query), "nextPageToken", "pageToken")
