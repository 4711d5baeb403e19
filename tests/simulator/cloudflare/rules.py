"""The API's error format, the limits of its plans, and the flags for its undocumented behavior."""

from dataclasses import dataclass, fields
from typing import NamedTuple

from tests.simulator.server import Response


@dataclass(frozen=True)
class BehaviorFlags:
    """What Cloudflare does not document. Each field is a keyword argument of the simulator."""

    # What a token with only DNS permissions gets from /zones: "zones", "nothing" or "403".
    zone_listing: str = "zones"
    # The forms of an international name that /zones finds.
    idn_lookup: tuple = ("unicode", "punycode")
    page_cap: int = 5_000_000
    applies_filters: bool = True
    batch_is_one_request: bool = True
    batch_checks_each_step: bool = True
    batch_reports_failed_item: bool = True
    batch_results_in_order: bool = True
    patch_merges_objects: bool = False
    null_clears_comment: bool = True
    unproxied_ttl_is_auto: bool = True
    adds_txt_quotes: bool = False
    escapes_non_ascii: bool = True
    txt_notations_conflict: bool = False
    # Case of targets, hex and CAA tags; order and quotes of SVCB parameters; order of tags.
    preserves_notation: bool = False
    mx_has_data: bool = False
    marks_workers_records: bool = True


ALTERNATE_BEHAVIOR = {field.name: not field.default for field in fields(BehaviorFlags) if field.type is bool} | {
    "idn_lookup": ("unicode",),
    "page_cap": 1000,
}


class Plan(NamedTuple):
    batch: int
    records: int
    comment: int
    tags: int
    min_ttl: int


PLANS = {
    "free": Plan(200, 1000, 100, 0, 60),
    "pro": Plan(3500, 3500, 500, 20, 60),
    "business": Plan(3500, 3500, 500, 20, 60),
    "enterprise": Plan(3500, 1_000_000, 500, 20, 30),
}


def build_error_response(code, message, status=400, **details):
    errors = [{"code": code, "message": message, **details}]
    return Response(status, {"result": None, "success": False, "errors": errors, "messages": []})


def require(condition, code, message, status=400):
    if not condition:
        raise build_error_response(code, message, status)
