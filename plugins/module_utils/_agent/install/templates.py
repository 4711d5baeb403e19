"""Renders the configuration of keepalived, FRR, systemd and the kernel. No free text of the user reaches it."""

from __future__ import annotations

import hashlib
import ipaddress
from collections.abc import Sequence

from .. import paths
from ..config import GroupConfig

KEEPALIVED_CONFIG = paths.CONFIG_DIRECTORY / "keepalived.conf"
# Holds one directory of Python code for each agent digest.
LIBRARY_DIRECTORY = paths.EXECUTABLE.parents[1] / "lib/cloudnet-failover"

HEADER = "# Written by cloudnet.failover. The next run replaces any edit."
_CHECKSUM_HEADER = "Written by cloudnet.failover, which stops rather than overwrite an edit. Checksum:"

# keepalived stays in FAULT if its source address is missing when it starts, unless it may bind that address.
NONLOCAL_BIND_SETTINGS = ("net/ipv4/ip_nonlocal_bind", "net/ipv6/ip_nonlocal_bind")
SYSCTL_CONFIG = f"""\
{HEADER}
# Lets keepalived and services bind an address before it is configured.
""" + "".join(f"-{setting.replace('/', '.')} = 1\n" for setting in NONLOCAL_BIND_SETTINGS)

KEEPALIVED_UNIT = f"""\
{HEADER}
[Unit]
Description=Failover agent's VRRP election
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=/usr/sbin/keepalived --dont-fork --vrrp --use-file={KEEPALIVED_CONFIG} \\
    --pid={paths.KEEPALIVED_PID_FILE} --vrrp_pid={paths.VRRP_PID_FILE}
ExecReload=/bin/kill -HUP $MAINPID
Restart=always
RestartSec=1

[Install]
WantedBy=multi-user.target
"""

FRR_DROP_IN = f"""\
{HEADER}
[Unit]
StartLimitIntervalSec=0

[Service]
Restart=always
RestartSec=1
# FRR's own reload removes the agent's announcements, which are not in frr.conf. This one only adds configuration.
ExecReload=
ExecReload=/usr/bin/vtysh --boot
"""

# Appended to /etc/frr/daemons, a shell script in which the last assignment wins.
FRR_DAEMONS_BLOCK = """\
# BEGIN cloudnet.failover
bgpd=yes
# bgpd only opens connections, so it needs no listening port.
bgpd_options="$bgpd_options --bgp_port=0"
# By default, watchfrr waits up to 10 minutes before it restarts a daemon that crashed again.
watchfrr_options="$watchfrr_options --min-restart-interval=1 --max-restart-interval=4"
# END cloudnet.failover
"""


def has_valid_checksum(text: str) -> bool:
    """Whether the first line ends with the checksum of the other lines, which shows that nobody edited the file."""
    first_line, _separator, body = text.partition("\n")
    return first_line.endswith(compute_checksum(body.strip()))


def compute_checksum(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def render_launcher(python: str, agent_digest: str) -> str:
    """The code is plain source outside site-packages, so it runs on any later minor version of `python`."""
    return f"""\
#!{python} -ISWignore
{HEADER}
import sys

sys.path.insert(0, "{LIBRARY_DIRECTORY / agent_digest}")
from cloudnet._agent.cli import main

main()
"""


def render_agent_unit(uses_frr: bool) -> str:
    priority_files = paths.get_priority_file("*")
    withdraw = f"{paths.EXECUTABLE} withdraw || systemctl --no-block try-restart frr.service"
    withdraw_line = f"ExecStopPost=-/bin/sh -c '{withdraw}'\n" if uses_frr else ""
    return f"""\
{HEADER}
[Unit]
Description=Failover agent: health checks and takeover
Wants=network-online.target {paths.KEEPALIVED_UNIT}
# At shutdown, the agent hands over before keepalived and FRR stop.
After=network-online.target {paths.KEEPALIVED_UNIT} frr.service
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={paths.EXECUTABLE} run
ExecReload=/bin/kill -HUP $MAINPID
# A member whose agent is dead or frozen leaves the election and stops announcing, even if Python is broken.
ExecStopPost=-/bin/sh -c 'for file in {priority_files}; do [ ! -e "$$file" ] || echo "-254 " 1<>"$$file"; done'
{withdraw_line}WatchdogSec=3
WatchdogSignal=SIGKILL
Restart=always
RestartSec=0.5
Nice=-10
StateDirectory={paths.STATE_DIRECTORY.name}
RuntimeDirectory={paths.RUN_DIRECTORY.name}
RuntimeDirectoryPreserve=yes

[Install]
WantedBy=multi-user.target
"""


def render_address_unit(address: str, prefix: str) -> str:
    """The unit that keeps a former failover address on its owner."""
    network = f"{address}/{prefix.partition('/')[2]}"
    return f"""\
{HEADER}
[Unit]
Description=Address {address} on the loopback interface
Before=network.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=ip address replace {network} dev lo
ExecStop=-ip address delete {network} dev lo

[Install]
WantedBy=multi-user.target
"""


def render_keepalived_config(groups: Sequence[GroupConfig], *, markers_on_loopback: bool = True) -> str:
    instances = (_render_vrrp_instance(group, "lo" if markers_on_loopback else group.interface) for group in groups)
    return f"""\
{HEADER}
global_defs {{
    # Without it, keepalived looks up the host's name, and sends no adverts while DNS is slow.
    router_id cloudnet-failover
    vrrp_version 3
    vrrp_check_unicast_src
    vrrp_notify_fifo {paths.VRRP_FIFO}
    # A busy host must still send its adverts on time.
    vrrp_priority -20
    vrrp_no_swap
    max_auto_priority 10
}}
""" + "".join(instances)


def _render_vrrp_instance(group: GroupConfig, marker_interface: str) -> str:
    peers = "".join(f"        {address}\n" for address in group.peer_addresses)
    return f"""
# The agent writes the offset from the base priority here.
track_file {group.name} {{
    file {paths.get_priority_file(group.name)}
    init_file -254
}}

vrrp_instance {group.name} {{
    state BACKUP
    interface {group.interface}
    virtual_router_id {group.vrid}
    priority {group.priority}
    advert_int {group.advert_interval}
    unicast_src_ip {group.own_address}
    unicast_ttl 255
    unicast_peer {{
{peers}    }}
    # A marker that tells the agent who is master. The cloud moves the failover addresses.
    virtual_ipaddress {{
        {group.marker} dev {marker_interface}
    }}
    track_file {{
        {group.name} weight 1
    }}
}}
"""


def render_frr_config(groups: Sequence[GroupConfig], datacenter_id: int) -> str:
    interface, source = groups[0].interface, groups[0].own_address
    # By default FRR picks a failover address as its router id, and resets its sessions when that changes.
    router_id = ipaddress.IPv4Address(10 << 24 | int(ipaddress.ip_address(source)) & 0xFFFFFF)
    # All groups of a member share its sessions.
    hold_time = max(group.hold_time for group in groups)
    neighbors = "".join(f" neighbor 2600:3c0f:{datacenter_id}:34::{index} peer-group linode\n" for index in range(1, 5))
    families = "".join(
        f"""\
 address-family {family} unicast
  neighbor linode activate
  neighbor linode route-map cloudnet-nothing in
  neighbor linode route-map cloudnet-next-hop out
 exit-address-family
"""
        for family in ("ipv4", "ipv6")
    )
    body = f"""\
! The agent adds and removes the announcements, so there are none in this file.
frr defaults traditional
log syslog informational
service integrated-vtysh-config
! After it starts, bgpd opens no session until this timer, by default 5 s, has expired.
bgp route-map delay-timer 1
ipv6 nht resolve-via-default
!
! Extended next hops make FRR send router advertisements. No neighbor may use this host as a router.
interface {interface}
 ipv6 nd ra-lifetime 0
exit
!
route-map cloudnet-primary permit 10
 set community 65000:1
exit
route-map cloudnet-secondary permit 10
 set community 65000:2
exit
route-map cloudnet-nothing deny 10
exit
! After a link restart, bgpd would otherwise announce an IPv4-mapped next hop.
route-map cloudnet-next-hop permit 10
 set ipv6 next-hop global {source}
exit
!
router bgp 65001
 bgp router-id {router_id}
 no bgp ebgp-requires-policy
 no bgp network import-check
 coalesce-time 0
 neighbor linode peer-group
 neighbor linode remote-as 65000
 neighbor linode ebgp-multihop 16
 neighbor linode update-source {source}
 neighbor linode capability extended-nexthop
 neighbor linode timers {hold_time // 3} {hold_time}
 neighbor linode timers connect 1
{neighbors}{families}exit"""
    return f"! {_CHECKSUM_HEADER} {compute_checksum(body)}\n{body}\n"
