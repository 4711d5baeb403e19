"""The checks that precede the first write. They run in check mode too."""

from __future__ import annotations

import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..config import GroupConfig
from ..errors import AgentError
from ..health_check import check_member
from . import files, templates
from .commands import is_installed, run_program
from .inspection import Inspection
from .plan import InstallPlan

_VALIDATORS = {
    templates.KEEPALIVED_CONFIG: ("keepalived", "--config-test", "--use-file"),
    files.FRR_CONFIG: ("vtysh", "--dryrun", "--inputfile"),
}
_MAX_PARALLEL_CHECKS = 16


def validate_plan(plan: InstallPlan, inspection: Inspection, groups: tuple[GroupConfig, ...]) -> None:
    """`groups` are the groups of the spec."""
    _check_file_ownership(plan, inspection)
    checks = [partial(_validate_file, path, text) for path, text in plan.written_files.items() if path in _VALIDATORS]
    checks += [partial(_try_changed_check, group, inspection) for group in groups]
    with ThreadPoolExecutor(_MAX_PARALLEL_CHECKS) as executor:
        for future in [executor.submit(check) for check in checks]:
            future.result()


def _check_file_ownership(plan: InstallPlan, inspection: Inspection) -> None:
    had_frr = any(group.provider == "linode" for group in inspection.groups)
    if (plan.uses_frr or had_frr) and (paths := inspection.facts.unmanaged_frr_files):
        raise AgentError(f"{paths[0]} contains configuration that the role did not write. Move it away first.")
    config = files.SYSTEM_KEEPALIVED_CONFIG
    is_shared = config not in inspection.contents and config.exists()
    if is_shared and any(path.parent == files.FORMAT_1_INSTANCE_DIRECTORY for path in inspection.contents):
        raise AgentError(
            f"{config} was edited after release 1.1.0 wrote it, and the role must stop that keepalived process. "
            "Move the file away and run the role. Then restore your own instances in it and enable keepalived.service."
        )


def _validate_file(path: Path, text: str) -> None:
    command = _VALIDATORS[path]
    # In check mode the package can be missing.
    if is_installed(command[0]):
        with tempfile.NamedTemporaryFile("w", suffix=f"-{path.name}") as file:
            file.write(text)
            file.flush()
            run_program(*command, file.name)


def _try_changed_check(group: GroupConfig, inspection: Inspection) -> None:
    """A wrong check that all members load at once would leave none healthy."""
    for current in inspection.groups:
        shared_addresses = tuple(entry for entry in group.addresses if entry.address in current.address_list)
        status = inspection.facts.status.get_group(current.address_list[0])
        is_healthy = status and not status.health_check_error and not inspection.facts.status.agent_error
        if not (shared_addresses and is_healthy and _get_check_target(group) != _get_check_target(current)):
            continue
        if error := check_member(replace(group, addresses=shared_addresses)):
            raise AgentError(
                f"This member passes the current health check of {shared_addresses[0].address} but not the new one: "
                f"{error}. Correct the check."
            )


def _get_check_target(group: GroupConfig) -> tuple[object, ...]:
    return group.check.port, group.check.url, group.check.command, group.check.timeout
