"""Host firewalls and the VRRP probe. web-1 runs ufw, web-2 firewalld and web-3 plain nftables. Run in file order."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.lab.gce import ALIAS, SECONDARY_RANGE, GceLab
from tests.lab.linode import IPV4, LinodeLab
from tests.lab.probe import PORT

NFTABLES_RULES = f"""
table inet site {{
    chain inbound {{
        type filter hook input priority 0; policy drop
        ct state established,related accept
        iif lo accept
        meta l4proto ipv6-icmp accept
        th dport {{ 22, {PORT} }} accept
    }}
}}
"""
USER_PEER = "203.0.113.99"
USER_RICH_RULE = f'rule family="ipv4" source address="{USER_PEER}" protocol value="vrrp" accept'


@pytest.fixture(scope="module", params=[LinodeLab, GceLab], ids=["linode", "gce"])
def lab(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("lab"), 3) as lab:
        is_gce = lab.provider == "gce"
        lab.address = lab.variables["failover_ip_address"] = ALIAS if is_gce else IPV4
        lab.variables |= {"failover_ip_secondary_range": SECONDARY_RANGE} if is_gce else {}
        lab.peers = {name: lab.get_ipv4(name) if is_gce else lab.get_ipv6(name) for name in lab.names}
        lab.hosts["web-1"].run_shell(
            f"ufw allow 22; ufw allow {PORT}; ufw allow proto vrrp from {USER_PEER}; ufw --force enable"
        )
        lab.hosts["web-2"].run_shell(
            f"""
            firewall-offline-cmd --zone=work --add-interface=eth0
            firewall-offline-cmd --zone=work --add-port={PORT}/tcp --add-port={PORT}/udp
            firewall-offline-cmd --zone=work --add-rich-rule='{USER_RICH_RULE}'
            systemctl start firewalld; firewall-cmd --state
            """
        )
        lab.hosts["web-3"].run("nft", "-f", "-", input=NFTABLES_RULES)
        yield lab


def list_ufw_peers(lab):
    return set(re.findall(r"ALLOW IN +(\S+)/vrrp", lab.hosts["web-1"].run("ufw", "status", "verbose")))


def list_firewalld_peers(lab):
    command = ("firewall-cmd", "--zone=work", "--list-rich-rules")
    runtime, permanent = (lab.hosts["web-2"].run(*command, *options) for options in ([], ["--permanent"]))
    assert sorted(runtime.splitlines()) == sorted(permanent.splitlines())
    return set(re.findall(r'address="(\S+)"', runtime))


def list_blocked_directions(output):
    return set(re.findall(r"VRRP from (\S+) \(\S+\) to (\S+) \(\S+\) is blocked", output))


def send_vrrp_between_all_hosts(lab):
    """Create the connection tracking entries that hide a missing rule."""
    family = "AF_INET" if lab.provider == "gce" else "AF_INET6"
    for host in lab.hosts.values():
        script = f"from socket import *\nfor peer in {list(lab.peers.values())}:\n"
        host.run("python3", "-c", f"{script} socket({family}, SOCK_RAW, 112).sendto(bytes(8), (peer, 0))")


def run_probe(lab):
    def run_on_host(host):
        return host.run_shell("cloudnet-failover probe-vrrp 2>&1", fails=None)

    with ThreadPoolExecutor(len(lab.hosts)) as executor:
        return "".join(executor.map(run_on_host, lab.hosts.values()))


def test_unmanaged_firewalls_fail_setup_despite_connection_tracking(lab):
    send_vrrp_between_all_hosts(lab)
    output = lab.run_role("failover_ip", fails=True, failover_host_manage_firewall=False).output
    assert list_blocked_directions(output) == {(a, b) for a in lab.names for b in lab.names if a != b}
    assert f"On web-1, run `ufw prepend allow proto vrrp from {lab.peers['web-2']}`" in output
    assert "On web-2, run `firewall-cmd --zone=work --add-rich-rule=" in output
    assert list_ufw_peers(lab) == list_firewalld_peers(lab) == {USER_PEER}


def test_setup_adds_ufw_and_firewalld_rules_and_names_nftables_rule(lab):
    send_vrrp_between_all_hosts(lab)
    output = lab.run_role("failover_ip", fails=True).output
    assert list_blocked_directions(output) == {("web-1", "web-3"), ("web-2", "web-3")}
    assert list_ufw_peers(lab) == {USER_PEER, lab.peers["web-2"], lab.peers["web-3"]}
    assert list_firewalld_peers(lab) == {USER_PEER, lab.peers["web-1"], lab.peers["web-3"]}
    for command in set(re.findall(r"On web-3, run `(nft insert rule inet site inbound [^`]+)`", output)):
        lab.hosts["web-3"].run_shell(command)
    lab.run_role("failover_ip")
    assert lab.restore_all_hosts(lab.address)[0] == "web-1"
    assert not lab.run_role("failover_ip").changed
    assert lab.hosts["web-3"].run("ufw", "status") == "Status: inactive\n"
    assert "vrrp" not in lab.hosts["web-3"].run("ufw", "show", "added")
    assert lab.hosts["web-3"].run("systemctl", "is-active", "firewalld", fails=True) == "inactive\n"


def test_probe_of_running_group_finds_missing_rule_without_failover(lab):
    host = lab.hosts["web-3"]
    rules = host.run("nft", "list", "ruleset")
    with lab.probe_address(lab.address) as probe:
        assert run_probe(lab) == ""
        host.run("nft", "-f", "-", input=f"flush ruleset\n{NFTABLES_RULES}")
        send_vrrp_between_all_hosts(lab)
        try:
            assert list_blocked_directions(run_probe(lab)) == {("web-1", "web-3"), ("web-2", "web-3")}
        finally:
            host.run("nft", "-f", "-", input=f"flush ruleset\n{rules}")
    assert (probe.lost_count, probe.servers) == (0, ["web-1"])
    assert "-> master" not in host.run("cloudnet-failover", "history")


def test_probe_names_directions_blocked_outside_hosts(lab):
    family = "ip" if lab.provider == "gce" else "ip6"
    lab.set_filter(
        rules=[
            f"meta l4proto 112 iifname web-3 {family} daddr {lab.peers['web-1']} drop",
            f"meta l4proto 112 iifname web-2 {family} daddr {lab.peers['web-3']} drop",
        ]
    )
    try:
        output = run_probe(lab)
    finally:
        lab.set_filter()
    assert list_blocked_directions(output) == {("web-3", "web-1"), ("web-2", "web-3")}
    assert ("--allow=112" if lab.provider == "gce" else '"protocol": "112"') in output


def test_rules_follow_membership(lab):
    lab.run_role("failover_ip", failover_ip_hosts=["web-1", "web-2"], failover_host_retired=["web-3"])
    assert list_ufw_peers(lab) == {USER_PEER, lab.peers["web-2"]}
    assert list_firewalld_peers(lab) == {USER_PEER, lab.peers["web-1"]}


def test_ufw_without_vrrp_keyword_gets_rule_in_before_file(lab):
    host, peer = lab.hosts["web-1"], lab.peers["web-2"]
    lab.variables["failover_ip_hosts"] = ["web-1", "web-2"]
    host.write_file("/usr/local/sbin/ufw", '#!/bin/sh\n[ "$1" = version ] && echo ufw 0.36.1 || /usr/sbin/ufw "$@"\n')
    host.run_shell(f"chmod +x /usr/local/sbin/ufw; ufw delete allow proto vrrp from {peer}")
    assert lab.run_role("failover_ip").changed
    assert host.run_shell("iptables-save; ip6tables-save").count("cloudnet-failover") == 1
    host.run("ufw", "reload")
    assert host.run_shell("iptables-save; ip6tables-save").count("cloudnet-failover") == 1
    assert not lab.run_role("failover_ip").changed


def test_teardown_removes_only_own_rules(lab):
    lab.run_role("failover_ip", failover_ip_state="absent")
    assert list_ufw_peers(lab) == list_firewalld_peers(lab) == {USER_PEER}
    assert "cloudnet" not in lab.hosts["web-1"].run_shell("iptables-save; ip6tables-save; cat /etc/ufw/*.rules")


def test_stateful_cloud_firewall_fails_every_setup_attempt(lab):
    family = "ip" if lab.provider == "gce" else "ip6"
    lab.set_filter(rules=[f"meta l4proto 112 {family} daddr {lab.peers['web-2']} ct direction original drop"])
    for _attempt in range(2):
        output = lab.run_role("failover_ip", fails=True, failover_ip_allow_interruption=True).output
        assert list_blocked_directions(output) == {("web-1", "web-2")}, output
