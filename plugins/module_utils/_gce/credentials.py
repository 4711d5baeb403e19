"""Google credentials: selects one from the options, and gets its access tokens through google-auth."""

# mypy: allow-untyped-calls

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import reload
from pathlib import Path
from typing import Any, Protocol

from .._core.errors import RequestNotSentError, TaskError
from .._core.http_client import RESPONSE_TIMEOUT, parse_credential
from .._core.transport import Endpoint

with suppress(ImportError):
    import google.auth
    import google.auth.credentials
    import google.auth.exceptions
    import google.auth.transport.requests
    import google.oauth2.credentials
    import google.oauth2.service_account
    from google.auth import compute_engine

# Federation accepts no narrower scope. IAM decides what the account may do.
SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
AUTH_KINDS = {
    "accesstoken": ("access_token",),
    "application": (),
    "machineaccount": (),
    "serviceaccount": ("service_account_file", "service_account_contents"),
}


class TokenProvider(Protocol):
    # Values to mask in results.
    secrets: set[str]

    def get_headers(self) -> dict[str, str]: ...

    def invalidate_token(self) -> bool:
        """Discard the cached token. Return whether a new one can be requested."""


@dataclass(frozen=True)
class CredentialSource:
    """Everything that selects a credential, so that it can key a cache."""

    kind: str
    # The access token, or the text of the key.
    secret: str = field(default="", repr=False)
    # Application default credentials and the metadata server are found through many variables.
    environment_key: tuple[str, frozenset[tuple[str, str]]] | None = field(default=None, repr=False)

    @classmethod
    def choose(cls, auth_kind: str | None, **options: str | None) -> CredentialSource:
        given = [name for name, value in options.items() if value and (not auth_kind or name in AUTH_KINDS[auth_kind])]
        if len(given) > 1:
            raise TaskError(
                f"Both {given[0]} and {given[1]} are set, as options or GCP_* variables; "
                "unset one, or give it as an empty string."
            )
        if not given:
            if auth_kind and AUTH_KINDS[auth_kind]:
                raise TaskError(
                    f"auth_kind is {auth_kind}, but {' or '.join(AUTH_KINDS[auth_kind])} is not set; set it."
                )
            return cls(auth_kind or "application", environment_key=(os.getcwd(), frozenset(os.environ.items())))
        option, value = given[0], options[given[0]] or ""
        if option == "access_token":
            return cls("accesstoken", parse_credential(option, value))
        return cls("serviceaccount", _read_key(value) if option == "service_account_file" else value)


class Account:
    """A loaded credential. Its token is reused until shortly before it expires."""

    def __init__(self, source: CredentialSource, endpoint: Endpoint) -> None:
        self._source = source
        self._lock = threading.Lock()
        self.secrets = {source.secret} - {""}
        session = endpoint.open()
        session.max_redirects = 0
        self._request: Any = partial(google.auth.transport.requests.Request(session), timeout=RESPONSE_TIMEOUT)
        # google-auth mounts its adapter for a metadata server with TLS here.
        self._request.session = session  # type: ignore[attr-defined]
        with self._translate_auth_errors():
            self._credentials, self._project = self._load()

    def get_project(self) -> str | None:
        if self._source.kind == "machineaccount" and not self._project:
            with self._translate_auth_errors():
                self._project = compute_engine._metadata.get_project_id(self._request)
        return self._project

    def get_headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        with self._lock:
            if not self._credentials.valid:
                with self._translate_auth_errors():
                    self._credentials.refresh(self._request)
                self.secrets.add(self._credentials.token)
            self._credentials.apply(headers)
        return headers

    def invalidate_token(self) -> bool:
        if can_refresh := self._source.kind != "accesstoken":
            with self._lock:
                self._credentials.token = None
        return can_refresh

    def _load(self) -> tuple[Any, str | None]:
        if self._source.kind == "accesstoken":
            return google.oauth2.credentials.Credentials(self._source.secret), None
        if self._source.kind == "serviceaccount":
            return self._load_key()
        if self._source.kind == "machineaccount":
            return compute_engine.Credentials(), None
        # Given scopes here, google-auth would query another API for the project of a federated identity.
        credentials, project = google.auth.default(request=self._request)
        return google.auth.credentials.with_scopes_if_required(credentials, SCOPES), project

    def _load_key(self) -> tuple[Any, str | None]:
        try:
            key = json.loads(self._source.secret)
            self.secrets.add(key["private_key"])
            credentials = google.oauth2.service_account.Credentials.from_service_account_info(key, scopes=SCOPES)
        except (ValueError, TypeError, KeyError):
            # The library's own text can quote the key.
            raise TaskError(
                "The service account key is not a complete JSON key; download it again, "
                "or for federation set GOOGLE_APPLICATION_CREDENTIALS instead."
            ) from None
        return credentials, credentials.project_id

    @contextmanager
    def _translate_auth_errors(self) -> Iterator[None]:
        if self._source.environment_key:
            # It reads GCE_METADATA_HOST and NO_GCE_CHECK on import, which is before a task's `environment:` applies.
            reload(compute_engine._metadata)
        try:
            yield
        except google.auth.exceptions.GoogleAuthError as error:
            raise self._classify_error(error) from None

    def _classify_error(self, error: google.auth.exceptions.GoogleAuthError) -> TaskError:
        reason = " ".join(str(error.args[0]).split())[:200].rstrip(".")
        if isinstance(error, google.auth.exceptions.DefaultCredentialsError):
            # A key that was given in place of its path must not be shown.
            reason = "GOOGLE_APPLICATION_CREDENTIALS must be a path" if "{" in reason else reason.split(". ")[0]
            return TaskError(
                f"No usable Google credential was found ({reason}); "
                "set service_account_file or access_token, or run `gcloud auth application-default login`."
            )
        if self._source.kind == "machineaccount":
            return TaskError(
                f"The metadata server returned no token ({reason}); run this on a VM that has a service account."
            )
        if isinstance(error, google.auth.exceptions.TransportError) or error.retryable:
            # Its own text can hold the proxy's password.
            return RequestNotSentError(
                "Google's token service did not answer; check the network, any proxy, and ca_path."
            )
        return TaskError(f"Google returned no token for the credential ({reason}); check that it is still valid.")


def _read_key(path: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        # A key that was given in place of its path must not be shown.
        shown = "service_account_file" if len(path) > 255 else f"The key file {path}"
        raise TaskError(f"{shown} cannot be read ({error.strerror}); give the path of a JSON key.") from None
