"""Writes the status and the history, and informs the notifiers. A full disk stops none of the others."""

from __future__ import annotations

import json
import logging
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from . import paths
from .config import GroupConfig
from .election import Decision
from .keepalived import Advert
from .notifiers.dispatcher import Dispatcher
from .status import AGENT_VERSION, STATUS_FORMAT, AgentStatus, GroupStatus, Transition, parse_status, read_history
from .storage import write_atomically
from .summary import describe_state, describe_transition, is_converged

HISTORY_FORMAT = 1
HISTORY_LENGTH = 500
# Spare bytes in the status file, so that a longer status can be written in place while /run is full.
_STATUS_PADDING = 4096

log = logging.getLogger(__name__)


class Publisher:
    def __init__(self, configs: Sequence[GroupConfig], adopted_document: dict[str, Any] | None) -> None:
        self._dispatcher = Dispatcher(configs)
        self._started_at = time.monotonic()
        self._history = deque(read_history(), HISTORY_LENGTH)
        self._history_snapshots: queue.Queue[list[Transition]] = queue.Queue()
        self._elections: dict[str, dict[str, Any]] = {}
        self._has_write_error = False
        adopted = {group.name: group for group in parse_status(adopted_document).groups} if adopted_document else {}
        self._groups = {config.name: adopted.get(config.name) or self._restore_status(config) for config in configs}
        # A slow disk must not delay an election.
        threading.Thread(target=self._write_history, daemon=True).start()

    def _restore_status(self, config: GroupConfig) -> GroupStatus:
        """After a restart, the next transition starts from the last stored one."""
        status = GroupStatus(config.name, config.address_list, "fault", "not joined", time.time())
        last = next((entry for entry in reversed(self._history) if entry.group == config.name), None)
        return replace(status, state=last.state, state_changed_at=last.time) if last else status

    def update_group(self, config: GroupConfig, decision: Decision, advert: Advert | None) -> None:
        state, previous = decision.state, self._groups[config.name]
        name, reason = describe_state(state)
        has_transition = name != previous.state
        member_names = {address: member for member, address in config.members.items()}
        self._elections[config.name] = vars(state)
        self._groups[config.name] = status = GroupStatus(
            name=config.name,
            addresses=config.address_list,
            state=name,
            reason=reason,
            state_changed_at=time.time() if has_transition else previous.state_changed_at,
            sync_group=config.sync_group,
            provider=config.provider,
            members=tuple(config.members),
            joined=state.joined,
            maintenance=state.maintenance,
            vrrp_master=state.vrrp_master,
            # A master that cannot read the cloud may have lost the address.
            serving=state.serving and not state.driver_error,
            converged=is_converged(state),
            health_check_error=state.check_error,
            driver_error=state.takeover_error or state.driver_error,
            vrrp_error=state.vrrp_error,
            advertising_peer=member_names[advert.source] if advert else None,
            advertised_priority=advert.priority if advert else None,
            priority=decision.priority,
            request=state.request,
            transition_count=previous.transition_count + has_transition,
            driver_error_count=state.driver_error_count,
            last_takeover_duration=state.last_takeover_duration,
            bgp_session_count=state.session_count,
        )
        if (name, reason, status.serving) != (previous.state, previous.reason, previous.serving):
            serving = ", serving" if status.serving else ""
            log.info("%s: %s%s (%s)", ", ".join(status.addresses), name, serving, reason)
        if has_transition:
            cause = describe_transition(previous.state, state)
            self._record(config, Transition(time.time(), config.name, status.addresses, previous.state, name, cause))

    def publish(self, is_running: bool = True) -> None:
        pid = os.getpid() if is_running else None
        status = AgentStatus(AGENT_VERSION, tuple(self._groups.values()), pid, self._started_at, time.monotonic())
        groups = [vars(group) for group in status.groups]
        self._write_status({"format": STATUS_FORMAT, **vars(status), "groups": groups, "elections": self._elections})
        self._dispatcher.publish(status)

    def close(self, timeout: float) -> None:
        self._dispatcher.close(timeout)
        self._history_snapshots.join()

    def _record(self, config: GroupConfig, transition: Transition) -> None:
        self._history.append(transition)
        self._history_snapshots.put(list(self._history))
        self._dispatcher.notify(config, transition)

    def _write_status(self, document: Mapping[str, Any]) -> None:
        text = json.dumps(document)
        try:
            write_atomically(paths.STATUS_FILE, text + " " * _STATUS_PADDING)
            self._has_write_error = False
        except OSError as error:
            if not self._has_write_error:
                log.error("Cannot replace %s (%s); overwriting it in place.", paths.STATUS_FILE, error.strerror)
            self._has_write_error = True
            with suppress(OSError), paths.STATUS_FILE.open("r+b", buffering=0) as file:
                file.write(text.encode().ljust(os.fstat(file.fileno()).st_size))

    def _write_history(self) -> None:
        while True:
            transitions = self._history_snapshots.get()
            try:
                if self._history_snapshots.empty():
                    document = {"format": HISTORY_FORMAT, "transitions": [vars(entry) for entry in transitions]}
                    write_atomically(paths.HISTORY_FILE, json.dumps(document))
            except OSError as error:
                log.error("Cannot write %s (%s).", paths.HISTORY_FILE, error.strerror)
            self._history_snapshots.task_done()
