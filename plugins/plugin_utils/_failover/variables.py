"""Parses role and inventory variables as people write them. A survey gives every answer as a string."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._core.addresses import parse_address
from ...module_utils._core.errors import TaskError, add_error_context
from ...module_utils._core.parsing import from_json, split_list_values
from .role_metadata import get_default
lazy from ...module_utils._core.names import parse_name
lazy from ...module_utils._dns.names import to_fqdn


@dataclass(frozen=True)
class Variables:
    """A null or blank variable counts as unset, and then has its role's default."""

    lookup: Callable[[str], Any]

    def get_raw(self, name: str) -> Any:
        value = self.lookup(name)
        if isinstance(value, str):
            value = value.strip() or None
        return get_default(name) if value is None else value

    def get_text(self, name: str) -> str | None:
        value = self.get_raw(name)
        return None if value is None else str(value)

    def get_choice(self, name: str, *choices: str) -> str:
        if (value := str(self.get_raw(name)).lower()) not in choices:
            raise TaskError(f"{name} is {self.get_text(name) or 'not set'}; set it to {' or '.join(choices)}.")
        return value

    def get_bool(self, name: str, default: bool = False) -> bool:
        try:
            return default if (value := self.get_raw(name)) is None else bool(boolean(value))
        except TypeError:
            raise TaskError(f"{name} is {value}; set it to true or false.") from None

    def get_float(self, name: str, minimum: float, maximum: float) -> float:
        try:
            if minimum <= (number := float(str(self.get_raw(name)))) <= maximum:
                return number
        except ValueError:
            pass
        raise TaskError(
            f"{name} is {self.get_text(name) or 'not set'}; set it to a number from {minimum:g} to {maximum:g}."
        )

    def get_int(self, name: str, minimum: int, maximum: int) -> int:
        if not (number := self.get_float(name, minimum, maximum)).is_integer():
            raise TaskError(f"{name} is {number:g}; set it to an integer.")
        return int(number)

    def get_optional_int(self, name: str, minimum: int, maximum: int) -> int | None:
        return None if self.get_raw(name) is None else self.get_int(name, minimum, maximum)

    def get_list(self, name: str) -> list[str]:
        """Return the unique items of a list, or of text that separates them with commas or white space."""
        if (value := from_json(self.get_raw(name))) is None:
            return []
        return list(dict.fromkeys(split_list_values(value if isinstance(value, list) else [value])))

    def get_addresses(self, name: str) -> list[str]:
        with add_error_context(name):
            return list(dict.fromkeys(str(parse_address(item)) for item in self.get_list(name)))

    def get_dns_name(self, name: str, zone: str | None = None) -> str | None:
        """Return the fully qualified name, also when the variable is relative to `zone`."""
        with add_error_context(name):
            return None if (text := self.get_text(name)) is None else to_fqdn(text, zone and parse_name(zone))

    def get_url(self, name: str, *, allow_password: bool = False) -> str | None:
        """The error omits the value, because a URL can hold a token."""
        if (url := self.get_text(name)) is None:
            return None
        try:
            parts = urlsplit(url)
            is_plain = (
                url.isascii() and url.isprintable() and " " not in url and (allow_password or "@" not in parts.netloc)
            )
            if is_plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
                return url
        except ValueError:
            pass
        remedy = "" if allow_password else ", with no password"
        raise TaskError(f"{name} is not a plain URL; write it like https://www.example.com/path{remedy}.")

    def get_command(self, name: str) -> list[str]:
        try:
            value = self.get_raw(name) or []
            command = [str(item) for item in value] if isinstance(value, list) else shlex.split(str(value))
        except ValueError as error:
            raise TaskError(
                f"{name} cannot be split into arguments ({error}); balance its quotes, or give a list."
            ) from None
        if any("\0" in argument for argument in command):
            raise TaskError(f"{name} contains a null byte; remove it.")
        return command


@dataclass(frozen=True)
class RoleContext(Variables):
    """The variables of the running task, and the inventory."""

    # The name of every variable that is defined for the task.
    variable_names: Sequence[str]
    groups: Mapping[str, Sequence[str]]
    get_host_variables: Callable[[str], Variables]
    # The hosts that this run may change, after `--limit` and `serial`.
    batch: Sequence[str]
    check_mode: bool = False
    # The same for all hosts that run the task, and different for each use of its role.
    task_id: str = ""

    def get_hosts(self, name: str) -> list[str]:
        """Return the hosts that the variable names, singly or by group, regardless of `--limit` and failures."""
        known_hosts = {*self.groups["all"]}
        hosts: list[str] = []
        for item in self.get_list(name):
            if item not in self.groups and item not in known_hosts:
                raise TaskError(f"{name} names {item}, which is neither a group nor a host; check the inventory.")
            hosts += self.groups.get(item, [item])
        if not hosts:
            raise TaskError(f"{name} names no host; give a group or a list of hosts.")
        return list(dict.fromkeys(map(str, hosts)))

    def get_connection_target(self, host: str) -> str:
        return self.get_host_variables(host).get_text("ansible_host") or host

    def get_host_addresses(self, host: str, name: str) -> list[str]:
        """Return the host's variable `name`, or else the address that Ansible connects to."""
        with add_error_context(host):
            if addresses := self.get_host_variables(host).get_addresses(name):
                return addresses
        try:
            return [str(parse_address(self.get_connection_target(host)))]
        except TaskError:
            raise TaskError(
                f"{host} has no known address; set {name} or ansible_host for it in the inventory."
            ) from None
