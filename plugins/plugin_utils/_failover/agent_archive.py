"""Packs the agent for a member, and builds the arguments of `internal_install_member`."""

from __future__ import annotations

import base64
import hashlib
import io
import zipfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ...module_utils._agent.config import Provider
from ...module_utils._agent.install.plan import plan_install
from ...module_utils._agent.member import MemberFacts, MemberSpec
from ...module_utils._core.errors import TaskError

_MODULE_UTILS = Path(__file__).parents[2] / "module_utils"
_PACKAGES = {"linode": ("_agent",), "gce": ("_agent", "_core", "_dns", "_gce")}
# Copied from the controller. They are pure Python, so they work on any minor version and a member needs no PyPI.
_LIBRARIES = {"linode": (), "gce": ("certifi", "idna", "netaddr", "requests", "urllib3")}


def needs_install(spec: MemberSpec, facts: MemberFacts) -> bool:
    """Whether `internal_install_member` would change anything."""
    return plan_install(spec, facts, compute_agent_digest(_get_provider(spec, facts))).has_changes


def build_install_arguments(spec: MemberSpec, facts: MemberFacts) -> dict[str, str]:
    """The result contains secrets."""
    provider = _get_provider(spec, facts)
    arguments = {"spec": spec.to_json(), "agent_digest": compute_agent_digest(provider)}
    if plan_install(spec, facts, arguments["agent_digest"]).installs_agent:
        arguments["agent_archive"] = base64.b64encode(build_agent_archive(provider)).decode()
    return arguments


@cache
def compute_agent_digest(provider: Provider) -> str:
    digest = hashlib.sha256()
    for name, content in _read_sources(provider).items():
        digest.update(f"{name} {len(content)}\n".encode() + content)
    return digest.hexdigest()[:16]


@cache
def build_agent_archive(provider: Provider) -> bytes:
    """Return a ZIP file. The same sources give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in _read_sources(provider).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def _get_provider(spec: MemberSpec, facts: MemberFacts) -> Provider:
    return "gce" if any(group.gce for group in spec.merge_groups(facts.groups)) else "linode"


@cache
def _read_sources(provider: Provider) -> dict[str, bytes]:
    """Return each file of the archive, sorted by name."""
    directories = {f"cloudnet/{package}": _MODULE_UTILS / package for package in _PACKAGES[provider]}
    directories |= {library: _find_library(library) for library in _LIBRARIES[provider]}
    sources = {
        f"{prefix}/{path.relative_to(directory)}": path.read_bytes()
        for prefix, directory in directories.items()
        for path in directory.rglob("*")
        if path.suffix in (".py", ".pem")
    }
    return dict(sorted(sources.items()))


def _find_library(name: str) -> Path:
    if not (module_spec := find_spec(name)) or not module_spec.origin:
        raise TaskError(f"The Python package {name} is missing on the controller. Install requirements.txt.")
    return Path(module_spec.origin).parent
