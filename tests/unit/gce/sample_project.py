"""The small project that most tests start from."""

import pytest

from tests.simulator.gce import ALTERNATE_BEHAVIOR, Gce

A, B = "us-central1-a", "us-central1-b"
WEB_1, WEB_2 = {"instance": "web-1", "zone": A}, {"instance": "web-2", "zone": B}
DEFAULT = {"subnetwork": "default", "region": "us-central1"}
VIP, STATIC, OTHER_STATIC = "10.128.0.50", "203.0.113.10", "203.0.113.11"

parametrize_variants = pytest.mark.parametrize("behavior_flags", [{}, ALTERNATE_BEHAVIOR], ids=["default", "alternate"])


def create_gce_project(**behavior_flags):
    """web-1 holds VIP, one more alias and STATIC. web-2 has an alias and an ephemeral address."""
    gce = Gce(**behavior_flags)
    gce.add_range("pods", "10.4.0.0/14")
    gce.reserve_address(STATIC)
    gce.reserve_address(OTHER_STATIC)
    gce.add_instance("web-1", zone=A, address="10.128.0.2", aliases=[VIP, "10.4.9.0/24"], external=STATIC)
    gce.add_instance("web-2", zone=B, address="10.128.0.3", aliases=["10.128.0.60"], external="198.51.100.7")
    return gce


def reject_writes(gce, is_rejected, status=403):
    """Reject the writes for which `is_rejected(call)` is true."""
    gce.interceptors.append(
        lambda call: gce.is_write(call) and is_rejected(call) and gce.build_error(status, "Not allowed")
    )


def run_before_first_write(gce, action):
    """Simulate a concurrent writer between a task's read and its write."""
    gce.interceptors.append(lambda call: gce.is_write(call) and len(gce.writes) == 1 and action() and None)


def list_sent_cidrs(gce, key):
    """Return the CIDRs in each write."""
    return [sorted(entry["ipCidrRange"] for entry in call.body[key]) for call in gce.writes]
