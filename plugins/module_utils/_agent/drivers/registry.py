"""Selects the driver of each group."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..config import GroupConfig
from ..election_state import DriverTraits
from .base import Driver, Post
from .gce_driver import GceDriver
from .linode_bgp import LinodeDriver

_TRAITS = {
    "linode": DriverTraits(confirmation_delay=0.0, always_probe=False, supports_overlap=True),
    "gce": DriverTraits(confirmation_delay=1.5, always_probe=True, supports_overlap=False),
}


def get_traits(config: GroupConfig) -> DriverTraits:
    return _TRAITS[config.provider]


def create_drivers(configs: Sequence[GroupConfig], post: Post, serving_names: Collection[str]) -> dict[str, Driver]:
    """Map each group's name to its driver. `serving_names` are the groups that served before a reload."""
    drivers: dict[str, Driver] = {}
    if linode_configs := [config for config in configs if not config.gce]:
        drivers.update(dict.fromkeys([config.name for config in linode_configs], LinodeDriver(linode_configs, post)))
    if gce_configs := [config for config in configs if config.gce]:
        driver = GceDriver(gce_configs, post, serving_names)
        drivers.update(dict.fromkeys([config.name for config in gce_configs], driver))
    return drivers
