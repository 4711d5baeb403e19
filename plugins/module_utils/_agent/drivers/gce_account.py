"""The access token of the VM's own service account. google-auth needs compiled code, which members do not get."""

from __future__ import annotations

import http.client
import json
import os
import threading
import time
from contextlib import closing

from ..._core.errors import RequestNotSentError, TaskError

METADATA_HOST = "169.254.169.254"
TOKEN_PATH = "/computeMetadata/v1/instance/service-accounts/default/token"
TIMEOUT = 3.0
# Seconds before its expiry at which a token is replaced.
EXPIRY_MARGIN = 120


class MachineAccount:
    def __init__(self, host: str) -> None:
        self.secrets: set[str] = set()
        self._host = host
        self._lock = threading.Lock()
        self._token, self._expires_at = "", 0.0

    def get_headers(self) -> dict[str, str]:
        with self._lock:
            if time.monotonic() >= self._expires_at:
                self._fetch_token()
            return {"Authorization": f"Bearer {self._token}"}

    def invalidate_token(self) -> bool:
        self._expires_at = 0.0
        return True

    def _fetch_token(self) -> None:
        try:
            with closing(http.client.HTTPConnection(self._host, timeout=TIMEOUT)) as connection:
                connection.request("GET", TOKEN_PATH, headers={"Metadata-Flavor": "Google"})
                response = connection.getresponse()
                if response.status != http.client.OK:
                    error_class = TaskError if response.status == http.client.NOT_FOUND else RequestNotSentError
                    message = f"The metadata server returned HTTP {response.status}; give the VM a service account."
                    raise error_class(message, response.status)
                body = json.loads(response.read())
            self._token, self._expires_at = body["access_token"], time.monotonic() + body["expires_in"] - EXPIRY_MARGIN
        except (OSError, http.client.HTTPException, ValueError, KeyError) as error:
            raise RequestNotSentError(f"The metadata server returned no token ({type(error).__name__}).") from None


_accounts: dict[str, MachineAccount] = {}


def get_machine_account() -> MachineAccount:
    host = os.environ.get("GCE_METADATA_HOST", METADATA_HOST)
    return _accounts.setdefault(host, MachineAccount(host))
