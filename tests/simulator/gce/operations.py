"""Operations: a write is accepted at once, and takes effect or fails `operation_seconds` later."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass

from tests.simulator.gce.protocol import (
    LINK_ROOT,
    PROJECT_ROUTE,
    ConflictError,
    build_error,
    build_not_ready_error,
    to_path,
)
from tests.simulator.server import Response, route

MAX_WAIT_SECONDS = 120


@dataclass
class Operation:
    resource: dict
    # The resource or interface that the write changes.
    subject: dict
    fingerprint: str | None
    # Checks the write against the current state, and returns the function that applies it.
    prepare: Callable
    due: float


def _build_stale_error():
    return build_error(412, "conditionNotMet", "Invalid fingerprint.")


class Operations:
    def _start(self, call, kind, target, subject, prepare, *, has_fingerprint=True):
        request_id = call.get_parameter("requestId")
        if request_id in self._by_request_id:
            if self.behavior_flags.replays_request_id:
                return self._by_request_id[request_id].resource
            raise build_error(409, "duplicate", f"The request '{request_id}' was already received.")
        if request_id is not None and not uuid.UUID(request_id).int:
            raise build_error(400, "invalid", "Invalid value for field 'requestId'.")
        fingerprint = self._check_fingerprint(call, subject) if has_fingerprint else None
        if self.behavior_flags.concurrent_write != "in-operation" and any(
            other.subject is subject for other in self._pending
        ):
            raise (
                _build_stale_error()
                if has_fingerprint and self.behavior_flags.concurrent_write == "stale"
                else build_not_ready_error(to_path(target["selfLink"]))
            )
        try:
            prepare()
        except ConflictError as conflict:
            if not self.behavior_flags.reports_conflicts_in_operation:
                raise conflict.response from None

        resource = self._describe_operation(kind, target, request_id)
        operation = Operation(resource, subject, fingerprint, prepare, self.time.monotonic() + self.operation_seconds)
        self._operations[to_path(resource["selfLink"])] = operation
        self._pending.append(operation)
        if request_id:
            self._by_request_id[request_id] = operation
        if self.behavior_flags.responds_with_finished_operation:
            self._advance()
        return resource

    def _check_fingerprint(self, call, subject):
        if "fingerprint" not in call.body:
            raise build_error(400, "required", "Required field 'resource.fingerprint' not specified")
        if call.body["fingerprint"] != subject["fingerprint"]:
            raise _build_stale_error()
        return subject["fingerprint"]

    def _describe_operation(self, kind, target, request_id):
        location = "/".join(to_path(target["selfLink"]).split("/")[:4])
        number = next(self._numbers)
        return {
            "kind": "compute#operation",
            "id": str(number),
            "name": f"operation-{number}",
            "zone" if "/zones/" in location else "region": LINK_ROOT + location,
            "operationType": kind,
            "targetLink": target["selfLink"],
            "status": "RUNNING",
            "progress": 0,
            "selfLink": f"{LINK_ROOT}{location}/operations/operation-{number}",
            **({"clientOperationId": request_id} if request_id else {}),
        }

    def _advance(self):
        """Finish the operations that are due."""
        now = self.time.monotonic()
        for operation in [operation for operation in self._pending if operation.due <= now]:
            if self._get_outage_mode(operation.resource["selfLink"]):
                continue
            self._pending = [other for other in self._pending if other is not operation]
            operation.resource |= {"status": "DONE", "progress": 100}
            if conflict := self._finish(operation):
                errors = [{"code": conflict.code, "message": conflict.text}]
                operation.resource |= {"httpErrorStatusCode": 400, "httpErrorMessage": "BAD REQUEST"}
                operation.resource["error"] = {"errors": errors}

    def _finish(self, operation):
        if operation.fingerprint not in (None, operation.subject.get("fingerprint")):
            return ConflictError(self.behavior_flags.stale_fingerprint_code, "Invalid fingerprint.")
        try:
            operation.prepare()(operation.due)
        except ConflictError as conflict:
            return conflict
        except Response as api_error:
            return ConflictError("INVALID_USAGE", api_error.body["error"]["message"])
        return None

    @route("GET", PROJECT_ROUTE + "/{}/{}/operations/{}")
    def get_operation(self, call, project, scope, location, name):
        self._require_permissions("zoneOperations.get" if scope == "zones" else "regionOperations.get")
        return self._get_resource(self._operations, f"projects/{project}/{scope}/{location}/operations/{name}").resource

    @route("POST", PROJECT_ROUTE + "/{}/{}/operations/{}/wait")
    def wait_for_operation(self, call, *path):
        resource = self.get_operation(call, *path)
        if resource["status"] != "DONE" and not self.behavior_flags.waits_return_early:
            seconds = self._operations[to_path(resource["selfLink"])].due - self.time.monotonic()
            self.lock.release()
            try:
                self.time.sleep(min(max(seconds, 0), MAX_WAIT_SECONDS))
            finally:
                self.lock.acquire()
            self._advance()
        return resource
