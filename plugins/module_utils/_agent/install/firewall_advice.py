"""Builds the error message for a blocked VRRP direction, with the rule that opens it."""

from __future__ import annotations

import json

from ..config import GroupConfig
from .commands import is_installed, run_program
from .firewall import FIREWALLD_UNIT, format_rule_command, inspect_firewalls
from .systemd import read_unit_states


def describe_inbound_block(config: GroupConfig, peer: str, *, is_on_host: bool) -> str:
    """`is_on_host` means that this host's firewall is known to drop the packets."""
    command = _find_inbound_command(peer, config.interface)
    host_advice = _format_host_advice(config, command or _format_iptables_command("input", peer))
    if is_on_host:
        advice = host_advice
    else:
        advice = _format_cloud_advice(config) + (
            f" If the host's firewall is the cause: {host_advice}" if command else ""
        )
    return f"{_format_direction(config, peer, config.own_address)} {advice}"


def describe_outbound_block(config: GroupConfig, peer: str, *, is_on_host: bool) -> str:
    if is_on_host:
        command = _find_netfilter_command("output", peer) or _format_iptables_command("output", peer)
        advice = _format_host_advice(config, command)
    else:
        rule = _format_nft_rule("input", config.own_address)
        advice = f"{_format_cloud_advice(config)} If {_get_name(config, peer)} filters input, it needs `{rule}`."
    return f"{_format_direction(config, config.own_address, peer)} {advice}"


def _get_name(config: GroupConfig, address: str) -> str:
    return next(name for name, member_address in config.members.items() if member_address == address)


def _format_direction(config: GroupConfig, source: str, destination: str) -> str:
    ends = [f"{_get_name(config, address)} ({address})" for address in (source, destination)]
    return f"VRRP from {ends[0]} to {ends[1]} is blocked."


def _format_host_advice(config: GroupConfig, command: str) -> str:
    return f"On {_get_name(config, config.own_address)}, run `{command}` and make the rule permanent."


def _find_inbound_command(peer: str, interface: str) -> str | None:
    is_firewalld_active = read_unit_states([FIREWALLD_UNIT])[FIREWALLD_UNIT].is_active
    for firewall in inspect_firewalls(is_firewalld_active):
        if firewall.is_active and peer not in firewall.managed_peers + firewall.unmanaged_peers:
            return format_rule_command(firewall, peer, interface)
    return _find_netfilter_command("input", peer)


def _find_netfilter_command(hook: str, peer: str) -> str | None:
    """The rule must be in the chain that drops, because an accept in another table does not override a drop."""
    listing = run_program("nft", "--json", "list", "chains", check=False) if is_installed("nft") else ""
    families = ("inet", "ip6" if ":" in peer else "ip")
    chains = [
        chain
        for entry in json.loads(listing or "{}").get("nftables", [])
        if (chain := entry.get("chain", {})).get("hook") == hook
        and chain["type"] == "filter"
        and chain["family"] in families
        and chain["table"] != "firewalld"
    ]
    if not chains:
        return None
    chain = min(chains, key=lambda chain: chain["policy"] != "drop")
    if chain["name"] == hook.upper():
        return _format_iptables_command(hook, peer)
    return f"nft insert rule {chain['family']} {chain['table']} {chain['name']} {_format_nft_rule(hook, peer)}"


def _format_nft_rule(hook: str, peer: str) -> str:
    return f"{'ip6' if ':' in peer else 'ip'} {'saddr' if hook == 'input' else 'daddr'} {peer} meta l4proto 112 accept"


def _format_iptables_command(hook: str, peer: str) -> str:
    program = "ip6tables" if ":" in peer else "iptables"
    return f"{program} -I {hook.upper()} {'-s' if hook == 'input' else '-d'} {peer} -p 112 -j ACCEPT"


def _format_cloud_advice(config: GroupConfig) -> str:
    """One rule covers all members, because the other directions probably lack it too."""
    addresses = sorted(config.members.values())
    if config.gce:
        ranges = ",".join(f"{address}/32" for address in addresses)
        options = f"--network=NETWORK --allow=112 --source-ranges={ranges} --destination-ranges={ranges}"
        return f"Run `gcloud compute firewall-rules create vrrp --project={config.gce.project} {options}`."
    sources = {"ipv6": [f"{address}/128" for address in addresses]}
    rule = {"label": "vrrp", "action": "ACCEPT", "protocol": "112", "addresses": sources}
    return f"Add the inbound rule `{json.dumps(rule)}` to each member's Cloud Firewall."
