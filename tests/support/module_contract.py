"""The contract of every state module, as assertions that take any task."""

import copy
import threading
import time
from contextlib import contextmanager
from functools import partial, reduce
from operator import getitem
from unittest import mock

import requests

from tests.simulator.server import FAULTS
from tests.support.module_runner import run_module, run_module_ok


def assert_module_contract(simulator, module, arguments):
    """Assert that check mode predicts the run, retained items are never absent, and a rerun writes nothing.

    Returns the run's result. The caller compares the final snapshot with the expected state.
    """
    before, writes = simulator.get_snapshot(), len(simulator.writes)
    preview = run_module(simulator, module, arguments, check=True)
    assert len(simulator.writes) == writes
    if preview.get("failed"):
        assert run_module(simulator, module, arguments)["msg"] == preview["msg"]
        assert len(simulator.writes) == writes
        return preview

    with _record_snapshots(simulator) as snapshots:
        result = run_module_ok(simulator, module, {**arguments, "expect_plan": preview["plan_id"]})
    for key in ("changed", "changes", "diff", "plan_id"):
        assert result.get(key) == preview.get(key), key
    after = simulator.get_snapshot()
    assert result["changed"] == (after != before)
    assert all(before & after <= snapshot for snapshot in snapshots)

    writes = len(simulator.writes)
    assert not run_module_ok(simulator, module, arguments)["changed"]
    assert len(simulator.writes) == writes
    return result


def assert_fault_tolerance(build, module, arguments, *, may_fail=False, transient_items=frozenset()):
    """Inject each fault type into each request of the task. `build` makes a fresh, unstarted simulator.

    One transient fault must not fail a task, except where it `may_fail` because a purchase is never repeated.
    Retained items exist after every request, except `transient_items`, which the API itself removes briefly.
    """
    with build() as simulator:
        before, first = simulator.get_snapshot(), len(simulator.log)
        expected = run_module_ok(simulator, module, arguments)
        expected_snapshot, indexes = simulator.get_snapshot(), range(first, len(simulator.log))
    assert expected_snapshot != before

    for index in indexes:
        for fault in FAULTS:
            with build() as simulator, _record_snapshots(simulator) as snapshots:
                simulator.faults[index] = fault
                with _patch_timeouts(simulator):
                    result = run_module(simulator, module, arguments)
                case = f"{fault} at {simulator.log[index].method} {simulator.log[index].path}: {result}"
                assert result["changed"] == (simulator.get_snapshot() != before), case
                if result.get("failed"):
                    assert may_fail, case
                    assert (
                        result["remaining_plan_id"] == run_module(simulator, module, arguments, check=True)["plan_id"]
                    ), case
                else:
                    assert simulator.get_snapshot() == expected_snapshot, case
                    assert result["changes"] == expected["changes"], case
                assert run_module_ok(simulator, module, arguments)["changed"] == bool(result.get("failed")), case
                assert simulator.get_snapshot() == expected_snapshot, case
                assert all(before & expected_snapshot - transient_items <= snapshot for snapshot in snapshots), case


def assert_malformed_response_tolerance(build, module, arguments):
    """Remove, then mistype, each field of each response to the task. `build` makes a fresh, unstarted simulator.

    The task never crashes. A mistyped field is either not needed, or the error names it and the request.
    """
    bodies = {}

    def record_body(call, body):
        bodies.setdefault((call.method, call.path), copy.deepcopy(body))
        return body

    with build() as simulator:
        simulator.response_filters.append(record_body)
        run_module_ok(simulator, module, arguments)
        expected_snapshot = simulator.get_snapshot()
    # Responses with the same fields come from the same kind of request, so one of them is enough.
    requests_by_fields = {(key[0], *_iter_field_paths(body)): key for key, body in reversed(bodies.items())}
    assert requests_by_fields

    for (_method, *field_paths), request_key in requests_by_fields.items():
        for field_path in field_paths:
            for is_missing in (True, False):
                with build() as simulator:
                    simulator.response_filters.append(partial(_corrupt_field, request_key, field_path, is_missing))
                    result = run_module(simulator, module, arguments)
                    case = f"{request_key} {field_path}: {result}"
                    if not is_missing and result.get("failed"):
                        assert str([part for part in field_path if part != 0][-1]) in result["msg"], case
                        assert request_key[0] in result["msg"], case
                    elif not is_missing:
                        assert simulator.get_snapshot() == expected_snapshot, case


def _iter_field_paths(value, prefix=()):
    children = value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    for key, child in children:
        yield (*prefix, key)
        yield from _iter_field_paths(child, (*prefix, key))


def _corrupt_field(request_key, field_path, is_missing, call, body):
    if (call.method, call.path) != request_key or field_path not in _iter_field_paths(body):
        return body
    body = copy.deepcopy(body)
    *parent_path, key = field_path
    parent = reduce(getitem, parent_path, body)
    if is_missing and isinstance(parent, dict):
        del parent[key]
    else:
        parent[key] = 0.5
    return body


@contextmanager
def _record_snapshots(simulator):
    snapshots = []
    simulator.observers.append(lambda _call: snapshots.append(simulator.get_snapshot()))
    yield snapshots
    simulator.observers.pop()


def _patch_timeouts(simulator):
    """Time out at once on the request that the simulator will leave unanswered, and only on that one."""
    send, lock = requests.adapters.HTTPAdapter.send, threading.Lock()

    def send_serially(adapter, request, **options):
        with lock:
            index = len(simulator.log)
            if "timeout" not in simulator.faults.get(index, ""):
                return send(adapter, request, **options)
            try:
                return send(adapter, request, **options | {"timeout": (5, 0.005)})
            finally:
                while len(simulator.log) == index:
                    time.sleep(0.001)

    return mock.patch.object(requests.adapters.HTTPAdapter, "send", send_serially)
