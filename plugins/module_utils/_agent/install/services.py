"""Makes the services load the installed files, without interrupting traffic."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .. import paths
from ..config import GroupConfig
from ..status import get_process_state, read_status
from . import files, templates
from .commands import run_program, wait_until
from .inspection import Inspection, is_bgpd_running, read_interfaces
from .plan import InstallPlan
from .systemd import read_unit_states, reload_unit_files, run_systemctl

_LOAD_TIMEOUT = 30
# The units' ordering exists for boot and shutdown. Without it, they start in parallel.
_IN_PARALLEL = "--job-mode=ignore-dependencies"


@dataclass(frozen=True)
class ServicePlan:
    enabled_units: list[str]
    started_units: list[str]
    reloaded_units: list[str]
    stopped_units: list[str]
    reloads_unit_files: bool
    # The VRRP instances move from the distribution's keepalived, where release 1.1.0 ran them, to the agent's.
    replaces_system_keepalived: bool

    def describe(self) -> list[str]:
        actions = {
            "enable": self.enabled_units,
            "start": self.started_units,
            "reload": self.reloaded_units,
            "stop and disable": self.stopped_units,
        }
        changes = [f"{action} {', '.join(units)}" for action, units in actions.items() if units]
        if self.replaces_system_keepalived:
            changes.append(f"replace {files.SYSTEM_KEEPALIVED_UNIT} with {paths.KEEPALIVED_UNIT}")
        return changes


def plan_services(plan: InstallPlan, inspection: Inspection, stale_consumers: Collection[str]) -> ServicePlan:
    units = inspection.units
    consumers = {paths.AGENT_UNIT: "agent", paths.KEEPALIVED_UNIT: "keepalived"} if plan.groups else {}
    if plan.uses_frr:
        consumers[files.FRR_UNIT] = "frr"
    is_running = {unit: units[unit].is_active for unit in consumers}
    if plan.uses_frr:
        is_running[files.FRR_UNIT] &= files.FRR_CONFIG in inspection.contents and is_bgpd_running()
    if plan.groups and inspection.facts.status.agent_error:
        is_running[paths.AGENT_UNIT] = False

    has_system_keepalived = any(files.get_consumer(path) == "system-keepalived" for path in plan.removed_files)
    stopped_units = [files.FRR_UNIT] if {files.FRR_CONFIG, files.FRR_DAEMONS} & set(plan.removed_files) else []
    if not plan.groups:
        stopped_units += [files.SYSTEM_KEEPALIVED_UNIT] if has_system_keepalived else []
        stopped_units += [path.name for path in plan.removed_files if path.name in units]
    enabled_units = [unit for unit in consumers if not units[unit].is_enabled]
    enabled_units += [path.name for path in plan.written_files if files.is_address_unit(path)]
    replaces_system_keepalived = bool(plan.groups) and has_system_keepalived
    if replaces_system_keepalived:
        del consumers[paths.KEEPALIVED_UNIT]
    return ServicePlan(
        enabled_units=enabled_units,
        started_units=[unit for unit in consumers if not is_running[unit]],
        reloaded_units=[unit for unit in consumers if is_running[unit] and consumers[unit] in stale_consumers],
        stopped_units=stopped_units,
        reloads_unit_files="systemd" in stale_consumers,
        replaces_system_keepalived=replaces_system_keepalived,
    )


def load_services(service_plan: ServicePlan, groups: Sequence[GroupConfig]) -> None:
    run_systemctl("enable", service_plan.enabled_units, "--no-reload")
    if service_plan.reloads_unit_files or service_plan.enabled_units:
        reload_unit_files()
    if service_plan.replaces_system_keepalived:
        _start_beside_system_keepalived(groups)
    run_systemctl("restart", service_plan.started_units, _IN_PARALLEL)
    # The agent must know the new base priorities before keepalived applies them.
    if paths.AGENT_UNIT in service_plan.reloaded_units:
        reload_agent()
    run_systemctl("reload", [unit for unit in service_plan.reloaded_units if unit != paths.AGENT_UNIT])
    if service_plan.replaces_system_keepalived:
        _stop_system_keepalived(groups)
    _wait_for_keepalived()


def stop_services(service_plan: ServicePlan) -> None:
    # The agent is listed last and must stop first, while it can still withdraw its announcements.
    run_systemctl("stop", service_plan.stopped_units[::-1])
    run_systemctl("disable", service_plan.stopped_units, "--no-reload")


def reload_agent() -> None:
    started_at = time.monotonic()
    run_systemctl("reload", [paths.AGENT_UNIT])
    message = f"The agent did not load its configuration. See `journalctl -u {paths.AGENT_UNIT}`."
    wait_until(lambda: read_status().started_at > started_at, _LOAD_TIMEOUT, message)


def _wait_for_keepalived() -> None:
    def is_running() -> bool:
        pid = files.read_text(paths.VRRP_PID_FILE).strip()
        return pid.isdigit() and get_process_state(int(pid), "keepalived") == "running"

    wait_until(is_running, _LOAD_TIMEOUT, f"keepalived did not start. See `journalctl -u {paths.KEEPALIVED_UNIT}`.")


def _start_beside_system_keepalived(groups: Sequence[GroupConfig]) -> None:
    """Overlap the two processes, so that the other members receive the same adverts throughout an upgrade.

    A keepalived that starts deletes its markers, which would demote the old process. The new one therefore puts its
    markers on the VRRP interface until the old one has exited.
    """
    old_unit = files.SYSTEM_KEEPALIVED_UNIT
    if read_unit_states([old_unit])[old_unit].is_active:
        _load_keepalived_config(templates.render_keepalived_config(groups, markers_on_loopback=False))
        timeout = _LOAD_TIMEOUT + max(group.election_timeout for group in groups)
        message = f"{paths.KEEPALIVED_UNIT} did not become master, so {old_unit} keeps running. See their journals."
        wait_until(lambda: _has_same_masters(groups), timeout, message)


def _stop_system_keepalived(groups: Sequence[GroupConfig]) -> None:
    old_unit = files.SYSTEM_KEEPALIVED_UNIT
    # On SIGTERM, which the VRRP process also gets when its parent dies, keepalived tells a standby to take over.
    for signal_name in ("SIGSTOP", "SIGKILL"):
        # This fails if the unit has no process.
        run_program("systemctl", "kill", f"--signal={signal_name}", old_unit, check=False)
    run_systemctl("stop", [old_unit])
    _load_keepalived_config(templates.render_keepalived_config(groups))
    run_systemctl("disable", [old_unit], "--no-reload")
    run_program("systemctl", "reset-failed", old_unit, check=False)


def _load_keepalived_config(text: str) -> None:
    files.write_managed_file(templates.KEEPALIVED_CONFIG, text)
    run_systemctl("reload-or-restart", [paths.KEEPALIVED_UNIT], _IN_PARALLEL)
    _wait_for_keepalived()


def _has_same_masters(groups: Sequence[GroupConfig]) -> bool:
    interfaces = read_interfaces()
    return all(group.marker in interfaces[group.interface] for group in groups if group.marker in interfaces["lo"])
