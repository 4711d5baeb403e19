"""The agent's main loop. It alone changes the election's state; the other threads only post events."""

from __future__ import annotations

import logging
import os
import select
import signal
import socket
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from . import events, keepalived, paths, priorities
from .check_runner import create_check_runners
from .config import GroupConfig, load_configs
from .control import ControlServer, Message
from .drivers.registry import create_drivers, get_traits
from .election import Decision, compute_decision
from .election_state import ElectionConfig, ElectionState
from .process import run_command
from .publisher import Publisher
from .status import HEARTBEAT_INTERVAL
from .storage import has_flag, read_json
from .summary import restore_state
from .wakeup import Wakeup, drain_socket

# Adverts and keepalived's process are polled: rarely while nothing changes, and often for a while after a change.
IDLE_POLL_INTERVAL = 0.25
BUSY_POLL_INTERVAL = 0.02
BUSY_DURATION = 2.0
FLAG_POLL_INTERVAL = 5.0
KEEPALIVED_REPAIR_INTERVAL = 5.0
NOTIFIER_FLUSH_TIMEOUT = 1.0
WATCHDOG_TIMEOUT = 3
RELOAD_WATCHDOG_TIMEOUT = 10

log = logging.getLogger(__name__)


@dataclass
class _Group:
    config: ElectionConfig
    decision: Decision
    vrrp: events.VrrpChanged | None = None
    advert_key: tuple[int, str] | None = None
    advert: keepalived.Advert | None = None
    is_modified: bool = True
    promotion_lock: threading.Lock = field(default_factory=threading.Lock)


class Daemon:
    def __init__(self, configs: Sequence[GroupConfig]) -> None:
        document = read_json(paths.STATUS_FILE)
        # A reload keeps the pid. After a restart, the lease has ended and the old state is void.
        adopted_document = document if document and document["pid"] == os.getpid() else None
        self._queue: deque[tuple[str, events.Event]] = deque()
        self._wakeup = Wakeup()
        self._signals: set[int] = set()
        self._monitor = keepalived.VrrpMonitor(configs)
        self._control = ControlServer()
        self._publisher = Publisher(configs, adopted_document)
        self._groups: dict[str, _Group] = {}
        for config in configs:
            election_config = ElectionConfig.from_group(config, get_traits(config))
            state = restore_state(config, adopted_document) if adopted_document else ElectionState()
            self._groups[config.name] = _Group(election_config, Decision(state, None, events.Intent(), [], 0.0))
        serving_names = {name for name, group in self._groups.items() if group.decision.state.serving}
        self._drivers = create_drivers(configs, self.post, serving_names)
        self._check_runners = {name: each for each in create_check_runners(configs, self.post) for name in each.names}
        self._busy_until = self._published_at = self._flags_read_at = self._repaired_at = 0.0

    def post(self, name: str, event: events.Event) -> None:
        """Queue an event from any thread."""
        self._queue.append((name, event))
        self._wakeup.notify()

    def run(self) -> None:
        signal.set_wakeup_fd(self._wakeup.writer.fileno(), warn_on_full_buffer=False)
        for number in (signal.SIGHUP, signal.SIGTERM):
            signal.signal(number, lambda number, _frame: self._signals.add(number))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGHUP})
        # Drivers start with the adopted intents, so that a reload withdraws nothing.
        self._run_iteration(0.0)
        for driver in dict.fromkeys(self._drivers.values()):
            driver.start()
        for runner in dict.fromkeys(self._check_runners.values()):
            runner.start()
        # A process that release 1.1.0 started would keep that release's timeout.
        _notify_systemd(f"READY=1\nWATCHDOG_USEC={WATCHDOG_TIMEOUT * 1_000_000}")
        while not self._signals:
            self._run_iteration(self._get_poll_timeout())
        if signal.SIGTERM in self._signals:
            self._stop()
        else:
            self._reload()

    def _reload(self) -> None:
        """Run new code with the new configuration under the same pid."""
        # The mask survives exec, so a second SIGHUP waits for the new handler.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
        _notify_systemd(f"WATCHDOG_USEC={RELOAD_WATCHDOG_TIMEOUT * 1_000_000}")
        self._publisher.publish()
        self._publisher.close(NOTIFIER_FLUSH_TIMEOUT)
        os.execv(paths.EXECUTABLE, [str(paths.EXECUTABLE), "run"])

    def _stop(self) -> None:
        """Leave the election, and carry the traffic until a successor has it."""
        for name in self._groups:
            self.post(name, events.StopRequested())
        groups = self._groups.values()
        deadline = time.monotonic() + max((group.config.timeout for group in groups), default=0) + 1
        self._run_iteration(0.0)
        while time.monotonic() < deadline and any(group.decision.state.serving for group in groups):
            self._run_iteration(self._get_poll_timeout())
        self._publisher.publish(is_running=False)
        self._publisher.close(NOTIFIER_FLUSH_TIMEOUT)

    def _get_poll_timeout(self) -> float:
        now = time.monotonic()
        interval = BUSY_POLL_INTERVAL if now < self._busy_until else IDLE_POLL_INTERVAL
        return max(min([interval, *(group.decision.next_deadline - now for group in self._groups.values())]), 0.0)

    def _run_iteration(self, timeout: float) -> None:
        sources = [self._wakeup.reader, self._monitor.address_events, self._control.socket]
        readable = select.select(sources, [], [], timeout)[0]
        if self._wakeup.reader in readable:
            drain_socket(self._wakeup.reader)
        now = time.monotonic()
        self._poll_vrrp(self._monitor.address_events in readable, now)
        has_messages = self._control.socket in readable
        messages = list(self._control.receive_messages()) if has_messages else []
        if has_messages or now > self._flags_read_at + FLAG_POLL_INTERVAL:
            self._read_flags(now)
        for message in messages:
            self._handle_message(message, now)
        while self._queue:
            self._apply(*self._queue.popleft(), time.monotonic())
        for name, group in self._groups.items():
            if now >= group.decision.next_deadline:
                self._apply(name, events.TimerExpired(), time.monotonic())
        self._publish(now)
        self._control.send_acknowledgements()

    def _poll_vrrp(self, have_addresses_changed: bool, now: float) -> None:
        self._monitor.refresh(have_addresses_changed)
        for name, group in self._groups.items():
            group.advert = advert = self._monitor.get_advert(group.config.group)
            if (advert_key := advert[:2] if advert else None) != group.advert_key:
                group.advert_key, group.is_modified = advert_key, True
            if (vrrp := self._monitor.build_event(group.config.group, advert)) != group.vrrp:
                group.vrrp = vrrp
                self._apply(name, vrrp, now)
            if name in self._monitor.resignation_requests:
                self._apply(name, events.ResignationRequested(), now)
            if vrrp.error == keepalived.FAULT_ERROR and now > self._repaired_at + KEEPALIVED_REPAIR_INTERVAL:
                # An instance whose address was missing at its start stays in the FAULT state until a reload.
                self._repaired_at = now
                command = ["systemctl", "reload", "--no-block", paths.KEEPALIVED_UNIT]
                threading.Thread(target=run_command, args=(command, KEEPALIVED_REPAIR_INTERVAL), daemon=True).start()

    def _read_flags(self, now: float) -> None:
        self._flags_read_at = now
        for name, group in self._groups.items():
            config = group.config.group
            self._apply(name, events.FlagsChanged(has_flag(config, "joined"), has_flag(config, "maintenance")), now)

    def _handle_message(self, message: Message, now: float) -> None:
        self._busy_until = now + BUSY_DURATION
        names = [name for name in message.group_names if name in self._groups]
        for driver in dict.fromkeys(self._drivers[name] for name in names):
            driver.retry_now()
        if message.operation != "refresh":
            request = None if message.operation == "cancel" else message.operation
            for name in names:
                self._apply(name, events.RequestReceived(request, message.timeout), now)
                decision = self._groups[name].decision
                if decision.priority == priorities.TAKING and not decision.state.vrrp_master:
                    keepalived.request_resignation(self._groups[name].config.group)

    def _apply(self, name: str, event: events.Event, now: float) -> None:
        group = self._groups[name]
        previous, group.decision = group.decision, compute_decision(group.config, group.decision.state, event, now)
        decision = group.decision
        if decision.priority != previous.priority:
            self._write_priority(group, now)
        if decision.intent != previous.intent:
            self._drivers[name].set_intent(name, decision.intent)
        if "run_check" in decision.actions:
            self._check_runners[name].request_check()
        if "run_promote_command" in decision.actions:
            threading.Thread(target=self._promote, args=(group, decision.state.term), daemon=True).start()
        if vars(decision.state) != vars(previous.state):
            self._busy_until = now + BUSY_DURATION
            group.is_modified = True

    def _write_priority(self, group: _Group, now: float) -> None:
        config, priority = group.config.group, group.decision.priority
        group.is_modified = True
        self._monitor.record_priority(config.name, priority, now)
        self._restore_priority_file(group)

    def _restore_priority_file(self, group: _Group) -> None:
        try:
            keepalived.set_priority(group.config.group, group.decision.priority)
        except OSError as error:
            log.error("Cannot write %s (%s).", paths.get_priority_file(group.config.group.name), error.strerror)

    def _promote(self, group: _Group, term: int) -> None:
        config = group.config.group
        # The command of an earlier term can still be running.
        with group.promotion_lock:
            state = group.decision.state
            if (state.phase, state.term) == ("promoting", term):
                variables = {"FAILOVER_ADDRESSES": " ".join(config.address_list)}
                error = run_command(config.promote_command, config.promote_timeout, variables)
                self.post(config.name, events.PromoteFinished(term, error))

    def _publish(self, now: float) -> None:
        modified_groups = [group for group in self._groups.values() if group.is_modified]
        for group in modified_groups:
            group.is_modified = False
            self._publisher.update_group(group.config.group, group.decision, group.advert)
        is_heartbeat_due = now >= self._published_at + HEARTBEAT_INTERVAL
        if modified_groups or is_heartbeat_due:
            self._publisher.publish()
        if is_heartbeat_due:
            self._published_at = now
            for name, group in self._groups.items():
                self._restore_priority_file(group)
                self._check_runners[name].report_if_stale(now)
            # A hung driver could not withdraw, so it ends the lease as a hung main loop does.
            if all(driver.is_responsive(now) for driver in self._drivers.values()):
                _notify_systemd("WATCHDOG=1")


def _notify_systemd(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection, suppress(OSError):
            connection.sendto(message.encode(), socket.MSG_DONTWAIT, address.replace("@", "\0", 1))


def _exit_after_thread_crash(crash: threading.ExceptHookArgs) -> None:
    # Without one of its threads, the agent could hold an address unmonitored. Systemd starts a complete one.
    log.critical("A thread crashed.", exc_info=crash.exc_value)
    os._exit(1)


def run_daemon() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    threading.excepthook = _exit_after_thread_crash
    Daemon(load_configs()).run()
