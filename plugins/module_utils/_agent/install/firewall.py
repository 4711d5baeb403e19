"""Allows VRRP from the other members in ufw and firewalld. It never enables a firewall or edits a user's rule."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..config import GroupConfig
from ..member import FirewallFacts
from .commands import is_installed, run_program
from .files import read_text, replace_file

FIREWALLD_UNIT = "firewalld.service"
_UFW_DIRECTORY = Path("/etc/ufw")
_ZONE_DIRECTORY = Path("/etc/firewalld/zones")

_COMMENT = "cloudnet-failover"
# A rich rule has no comment, so this priority identifies the installer's rules. It also precedes a zone's deny rules.
_RICH_RULE_PRIORITY = -112
_ZONE_RULE = re.compile(rf'<rule [^>]*priority="{_RICH_RULE_PRIORITY}"[^>]*>\s*<source address="([^"]+)"/>\s*<protocol')
_UFW_RULE = re.compile(r"(?m)^### tuple ### allow vrrp any (?:0\.0\.0\.0|::)/0 any (\S+) in(?: comment=(\w+))?$")
_UFW_BEFORE_RULE = re.compile(rf"(?m)^-I \S+ -s (\S+) -p 112 -m comment --comment {_COMMENT} -j ACCEPT$")
_FIRST_UFW_WITH_VRRP = [0, 36, 2]


@dataclass(frozen=True)
class FirewallChange:
    firewall: FirewallFacts
    added_peers: list[str]
    removed_peers: list[str]

    def describe(self) -> list[str]:
        actions = {"allow VRRP from": self.added_peers, "remove the VRRP rule for": self.removed_peers}
        return [f"{action} {', '.join(peers)} in {self.firewall.name}" for action, peers in actions.items() if peers]


def inspect_firewalls(is_firewalld_active: bool) -> tuple[FirewallFacts, ...]:
    """Read the firewalls' files, because each call of their commands takes about half a second."""
    firewalls = []
    if is_installed("ufw"):
        is_active = bool(re.search(r"(?mi)^ENABLED=\W?yes", read_text(_UFW_DIRECTORY / "ufw.conf")))
        rules = _UFW_RULE.findall(_read_ufw_files("user"))
        managed_peers = [peer for peer, comment in rules if comment == _COMMENT.encode().hex()]
        unmanaged_peers = [peer for peer, _comment in rules if peer not in managed_peers]
        managed_peers += _UFW_BEFORE_RULE.findall(_read_ufw_files("before"))
        firewalls.append(FirewallFacts("ufw", is_active, sorted(managed_peers), sorted(unmanaged_peers)))
    if is_installed("firewall-cmd"):
        peers = {peer for zone_peers in _read_zone_peers().values() for peer in zone_peers}
        firewalls.append(FirewallFacts("firewalld", is_firewalld_active, sorted(peers)))
    return tuple(firewalls)


def plan_firewall_changes(firewalls: Sequence[FirewallFacts], groups: Sequence[GroupConfig]) -> list[FirewallChange]:
    """A rule stays while its peer is a member, also if `manage_firewall` was turned off since it was added."""
    all_peers = {peer for group in groups for peer in group.peer_addresses}
    desired_peers = {peer for group in groups if group.manage_firewall for peer in group.peer_addresses}
    changes = []
    for firewall in firewalls:
        added = desired_peers - {*firewall.managed_peers, *firewall.unmanaged_peers} if firewall.is_active else set()
        removed = set(firewall.managed_peers) - all_peers
        if added or removed:
            changes.append(FirewallChange(firewall, sorted(added), sorted(removed)))
    return changes


def add_rules(change: FirewallChange, interface: str) -> None:
    if not change.added_peers:
        return
    if change.firewall.name == "firewalld":
        _add_firewalld_rules(change.added_peers, interface)
    elif _has_ufw_vrrp_keyword():
        for peer in change.added_peers:
            run_program("ufw", "prepend", *_get_ufw_rule(peer), "comment", _COMMENT)
    else:
        for peer in change.added_peers:
            _add_ufw_before_rule(peer)


def remove_rules(change: FirewallChange) -> None:
    if change.firewall.name == "firewalld":
        _remove_firewalld_rules(change.removed_peers, change.firewall.is_active)
        return
    for peer in change.removed_peers:
        if peer in _UFW_BEFORE_RULE.findall(_read_ufw_files("before")):
            _remove_ufw_before_rule(peer)
        else:
            run_program("ufw", "delete", *_get_ufw_rule(peer))


def format_rule_command(firewall: FirewallFacts, peer: str, interface: str) -> str:
    """Return the command with which an operator allows VRRP from `peer`."""
    if firewall.name == "firewalld":
        # The default priority keeps the installer from treating the rule as its own.
        zone = find_zone(run_program("firewall-cmd", "--get-active-zones"), peer, interface)
        zone_option = f"--zone={zone} " if zone else ""
        return f"firewall-cmd {zone_option}--add-rich-rule='{_format_rich_rule(peer, priority=0)}'"
    if _has_ufw_vrrp_keyword():
        return " ".join(["ufw", "prepend", *_get_ufw_rule(peer)])
    return f"ufw prepend allow from {peer}"


def _read_ufw_files(name: str) -> str:
    return read_text(_UFW_DIRECTORY / f"{name}.rules") + read_text(_UFW_DIRECTORY / f"{name}6.rules")


def _get_ufw_rule(peer: str) -> list[str]:
    return ["allow", "proto", "vrrp", "from", peer]


def _has_ufw_vrrp_keyword() -> bool:
    version = run_program("ufw", "version").partition("\n")[0]
    return [int(number) for number in re.findall(r"\d+", version)] >= _FIRST_UFW_WITH_VRRP


def _get_ufw_before_rule(peer: str) -> tuple[Path, str, str]:
    """Return the file, the program and the iptables rule for a ufw that cannot name VRRP, such as Ubuntu 22.04's."""
    suffix = "6" if ":" in peer else ""
    rule = f"ufw{suffix}-before-input -s {peer} -p 112 -m comment --comment {_COMMENT} -j ACCEPT"
    return _UFW_DIRECTORY / f"before{suffix}.rules", f"ip{suffix}tables", rule


def _add_ufw_before_rule(peer: str) -> None:
    path, program, rule = _get_ufw_before_rule(peer)
    run_program(program, "-I", *rule.split())
    replace_file(path, re.sub(r"(?ms)(^\*filter$.*?)^COMMIT$", rf"\1-I {rule}\nCOMMIT", read_text(path), count=1))


def _remove_ufw_before_rule(peer: str) -> None:
    path, program, rule = _get_ufw_before_rule(peer)
    # The rule is not loaded while ufw is disabled.
    run_program(program, "-D", *rule.split(), check=False)
    replace_file(path, read_text(path).replace(f"-I {rule}\n", ""))


def _read_zone_peers() -> dict[str, list[str]]:
    return {path.stem: _ZONE_RULE.findall(read_text(path)) for path in sorted(_ZONE_DIRECTORY.glob("*.xml"))}


def _format_rich_rule(peer: str, priority: int = _RICH_RULE_PRIORITY) -> str:
    family = "ipv6" if ":" in peer else "ipv4"
    return f'rule priority="{priority}" family="{family}" source address="{peer}" protocol value="112" accept'


def find_zone(active_zones: str, peer: str, interface: str) -> str | None:
    """Return the zone that handles `peer`, or None for the default zone, from `firewall-cmd --get-active-zones`."""
    interface_zone = None
    for zone, bindings in re.findall(r"(?m)^(\S+).*\n((?: .*\n?)*)", active_zones):
        values = {key: text.split() for key, text in re.findall(r"(\w+): (.*)", bindings)}
        # A source can also be a MAC address or an ipset.
        networks = [source for source in values.get("sources", []) if _is_network(source)]
        if any(ipaddress.ip_address(peer) in ipaddress.ip_network(network, strict=False) for network in networks):
            return str(zone)
        if interface in values.get("interfaces", []):
            interface_zone = zone
    return interface_zone


def _is_network(source: str) -> bool:
    try:
        ipaddress.ip_network(source, strict=False)
    except ValueError:
        return False
    return True


def _add_firewalld_rules(peers: Sequence[str], interface: str) -> None:
    active_zones = run_program("firewall-cmd", "--get-active-zones")
    zones = {peer: find_zone(active_zones, peer, interface) for peer in peers}
    for zone in set(zones.values()):
        options = [f"--zone={zone}"] if zone else []
        options += [f"--add-rich-rule={_format_rich_rule(peer)}" for peer in peers if zones[peer] == zone]
        # Inspection reads the permanent rules, so they change last. A reload would discard the user's runtime rules.
        run_program("firewall-cmd", *options)
        run_program("firewall-cmd", "--permanent", *options)


def _remove_firewalld_rules(peers: Sequence[str], is_active: bool) -> None:
    programs = [["firewall-cmd"], ["firewall-cmd", "--permanent"]] if is_active else [["firewall-offline-cmd"]]
    for zone, zone_peers in _read_zone_peers().items():
        if options := [f"--remove-rich-rule={_format_rich_rule(peer)}" for peer in peers if peer in zone_peers]:
            for program in programs:
                run_program(*program, f"--zone={zone}", *options)
