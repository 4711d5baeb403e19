"""Members that already run keepalived for another purpose, and the repair of damaged members. Run in file order."""

import re
import zlib

import pytest

from tests.lab.gce import ALIAS, SECONDARY_RANGE, GceLab
from tests.lab.linode import IPV4, LinodeLab
from tests.lab.machine import wait_until
from tests.lab.scenarios import KEEPALIVED_UNIT

OTHER_VIP = "10.99.0.1"
OTHER_INSTANCE = """
vrrp_instance other-{vrid} {{
    version 3
    interface eth0
    virtual_router_id {vrid}
    priority {priority}
    advert_int 1
    unicast_src_ip {own_address}
    unicast_peer {{
        {peer}
    }}
    virtual_ipaddress {{
        {vip}
    }}
}}
"""
USER_FILE = "/etc/cloudnet-failover/promote.sh"
KEEPALIVED_CONFIG = "/etc/cloudnet-failover/keepalived.conf"


@pytest.fixture(scope="module", params=[LinodeLab, GceLab], ids=["linode", "gce"])
def lab(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("lab")) as lab:
        is_gce = lab.provider == "gce"
        lab.address = lab.variables["failover_ip_address"] = ALIAS if is_gce else IPV4
        lab.variables |= {"failover_ip_secondary_range": SECONDARY_RANGE} if is_gce else {}
        # The role's first choice for the address.
        lab.other_vrid = zlib.crc32(lab.address.encode()) % 255 + 1
        for name, peer in zip(lab.names, reversed(lab.names), strict=True):
            values = {"own_address": lab.get_ipv4(name), "peer": lab.get_ipv4(peer), "priority": 100 + int(name[-1])}
            config = OTHER_INSTANCE.format(vrid=lab.other_vrid, vip=OTHER_VIP, **values)
            lab.hosts[name].write_file("/etc/keepalived/keepalived.conf", config)
            lab.hosts[name].run_shell("systemctl enable --now keepalived; echo 'Defaults umask=077' > /etc/sudoers.d/u")
        wait_until(lambda: OTHER_VIP in lab.hosts["web-2"].run_ip("address show"))
        wait_until(lambda: OTHER_VIP not in lab.hosts["web-1"].run_ip("address show"))
        lab.initial_state = read_host_state(lab)
        yield lab


def read_host_state(lab):
    """The state that belongs to the host: its keepalived's process, files and transitions, and FRR's daemons."""
    script = """
        systemctl show --property=MainPID,UnitFileState keepalived
        find /etc/keepalived /etc/frr/daemons -type f | sort | xargs sha256sum
        journalctl --unit=keepalived --output=cat | grep -c -i 'STATE\\|reload'
    """
    return [host.run_shell(script).splitlines() for host in lab.hosts.values()]


def list_changes(result):
    return re.findall(r"(?m)^(?:create|update|remove|restore|set|enable|start|reload|stop) .*$", result.output)


def test_setup_leaves_other_keepalived_alone_and_equals_check_mode(lab):
    predicted = list_changes(lab.run_role("failover_ip", "--check", "--diff"))
    assert read_host_state(lab) == lab.initial_state
    assert not lab.hosts["web-1"].has_file("/etc/cloudnet-failover")
    assert sorted(list_changes(lab.run_role("failover_ip", "--diff"))) == sorted(predicted) != []
    assert lab.restore_all_hosts(lab.address) == ("web-1", "web-2")
    for before, after in zip(lab.initial_state, read_host_state(lab), strict=True):
        assert all("/etc/frr/daemons" in line for line in set(before) ^ set(after))
    assert f"virtual_router_id {lab.other_vrid}\n" not in lab.hosts["web-1"].read_file(KEEPALIVED_CONFIG)


def test_status_works_without_root_despite_restrictive_umask(lab):
    assert "master" in lab.hosts["web-1"].run("runuser", "-u", "nobody", "cloudnet-failover", "status")


def test_restart_of_other_keepalived_does_not_affect_election(lab):
    with lab.probe_address(lab.address) as probe:
        lab.hosts["web-1"].run("systemctl", "restart", "keepalived")
        assert lab.restore_all_hosts(lab.address) == ("web-1", "web-2")
    assert (probe.lost_count, probe.servers) == (0, ["web-1"])


@pytest.mark.parametrize(
    "damage",
    [
        "rm /usr/local/lib/cloudnet-failover/*/cloudnet/_agent/daemon.py; systemctl kill -s KILL cloudnet-failover",
        f"truncate -s 0 /etc/cloudnet-failover/*.json; systemctl disable --now {KEEPALIVED_UNIT}",
        "rm -r /usr/local/lib/cloudnet-failover /etc/sysctl.d/*cloudnet*; sysctl net.ipv4.ip_nonlocal_bind=0",
    ],
    ids=["code", "config", "library"],
)
def test_rerun_repairs_damaged_standby_without_loss(lab, damage):
    with lab.probe_address(lab.address) as probe:
        lab.hosts["web-2"].run_shell(damage)
        assert lab.run_role("failover_ip").changed
        assert lab.restore_all_hosts(lab.address) == ("web-1", "web-2")
    assert (probe.lost_count, probe.servers) == (0, ["web-1"])


def test_teardown_deletes_only_files_that_the_role_wrote(lab):
    lab.hosts["web-2"].write_file(USER_FILE, "")
    before = read_host_state(lab)
    lab.run_role("failover_ip", failover_ip_state="absent")
    for initial, running, final in zip(lab.initial_state, before, read_host_state(lab), strict=True):
        assert set(final) <= {*initial, *running}
        assert [line for line in final if "/etc/" in line] == [line for line in initial if "/etc/" in line]
    script = "find /etc /opt /usr/local /var/lib /run -path /run/systemd -prune -o -path '*cloudnet*' -print"
    assert lab.hosts["web-2"].run_shell(script).split() == ["/etc/cloudnet-failover", USER_FILE]
    assert not lab.run_role("failover_ip", failover_ip_state="absent").changed
