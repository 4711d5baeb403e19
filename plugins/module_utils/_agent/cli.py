"""`cloudnet-failover`, the command on each member. Each command imports only what it needs, to start quickly."""

from __future__ import annotations

import argparse
import ipaddress
import json
import math
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace

from .config import GroupConfig, load_configs
from .errors import AgentError
from .status import AGENT_VERSION, AgentStatus, GroupStatus, read_history, read_status
from .storage import has_flag

DEFAULT_TIMEOUT = 120.0
# Maps each command that changes the election to its function in `commands` and its help text.
ELECTION_COMMANDS = {
    "take": ("take_addresses", "become master and wait for the traffic"),
    "step-aside": ("demote_member", "hand over to another healthy member"),
    "leave": ("start_maintenance", "hand over and start maintenance"),
    "join": ("stop_maintenance", "end maintenance, if this member is healthy"),
    "wait": ("wait_for_convergence", "wait until no election or takeover is in progress"),
    "trial": ("run_trial", "for the roles: hold an election that moves nothing"),
    "enroll": ("join_first_election", "for the roles: complete set-up"),
    "reset": ("reset_member", "for the roles: leave the election before teardown"),
}


def main(arguments: Sequence[str] | None = None) -> None:
    options = build_parser().parse_args(arguments)
    try:
        options.handler(options)
    except PermissionError:
        sys.exit("Run this command as root.")
    except (AgentError, OSError) as error:
        sys.exit(str(error))


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cloudnet-failover")
    parser.add_argument("--version", action="version", version=f"%(prog)s {AGENT_VERSION}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")

    def add_command(name: str, help_text: str) -> argparse.ArgumentParser:
        command = subparsers.add_parser(name, help=help_text, description=help_text)
        command.add_argument("addresses", nargs="*", type=_parse_address, metavar="ADDRESS", help="default: all")
        command.add_argument("--json", action="store_true", help="print JSON")
        return command

    status = add_command("status", "show this member's state for each address")
    status.add_argument("--check", action="store_true", help="exit with 1 unless this member could serve")
    status.set_defaults(handler=_show_status)
    add_command("history", "show the last transitions").set_defaults(handler=_show_history)
    for name, (_function, help_text) in ELECTION_COMMANDS.items():
        command = add_command(name, help_text)
        command.add_argument("--timeout", type=_parse_timeout, default=DEFAULT_TIMEOUT, help="seconds to wait")
        command.set_defaults(handler=_run_election_command, wait=False, force=False)
        if name == "leave":
            command.add_argument("--force", action="store_true", help="even if no other member can take over")
        if name == "enroll":
            command.add_argument("--wait", action="store_true", help="then wait for convergence")
    subparsers.add_parser("inspect", help="for the roles: print this member's facts").set_defaults(handler=_inspect)
    probe = subparsers.add_parser("probe-vrrp", help="test the firewalls; run it on all members at once")
    probe.add_argument("peers", nargs="*", type=_parse_address, metavar="PEER_ADDRESS", help="default: all")
    probe.set_defaults(handler=_probe_vrrp)
    subparsers.add_parser("run", help="for systemd: run the agent").set_defaults(handler=_run_daemon)
    subparsers.add_parser("withdraw", help="for systemd: withdraw all routes").set_defaults(handler=_withdraw)
    return parser


def _parse_address(text: str) -> str:
    try:
        return str(ipaddress.ip_address(text.strip()))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not an IP address") from None


def _parse_timeout(text: str) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")


def _check_addresses(addresses: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [address for address in addresses if address not in known]:
        raise AgentError(
            f"{unknown[0]} is not a failover address of this host, which has: {', '.join(known) or 'none'}."
        )


def _select_configs(addresses: Sequence[str]) -> list[GroupConfig]:
    configs = load_configs()
    _check_addresses(addresses, [address for config in configs for address in config.address_list])
    return [config for config in configs if not addresses or set(addresses) & set(config.address_list)]


def _read_complete_status() -> AgentStatus:
    """For root, also list the groups of an agent that has not run since boot."""
    status = read_status()
    if status.groups or not status.agent_error or os.geteuid():
        return status
    groups = []
    for config in load_configs():
        group = GroupStatus(
            config.name, config.address_list, "fault", status.agent_error, members=tuple(config.members)
        )
        group = replace(
            group, provider=config.provider, sync_group=config.sync_group, joined=has_flag(config, "joined")
        )
        groups.append(
            replace(group, state="maintenance", maintenance=True) if has_flag(config, "maintenance") else group
        )
    return replace(status, groups=tuple(groups))


def _print_json_status(status: AgentStatus, error: str | None) -> None:
    print(json.dumps({**status.to_dict(), "error": error}))


def format_status_line(address: str, group: GroupStatus) -> str:
    role = {"master": "master", "standby": "standby"}.get(group.state, "out")
    error = group.health_check_error or group.driver_error or group.vrrp_error
    notes = [
        "serving" if group.serving else None,
        "maintenance" if group.maintenance else None,
        None if group.joined else "not joined",
        error,
    ]
    return f"{address}: {', '.join([role, *filter(None, notes)])}"


def _show_status(options: argparse.Namespace) -> None:
    status = _read_complete_status()
    known = [address for group in status.groups for address in group.addresses]
    if not status.agent_error:
        _check_addresses(options.addresses, known)
    rows = [(address, group) for address in options.addresses or known if (group := status.get_group(address))]
    error = status.agent_error and f"{status.agent_error.capitalize()}."
    if options.check and not error:
        errors = (
            f"This host could not serve {address}: {each.reason}." for address, each in rows if not each.can_serve
        )
        error = next(errors, None) if rows else "This host has no failover address."
    if options.json:
        groups = tuple(dict.fromkeys(group for _address, group in rows))
        _print_json_status(replace(status, groups=groups), error)
    elif not status.agent_error:
        for address, group in rows:
            print(format_status_line(address, group))
    if error:
        raise AgentError(error)


def _show_history(options: argparse.Namespace) -> None:
    selected = set(options.addresses)
    transitions = [entry for entry in read_history() if not selected or selected & set(entry.addresses)]
    if options.json:
        print(json.dumps([asdict(entry) for entry in transitions]))
        return
    for entry in transitions:
        timestamp = time.strftime("%Y-%m-%d %H:%M:%S %z", time.localtime(entry.time))
        print(f"{timestamp} {', '.join(entry.addresses)}: {entry.previous_state} -> {entry.state} ({entry.reason})")


def _run_election_command(options: argparse.Namespace) -> None:
    from . import commands

    error = None
    try:
        configs = _select_configs(options.addresses)
        function = getattr(commands, ELECTION_COMMANDS[options.command][0])
        function(configs, options.timeout, **({"force": True} if options.force else {}))
        if options.wait:
            commands.wait_for_convergence(configs, options.timeout)
    except AgentError as exception:
        error = str(exception)
    if options.json:
        _print_json_status(_read_complete_status(), error)
    if error:
        raise AgentError(error)


def _inspect(options: argparse.Namespace) -> None:
    from .install.inspection import inspect_member

    print(json.dumps(inspect_member().facts.to_dict()))


def _probe_vrrp(options: argparse.Namespace) -> None:
    from .install.vrrp_probe import probe_peers

    probe_peers(load_configs(), options.peers)


def _run_daemon(options: argparse.Namespace) -> None:
    from .daemon import run_daemon

    run_daemon()


def _withdraw(options: argparse.Namespace) -> None:
    from .drivers.bgpd import withdraw_all_announcements

    withdraw_all_announcements()
