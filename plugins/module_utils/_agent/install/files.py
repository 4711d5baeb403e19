"""The files that the installer manages on a member: the only list of them, and how to read and write them."""

from __future__ import annotations

import os
import pwd
import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from .. import paths
from ..config import CONFIG_FILE_MODE
from . import templates

UNIT_DIRECTORY = Path("/etc/systemd/system")
AGENT_UNIT_FILE = UNIT_DIRECTORY / paths.AGENT_UNIT
KEEPALIVED_UNIT_FILE = UNIT_DIRECTORY / paths.KEEPALIVED_UNIT
SYSCTL_CONFIG = Path("/etc/sysctl.d/60-cloudnet-failover.conf")
FRR_UNIT = "frr.service"
FRR_CONFIG = Path("/etc/frr/frr.conf")
FRR_DAEMONS = Path("/etc/frr/daemons")
FRR_DROP_IN = UNIT_DIRECTORY / f"{FRR_UNIT}.d/cloudnet-failover.conf"

# Release 1.1.0 ran its instances in the distribution's keepalived, and its GCE agent in a virtual environment.
SYSTEM_KEEPALIVED_UNIT = "keepalived.service"
SYSTEM_KEEPALIVED_CONFIG = Path("/etc/keepalived/keepalived.conf")
FORMAT_1_INSTANCE_DIRECTORY = Path("/etc/keepalived/cloudnet-failover.d")
FORMAT_1_DROP_IN = UNIT_DIRECTORY / f"{SYSTEM_KEEPALIVED_UNIT}.d/cloudnet-failover.conf"
FORMAT_1_VIRTUAL_ENVIRONMENT = Path("/opt/cloudnet-failover")

# What must load a file after it changes.
Consumer = Literal["agent", "keepalived", "frr", "systemd", "kernel", "system-keepalived"]


def get_address_unit_file(address: str) -> Path:
    return UNIT_DIRECTORY / f"cloudnet-failover-address-{paths.format_file_name(address)}.service"


# A name may be a pattern. Files are removed in this order: while the executable exists, a removal is incomplete.
MANAGED_FILES: dict[Path, Consumer] = {
    SYSTEM_KEEPALIVED_CONFIG: "system-keepalived",
    FORMAT_1_INSTANCE_DIRECTORY / "*.conf": "system-keepalived",
    FORMAT_1_DROP_IN: "system-keepalived",
    FRR_DAEMONS: "frr",
    FRR_DROP_IN: "systemd",
    FRR_CONFIG: "frr",
    SYSCTL_CONFIG: "kernel",
    get_address_unit_file("*"): "systemd",
    KEEPALIVED_UNIT_FILE: "systemd",
    AGENT_UNIT_FILE: "systemd",
    templates.KEEPALIVED_CONFIG: "keepalived",
    paths.get_config_file("*"): "agent",
    paths.EXECUTABLE: "agent",
}
# These paths belong to a package. They count as managed only while they have a valid checksum line.
_PACKAGE_FILES = (FRR_CONFIG, SYSTEM_KEEPALIVED_CONFIG)
# Removed when they are empty.
_MANAGED_DIRECTORIES = (
    paths.CONFIG_DIRECTORY,
    FORMAT_1_INSTANCE_DIRECTORY,
    FORMAT_1_DROP_IN.parent,
    FRR_DROP_IN.parent,
)
_DAEMONS_BLOCK = re.compile(r"^# BEGIN cloudnet\.failover\n.*?^# END cloudnet\.failover\n", re.MULTILINE | re.DOTALL)


def _find_pattern(path: Path) -> Path:
    return next(pattern for pattern in MANAGED_FILES if fnmatchcase(str(path), str(pattern)))


def get_consumer(path: Path) -> Consumer:
    return MANAGED_FILES[_find_pattern(path)]


def sort_for_removal(managed_paths: Iterable[Path]) -> list[Path]:
    return sorted(managed_paths, key=lambda path: (list(MANAGED_FILES).index(_find_pattern(path)), path))


def is_group_config(path: Path) -> bool:
    return path.match(str(paths.get_config_file("*")))


def is_address_unit(path: Path) -> bool:
    return path.match(str(get_address_unit_file("*")))


def read_text(path: Path) -> str:
    """Return an empty string for a missing file. Bytes that are not UTF-8 survive `replace_file`."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except FileNotFoundError:
        return ""


def read_managed_files() -> dict[Path, str]:
    """Return the content of each managed file that exists. Of FRR_DAEMONS, only the installer's block is managed."""
    contents = {}
    for pattern in MANAGED_FILES:
        for path in sorted(pattern.parent.glob(pattern.name)):
            text = read_text(path)
            if path == FRR_DAEMONS:
                if block := _DAEMONS_BLOCK.search(text):
                    contents[path] = block[0]
            elif path not in _PACKAGE_FILES or templates.has_valid_checksum(text):
                contents[path] = text
    return contents


def compute_consumer_digests(checksums: Mapping[str, str]) -> dict[str, str]:
    """Return one digest for the files of each consumer."""
    lines: dict[str, str] = dict.fromkeys(MANAGED_FILES.values(), "")
    for path, checksum in sorted(checksums.items()):
        lines[get_consumer(Path(path))] += f"{checksum} {path}\n"
    return {consumer: templates.compute_checksum(text) for consumer, text in lines.items()}


def write_managed_file(path: Path, text: str) -> None:
    if path == FRR_DAEMONS:
        replace_file(path, _DAEMONS_BLOCK.sub("", read_text(path)).rstrip("\n") + "\n" + text)
    elif path == FRR_CONFIG:
        replace_file(path, text, 0o640, owner="frr")
    elif path == paths.EXECUTABLE:
        replace_file(path, text, 0o755)
    else:
        replace_file(path, text, CONFIG_FILE_MODE if is_group_config(path) else 0o644)


def remove_managed_file(path: Path) -> None:
    if path == FRR_DAEMONS:
        replace_file(path, _DAEMONS_BLOCK.sub("", read_text(path)))
        return
    if path == FRR_CONFIG and FRR_DAEMONS.exists():
        # Release 1.1.0 edited this line instead of adding a block.
        replace_file(FRR_DAEMONS, re.sub(r"(?m)^bgpd=yes$", "bgpd=no", read_text(FRR_DAEMONS)))
    if path.parent == UNIT_DIRECTORY:
        (UNIT_DIRECTORY / "multi-user.target.wants" / path.name).unlink(missing_ok=True)
    path.unlink(missing_ok=True)
    if path.parent in _MANAGED_DIRECTORIES:
        with suppress(OSError):
            path.parent.rmdir()


def replace_file(path: Path, text: str, mode: int | None = None, *, owner: str | None = None) -> None:
    """Replace the file atomically and durably. Without `mode`, it keeps its mode and owner."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary_path = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(text.encode(errors="surrogateescape"))
            if mode is None:
                current = path.stat()
                os.fchown(descriptor, current.st_uid, current.st_gid)
                mode = current.st_mode
            elif owner:
                account = pwd.getpwnam(owner)
                os.fchown(descriptor, account.pw_uid, account.pw_gid)
            os.fchmod(descriptor, mode)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary_path, path)
    finally:
        Path(temporary_path).unlink(missing_ok=True)
