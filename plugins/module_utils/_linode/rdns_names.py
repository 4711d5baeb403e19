"""Distinguishes Linode's default reverse DNS names from custom ones."""

from __future__ import annotations

import re

from .addresses import is_ipv6

_LEGACY_DEFAULT_NAME = re.compile(r"li\d+-\d+\.members\.linode\.com")


def get_default_name(address: str) -> str | None:
    return None if is_ipv6(address) else f"{address.replace('.', '-')}.ip.linodeusercontent.com"


def get_custom_name(address: str, name: str | None) -> str | None:
    """Return `name`, or None if it is a default name."""
    return None if not name or name == get_default_name(address) or _LEGACY_DEFAULT_NAME.fullmatch(name) else name
