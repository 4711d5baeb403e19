"""The commands that change this member's part in the election. Each raises AgentError unless it succeeds."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from . import paths, priorities
from .config import GroupConfig
from .control import Message, Operation, send_message
from .election_state import DRIVER_STARTING, UNCHECKED
from .errors import AgentError
from .status import GroupStatus, read_status
from .storage import has_flag, set_flag

POLL_INTERVAL = 0.02
TRIAL_DURATION = 300.0
# Seconds, beyond an election, that a member waits for the owner to start the same command.
OWNER_TIMEOUT = 2.0
# Seconds in which the GCE driver retries a failed probe.
DRIVER_RETRY_TIMEOUT = 5.0
# Seconds, beyond an election, in which a successor normally confirms its takeover; and with every timeout expiring.
CONFIRMATION_TIMEOUT = 3.0
MAX_CONFIRMATION_DURATION = 15.0


def run_trial(configs: Sequence[GroupConfig], timeout: float) -> None:
    """Take part in the election without acting on it, to show that the members hear each other."""
    configs = [config for config in configs if not has_flag(config, "joined")]
    _send_operation("trial", configs, TRIAL_DURATION)
    started_at = time.monotonic()

    def is_decided(config: GroupConfig, status: GroupStatus) -> bool:
        elapsed = time.monotonic() - started_at
        if status.health_check_error == UNCHECKED or status.driver_error == DRIVER_STARTING:
            return False
        if config.gce and status.driver_error:
            return elapsed > DRIVER_RETRY_TIMEOUT
        if status.vrrp_master:
            return config.is_owner or elapsed > config.election_timeout + OWNER_TIMEOUT
        return (status.advertised_priority or 0) > (status.priority or 0)

    _require_condition(configs, is_decided, timeout, "has no result of the trial election")
    for config, status in _read_statuses(configs):
        if config.gce and status.driver_error:
            raise AgentError(f"This host could not take over {_format_addresses(config)}: {status.driver_error}")


def join_first_election(configs: Sequence[GroupConfig], timeout: float) -> None:
    """Complete set-up: take part in the election from now on, also after a reboot. Maintenance continues."""
    joined_configs = [config for config in configs if has_flag(config, "joined")]
    is_in_maintenance = bool(joined_configs) and all(has_flag(config, "maintenance") for config in joined_configs)
    configs = [config for config in configs if config not in joined_configs]
    for config in configs:
        if is_in_maintenance:
            set_flag(config, "maintenance", True)
        if config.is_owner:
            set_flag(config, "joined", True)
    _send_operation("refresh", configs)
    # The owner becomes master first, so set-up moves no traffic.
    if followers := [config for config in configs if not config.is_owner]:
        owner_timeout = max(config.election_timeout for config in followers) + OWNER_TIMEOUT
        _wait_until(followers, _has_active_peer, min(owner_timeout, timeout))
        for config in followers:
            set_flag(config, "joined", True)
        _send_operation("refresh", followers)

    def has_master(config: GroupConfig, status: GroupStatus) -> bool:
        has_remote_master = (status.advertised_priority or 0) > max(priorities.TRIAL_OWNER, status.priority or 0)
        is_out = status.priority is None and status.health_check_error != UNCHECKED
        return status.state == "master" or has_remote_master or is_out

    _require_condition(configs, has_master, timeout, "has no master")


def _has_active_peer(config: GroupConfig, status: GroupStatus) -> bool:
    return priorities.classify_priority(status.advertised_priority or 0) not in ("resigned", "trial", "candidate")


def wait_for_convergence(configs: Sequence[GroupConfig], timeout: float) -> None:
    """Wait until the driver works, the election is over, and every address that this member has won is served."""
    _send_operation("refresh", configs)

    def is_final(config: GroupConfig, status: GroupStatus) -> bool:
        # With fail_open off, an unhealthy member is out of the election, and there may be no master to wait for.
        is_out = status.priority is None and status.health_check_error not in (None, UNCHECKED)
        return status.converged or (is_out and not status.serving)

    _require_condition(configs, is_final, timeout, "has not converged")


def take_addresses(configs: Sequence[GroupConfig], timeout: float) -> None:
    """Become master and wait for the traffic. The old master need not be reachable."""
    for config, status in _read_statuses(configs):
        if not status.joined or status.maintenance or status.health_check_error or status.vrrp_error:
            raise AgentError(f"This host cannot take {_format_addresses(config)}: {status.reason}.")
    _send_operation("take", configs, timeout)

    def is_taken(config: GroupConfig, status: GroupStatus) -> bool:
        if status.state == "master" and status.vrrp_master and status.serving:
            return True
        if status.request != "take":
            raise AgentError(f"This host cannot take {_format_addresses(config)}: {status.reason.rstrip('.')}.")
        return False

    try:
        _require_condition(configs, is_taken, timeout, "did not arrive here")
    except AgentError:
        _cancel_request(configs)
        raise


def demote_member(configs: Sequence[GroupConfig], timeout: float) -> None:
    """Hand over to another healthy member. If there is none, stay master."""
    masters = [config for config, status in _read_statuses(configs) if status.state == "master"]
    try:
        _wait_for_successor(masters, timeout)
    finally:
        _cancel_request(masters)


def start_maintenance(configs: Sequence[GroupConfig], timeout: float, force: bool = False) -> None:
    """Hand over, and stay in maintenance until `join`, also across reboots and runs of the role."""
    if force and read_status().agent_error:
        for config in configs:
            set_flag(config, "maintenance", True)
        return
    try:
        if not force:
            statuses = _read_statuses(configs)
            _wait_for_successor(
                [config for config, status in statuses if status.joined and not status.maintenance], timeout
            )
        for config in configs:
            set_flag(config, "maintenance", True)
    except AgentError as error:
        raise AgentError(f"{error} To leave anyway, use --force.") from None
    finally:
        _cancel_request(configs)
    _require_condition(configs, _is_released, timeout, "is still served here")


def _wait_for_successor(configs: Sequence[GroupConfig], timeout: float) -> None:
    """Lower this member's priority, and wait until another member is master and healthy."""
    _send_operation("step-aside", configs, timeout + DRIVER_RETRY_TIMEOUT)
    roles: dict[str, tuple[str | None, float]] = {}

    def has_successor(config: GroupConfig, status: GroupStatus) -> bool:
        priority, now = status.advertised_priority, time.monotonic()
        role = priorities.classify_priority(priority) if priority and not status.vrrp_master else None
        if config.name not in roles or roles[config.name][0] != role:
            roles[config.name] = role, now
        duration = now - roles[config.name][1]
        is_stable = duration > config.election_timeout + CONFIRMATION_TIMEOUT
        # A master that is not sticky advertises the same priority as a successor that has not confirmed yet.
        is_master = role == "candidate" and is_stable and (not config.sticky or duration > MAX_CONFIRMATION_DURATION)
        if status.state != "master" and (role == "serving" or is_master):
            return True
        # A member that is neither master nor able to take over takes nothing from the group by leaving.
        if status.state == "fault" and not status.vrrp_master and role == "degraded":
            return True
        if is_stable and role not in ("acquiring", "taking", "candidate"):
            raise AgentError(f"No other healthy member can take over {_format_addresses(config)}.")
        return False

    _require_condition(configs, has_successor, timeout, "was not taken by another member")


def _is_released(config: GroupConfig, status: GroupStatus) -> bool:
    return status.state != "master" and not (status.vrrp_master or status.serving)


def stop_maintenance(configs: Sequence[GroupConfig], timeout: float) -> None:
    """End maintenance. Fail, and stay in maintenance, unless this member becomes a healthy standby or master."""
    deadline = time.monotonic() + timeout
    # After a reboot, SSH can be up before the agent.
    while read_status().agent_error and time.monotonic() < deadline:
        time.sleep(POLL_INTERVAL)
    _send_operation("refresh", configs)

    def is_ready(config: GroupConfig, status: GroupStatus) -> bool:
        return not (status.health_check_error or status.vrrp_error or (status.joined and status.driver_error))

    _require_condition(configs, is_ready, max(deadline - time.monotonic(), 0), "cannot be served here")
    in_maintenance = [config for config in configs if has_flag(config, "maintenance")]
    for config in configs:
        set_flag(config, "joined", True)
        set_flag(config, "maintenance", False)
    try:
        _send_operation("refresh", configs)
        remaining = max(deadline - time.monotonic(), *(config.election_timeout for config in configs), 0)
        _require_condition(
            configs, lambda _config, status: status.can_serve and status.converged, remaining, "cannot be served here"
        )
    except AgentError:
        for config in in_maintenance:
            set_flag(config, "maintenance", True)
        _send_operation("refresh", configs)
        raise


def reset_member(configs: Sequence[GroupConfig], timeout: float) -> None:
    """Leave the election and delete the stored state, before the addresses are removed."""
    for config in configs:
        set_flag(config, "joined", False)
        set_flag(config, "maintenance", False)
    status = read_status()
    if not status.agent_error and (running := [each for each in configs if status.get_group(each.address_list[0])]):
        _cancel_request(running)
        _require_condition(running, _is_released, timeout, "is still served here")
    for config in configs:
        set_flag(config, "bgp-was-up", False)


def _format_addresses(config: GroupConfig) -> str:
    return ", ".join(config.address_list)


def _send_operation(operation: Operation, configs: Sequence[GroupConfig], timeout: float = 0.0) -> None:
    if configs:
        send_message(Message(operation, [config.name for config in configs], timeout))


def _cancel_request(configs: Sequence[GroupConfig]) -> None:
    # An agent that does not respond loses its requests when it restarts.
    with suppress(AgentError):
        _send_operation("cancel", configs)


def _read_statuses(configs: Sequence[GroupConfig]) -> list[tuple[GroupConfig, GroupStatus]]:
    status = read_status()
    if status.agent_error:
        raise AgentError(f"{status.agent_error.capitalize()}. See: journalctl -u {paths.AGENT_UNIT}")
    groups = {group.name: group for group in status.groups}
    if missing := [config for config in configs if config.name not in groups]:
        raise AgentError(f"The agent has not loaded {_format_addresses(missing[0])}. Run the role again.")
    return [(config, groups[config.name]) for config in configs]


def _wait_until(
    configs: Sequence[GroupConfig], condition: Callable[[GroupConfig, GroupStatus], bool], timeout: float
) -> list[tuple[GroupConfig, GroupStatus]]:
    """Return the groups that do not meet `condition` when `timeout` expires."""
    deadline = time.monotonic() + timeout
    while (unmet := [pair for pair in _read_statuses(configs) if not condition(*pair)]) and time.monotonic() < deadline:
        time.sleep(POLL_INTERVAL)
    return unmet


def _require_condition(
    configs: Sequence[GroupConfig], condition: Callable[[GroupConfig, GroupStatus], bool], timeout: float, failure: str
) -> None:
    for config, status in _wait_until(configs, condition, timeout):
        reason = status.health_check_error or status.driver_error or status.vrrp_error or status.reason
        raise AgentError(f"{_format_addresses(config)} {failure} after {timeout:.3g} s: {reason.rstrip('.')}.")
