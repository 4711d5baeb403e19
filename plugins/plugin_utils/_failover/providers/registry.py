"""The providers, by the value of `<role>_provider`."""

from __future__ import annotations

from .base import CloudProvider
from .gce import GceProvider
from .linode import LinodeProvider

PROVIDERS: dict[str, CloudProvider] = {"linode": LinodeProvider(), "gce": GceProvider()}
