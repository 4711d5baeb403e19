"""Reads a member of any release. It writes nothing."""

from __future__ import annotations

import json
import re
import socket
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .. import paths
from ..config import GroupConfig, parse_config
from ..member import DEFAULT_PYTHON, MemberFacts
from ..status import read_status
from ..storage import read_json
from . import files, templates
from .commands import is_installed, run_program
from .firewall import FIREWALLD_UNIT, inspect_firewalls
from .systemd import UnitState, read_unit_states

# The digests of the files that each consumer last loaded. With them, a run completes one that was interrupted.
LOADED_FILE = paths.STATE_DIRECTORY / "loaded.json"

_RHEL_9_PYTHON = "/usr/bin/python3.12"
# Looking for a file is much faster than querying the package manager.
_PACKAGE_FILES = {"frr": "/usr/bin/vtysh", "keepalived": "/usr/sbin/keepalived", "python3.12": _RHEL_9_PYTHON}
# What the packages put into FRR's files.
_STOCK_FRR_LINE = re.compile(
    r"\s*($|[#!]|log |hostname |frr (version|defaults) |(no )?service integrated|line vty|end$)"
)


@dataclass(frozen=True)
class Inspection:
    """The facts, and the details that only the installer needs."""

    facts: MemberFacts
    # These two contain secrets.
    contents: dict[Path, str]
    groups: tuple[GroupConfig, ...]
    units: dict[str, UnitState]
    loaded_digests: dict[str, str]


def inspect_member() -> Inspection:
    contents = files.read_managed_files()
    checksums = {str(path): templates.compute_checksum(text) for path, text in contents.items()}
    # A truncated file is skipped, so that the installer can replace it.
    documents = {path: read_json(path) for path in contents if files.is_group_config(path)}
    groups = tuple(parse_config(document, str(path)) for path, document in documents.items() if document)
    units = read_unit_states([paths.AGENT_UNIT, paths.KEEPALIVED_UNIT, files.FRR_UNIT, FIREWALLD_UNIT])
    loaded_digests = read_json(LOADED_FILE) or {}
    status = read_status()
    package_manager, python = _read_platform()
    facts = MemberFacts(
        package_manager=package_manager,
        python=python,
        installed_packages=[name for name, path in _PACKAGE_FILES.items() if Path(path).exists()],
        interfaces=read_interfaces(),
        ssh_address=_find_ssh_address(),
        unmanaged_frr_files=_find_unmanaged_frr_files(contents),
        reserved_vrids=_find_reserved_vrids(contents),
        checksums=checksums,
        groups=tuple(group.redact() for group in groups),
        status=status,
        agent_digest=_find_agent_digest(contents.get(paths.EXECUTABLE, "")),
        is_loaded=loaded_digests == files.compute_consumer_digests(checksums)
        and not status.agent_error
        and _is_every_service_running(units, uses_frr=files.FRR_CONFIG in contents),
        firewalls=inspect_firewalls(units[FIREWALLD_UNIT].is_active),
    )
    return Inspection(facts, contents, groups, units, loaded_digests)


def read_interfaces() -> dict[str, list[str]]:
    links = json.loads(run_program("ip", "-json", "address"))
    return {link["ifname"]: [entry["local"] for entry in link["addr_info"]] for link in links}


def is_bgpd_running() -> bool:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(1)
        return connection.connect_ex(str(paths.BGPD_SOCKET)) == 0


def list_disabled_kernel_settings() -> list[Path]:
    settings = (Path("/proc/sys", name) for name in templates.NONLOCAL_BIND_SETTINGS)
    return [path for path in settings if files.read_text(path) == "0\n"]


def _is_every_service_running(units: Mapping[str, UnitState], *, uses_frr: bool) -> bool:
    names = [paths.AGENT_UNIT, paths.KEEPALIVED_UNIT, *([files.FRR_UNIT] if uses_frr else [])]
    return (
        all(units[name].is_active and units[name].is_enabled for name in names)
        and (not uses_frr or is_bgpd_running())
        and not list_disabled_kernel_settings()
    )


def _find_agent_digest(launcher: str) -> str | None:
    match = re.search(rf'"{templates.LIBRARY_DIRECTORY}/(\w+)"', launcher)
    return match[1] if match and (templates.LIBRARY_DIRECTORY / match[1]).is_dir() else None


def _read_platform() -> tuple[Literal["apt", "dnf"] | None, str]:
    """Return the package manager and the agent's interpreter."""
    release = files.read_text(Path("/etc/os-release"))
    distributions = " ".join(re.findall(r"""(?m)^ID(?:_LIKE)?=["']?([^"'\n]*)""", release)).split()
    is_python_supported = _get_default_python_version() >= (3, 10)
    if {"rhel", "fedora"} & set(distributions):
        return "dnf", DEFAULT_PYTHON if is_python_supported else _RHEL_9_PYTHON
    return "apt" if "debian" in distributions and is_python_supported else None, DEFAULT_PYTHON


def _get_default_python_version() -> tuple[int, ...]:
    python = Path(DEFAULT_PYTHON)
    if not python.exists():
        return ()
    if python.samefile(sys.executable):
        return sys.version_info[:2]
    return tuple(map(int, re.findall(r"\d+", run_program(DEFAULT_PYTHON, "--version"))[:2]))


def _find_ssh_address() -> str | None:
    """Sudo removes SSH_CONNECTION from the environment, so search the ancestor processes."""
    pid = "self"
    while pid != "0":
        try:
            environment = Path(f"/proc/{pid}/environ").read_bytes()
            pid = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1]
        except OSError:
            break
        if match := re.search(rb"(?:^|\0)SSH_CONNECTION=\S+ \d+ ([\da-f.:]+)", environment):
            return match[1].decode()
    return None


def _find_unmanaged_frr_files(contents: Mapping[Path, str]) -> list[str]:
    directory = files.FRR_CONFIG.parent
    candidates = {path for pattern in ("frr*.conf", "zebra*.conf", "*d.conf") for path in directory.glob(pattern)}
    return [str(path) for path in sorted(candidates - set(contents)) if not _is_stock_frr_file(path)]


def _is_stock_frr_file(path: Path) -> bool:
    text = files.read_text(path)
    if all(map(_STOCK_FRR_LINE.match, text.splitlines())):
        return True
    # The RHEL family can ship a sample as the real file.
    query = ("rpm", "--query", "--file", "--dump", str(path))
    return is_installed("rpm") and templates.compute_checksum(text) in run_program(*query, check=False)


def _find_reserved_vrids(contents: Mapping[Path, str]) -> list[int]:
    candidates = files.SYSTEM_KEEPALIVED_CONFIG.parent.rglob("*.conf")
    text = "\n".join(files.read_text(path) for path in candidates if path not in contents and path.is_file())
    return sorted({int(vrid) for vrid in re.findall(r"(?m)^[^#!\n]*\bvirtual_router_id\s+(\d+)", text)})
