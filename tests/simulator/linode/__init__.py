"""Linode's networking and Domains APIs, on loopback."""

from tests.simulator.linode.api import ALTERNATE_BEHAVIOR, TOKEN, BehaviorFlags, Linode

__all__ = ["ALTERNATE_BEHAVIOR", "TOKEN", "BehaviorFlags", "Linode"]
