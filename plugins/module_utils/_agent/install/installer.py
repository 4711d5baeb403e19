"""Brings a member to the desired state: inspect, plan, validate, write, load."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path

from .. import paths
from ..drivers import routing
from ..errors import AgentError
from ..keepalived import create_priority_file
from ..member import InstallResult, MemberSpec
from . import files, firewall, library, templates
from .commands import run_program
from .inspection import LOADED_FILE, Inspection, inspect_member, list_disabled_kernel_settings, read_interfaces
from .plan import InstallPlan, plan_install
from .report import build_result
from .services import ServicePlan, load_services, plan_services, reload_agent, stop_services
from .systemd import reload_unit_files, run_systemctl
from .validation import validate_plan


def install_member(spec: MemberSpec, agent_digest: str, archive: bytes | None, *, check_mode: bool) -> InstallResult:
    """`archive` is needed only if the installed agent has another digest."""
    inspection = inspect_member()
    plan = plan_install(spec, inspection.facts, agent_digest)
    if not plan.has_changes:
        return InstallResult()
    validate_plan(plan, inspection, spec.groups)
    digests = _compute_desired_digests(plan, inspection)
    stale_consumers = {consumer for consumer in digests if digests[consumer] != inspection.loaded_digests.get(consumer)}
    service_plan = plan_services(plan, inspection, stale_consumers)
    kernel_settings = list_disabled_kernel_settings() if plan.groups else []
    result = build_result(
        plan, inspection, [*(f"set {path} to 1" for path in kernel_settings), *service_plan.describe()]
    )
    if check_mode:
        return result

    # Users without root run `cloudnet-failover status`, whatever the umask of Ansible's user.
    os.umask(0o022)
    if not plan.groups:
        _uninstall(spec, plan, service_plan, inspection)
        return result
    _install_agent_code(plan, inspection, agent_digest, archive)
    for path in kernel_settings:
        path.write_text("1\n")
    _update(spec, plan, service_plan, inspection)
    library.remove_other_libraries(agent_digest)
    files.replace_file(LOADED_FILE, json.dumps(digests), 0o600)
    return result


def _compute_desired_digests(plan: InstallPlan, inspection: Inspection) -> dict[str, str]:
    checksums = {
        path: value for path, value in inspection.facts.checksums.items() if Path(path) not in plan.removed_files
    }
    checksums |= {str(path): templates.compute_checksum(text) for path, text in plan.written_files.items()}
    return files.compute_consumer_digests(checksums)


def _install_agent_code(plan: InstallPlan, inspection: Inspection, agent_digest: str, archive: bytes | None) -> None:
    facts = inspection.facts
    if packages := facts.list_missing_packages("linode" if plan.uses_frr else "gce"):
        raise AgentError(f"The packages {', '.join(packages)} are not installed. Run the role again.")
    if not plan.installs_agent:
        return
    if archive is None:
        raise AgentError("The agent changed after the member was inspected. Run the role again.")
    library.install_library(archive, agent_digest)
    if facts.has_agent:
        library.check_library(facts.python, agent_digest, uses_gce=not plan.uses_frr)


def _update(spec: MemberSpec, plan: InstallPlan, service_plan: ServicePlan, inspection: Inspection) -> None:
    for change in plan.firewall_changes:
        firewall.add_rules(change, plan.groups[0].interface)
    for path, text in plan.written_files.items():
        files.write_managed_file(path, text)
    # These files mark an upgrade as incomplete, so they stay until the distribution's keepalived has stopped.
    deferred_files = [path for path in plan.removed_files if files.get_consumer(path) == "system-keepalived"]
    for path in plan.removed_files:
        if path not in deferred_files:
            files.remove_managed_file(path)
    # From 2.2.8, a reload does not apply init_file, and an instance without its file becomes master.
    for group in plan.groups:
        create_priority_file(group.name)
    load_services(service_plan, plan.groups)
    stop_services(service_plan)
    for path in deferred_files:
        files.remove_managed_file(path)
    _remove_runtime_state(spec, plan, inspection)
    if deferred_files:
        reload_unit_files()


def _uninstall(spec: MemberSpec, plan: InstallPlan, service_plan: ServicePlan, inspection: Inspection) -> None:
    for path, text in plan.written_files.items():
        files.write_managed_file(path, text)
    run_systemctl("enable", service_plan.enabled_units, "--no-reload")
    stop_services(service_plan)
    _remove_runtime_state(spec, plan, inspection)
    if any(group.provider == "linode" for group in inspection.groups):
        routing.remove_rules()
    for directory in (paths.STATE_DIRECTORY, paths.RUN_DIRECTORY, templates.LIBRARY_DIRECTORY):
        shutil.rmtree(directory, ignore_errors=True)
    paths.VRRP_FIFO.unlink(missing_ok=True)
    for path in plan.removed_files:
        files.remove_managed_file(path)
    reload_unit_files()


def _remove_runtime_state(spec: MemberSpec, plan: InstallPlan, inspection: Inspection) -> None:
    """Remove what the services created for groups, addresses and peers that the member no longer has."""
    for change in plan.firewall_changes:
        firewall.remove_rules(change)
    for entry in plan.removed_addresses:
        if not entry.kind:
            routing.remove_address(entry, keep_local=entry.address in spec.retained_addresses)
        flag_files = paths.get_flag_file(entry.address, "*")
        for path in flag_files.parent.glob(flag_files.name):
            path.unlink()
    for group in inspection.groups:
        if group.metrics_file and all(group.metrics_file != other.metrics_file for other in plan.groups):
            Path(group.metrics_file).unlink(missing_ok=True)
        if all(group.name != other.name for other in plan.groups):
            paths.get_priority_file(group.name).unlink(missing_ok=True)
    # A keepalived that was killed leaves its markers.
    if markers := {group.marker for group in inspection.groups} - {group.marker for group in plan.groups}:
        for marker in markers.intersection(read_interfaces()["lo"]):
            run_program("ip", "address", "delete", marker, "dev", "lo", check=False)
    if (files.FORMAT_1_VIRTUAL_ENVIRONMENT / "pyvenv.cfg").exists():
        if plan.groups:
            # The first reload after an upgrade keeps the environment's interpreter.
            reload_agent()
        shutil.rmtree(files.FORMAT_1_VIRTUAL_ENVIRONMENT)
