"""The Cloud DNS client."""

from __future__ import annotations

import re
from http import HTTPStatus
from itertools import count

from .._core.errors import ApiError, ConflictError
from .._core.plan import Json, Request
from .._core.schema import Schema
from .google_client import GoogleClient

MAX_POLL_INTERVAL = 2.0

_ZONE = {"name": str, "dnsName": str, "visibility?": str, "dnssecConfig?": {"state?": str}}
_RECORD_SET = {"name": str, "type": str, "ttl?": int, "rrdatas?": [str]}
# A message identifies a record set by its index or by its key: additions[0], or additions[www.example.com.][A].
_ERROR_PATH = re.compile(r"entity\.change\.(additions|deletions)\[([^]]+)](?:\[(\w+)])?")
_CONFLICT_STATUSES = (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT, HTTPStatus.PRECONDITION_FAILED)


class CloudDnsClient(GoogleClient):
    api_name = "Cloud DNS"

    def get_response_schema(self, request: Request) -> Schema:
        # A path is projects/PROJECT/managedZones, then optionally ZONE, then rrsets or changes.
        match request.path[3:]:
            case ():
                return {"managedZones?": [_ZONE], "nextPageToken?": str}
            case (_zone,):
                return _ZONE
            case (_zone, "rrsets"):
                return {"rrsets?": [_RECORD_SET], "nextPageToken?": str}
        return {"id": str, "status": str}

    def check(self, request: Request, status: int, body: Json) -> None:
        try:
            super().check(request, status, body)
        except ApiError as error:
            if not request.body:
                raise
            error.resource = _find_record_set(request.body, str(error))
            # A deletion must equal the stored record set and an addition must be new, so these mean a lost race.
            if status in _CONFLICT_STATUSES or "cnameResourceRecordSetConflict" in error.codes:
                raise ConflictError(str(error)).with_fields_of(error) from None
            raise

    def wait_for_change(self, changes_path: tuple[str | int, ...], change_id: str) -> None:
        """Return once the change has been sent to the name servers."""
        attempts = count(1)
        while self.get(*changes_path, change_id)["status"] != "done":
            self.deadline.wait_with_backoff(
                next(attempts), f"change {change_id} to finish", max_delay=MAX_POLL_INTERVAL
            )


def _find_record_set(change: Json, message: str) -> str | None:
    """Return the name and type of the record set of `change` that an error message refers to."""
    if not (match := _ERROR_PATH.search(message)):
        return None
    field, key, record_type = match.groups()
    if not record_type:
        if not key.isdecimal() or int(key) >= len(change[field]):
            return None
        key, record_type = change[field][int(key)]["name"], change[field][int(key)]["type"]
    return f"{key.lower().removesuffix('.')} {record_type}"
