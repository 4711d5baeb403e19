"""Parses the options that name addresses and Linodes."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .._core.addresses import parse_address, parse_network
from .._core.errors import TaskError
from .._core.parsing import parse_list_option, split_list_values

MAX_ADDRESSES = 10_000
# A task keeps one lock file open for each Linode.
MAX_LINODES = 500

_ID_OR_LABEL = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}", re.ASCII | re.IGNORECASE)


def parse_linodes(values: Sequence[str], option: str = "linode") -> list[str]:
    names = parse_list_option(option, values, MAX_LINODES)
    for name in names:
        if not _ID_OR_LABEL.fullmatch(name):
            raise TaskError(f"{name!r} is neither a Linode's id nor a label; give one like 12345 or web-1.")
    return [str(int(name)) if name.isdecimal() else name for name in names]


def parse_linode(value: str) -> str:
    names = parse_linodes(split_list_values([value]))
    if len(names) != 1:
        raise TaskError(f"linode is {repr(value) if names else 'blank or null'}; give the id or label of one Linode.")
    return names[0]


def parse_addresses(option: str, values: Sequence[str]) -> list[str]:
    return [str(parse_address(text)) for text in parse_list_option(option, values, MAX_ADDRESSES)]


def parse_addresses_and_ranges(option: str, values: Sequence[str]) -> list[str]:
    """Return addresses without a prefix length, and IPv6 ranges in CIDR form."""
    parsed = []
    for network in map(parse_network, parse_list_option(option, values, MAX_ADDRESSES)):
        if network.version == 4 and network.size > 1:
            raise TaskError(f"{network} is a network, but Linode handles IPv4 addresses one by one; list each address.")
        parsed.append(str(network if network.size > 1 else network.ip))
    return parsed
