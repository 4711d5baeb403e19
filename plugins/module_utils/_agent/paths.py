"""The agent's files and units on a member."""

from __future__ import annotations

import re
from pathlib import Path

EXECUTABLE = Path("/usr/local/bin/cloudnet-failover")
AGENT_UNIT = "cloudnet-failover.service"
KEEPALIVED_UNIT = "cloudnet-failover-keepalived.service"

CONFIG_DIRECTORY = Path("/etc/cloudnet-failover")
STATE_DIRECTORY = Path("/var/lib/cloudnet-failover")
RUN_DIRECTORY = Path("/run/cloudnet-failover")
HISTORY_FILE = STATE_DIRECTORY / "history.json"
STATUS_FILE = RUN_DIRECTORY / "status.json"
CONTROL_SOCKET = RUN_DIRECTORY / "control.sock"
BGPD_SOCKET = Path("/run/frr/bgpd.vty")

# SELinux's policy lets keepalived use the files that match /run/keepalived*.
KEEPALIVED_RUN_DIRECTORY = Path("/run")
KEEPALIVED_PID_FILE = KEEPALIVED_RUN_DIRECTORY / "keepalived-cloudnet-failover.pid"
VRRP_PID_FILE = KEEPALIVED_RUN_DIRECTORY / "keepalived-cloudnet-failover-vrrp.pid"
VRRP_FIFO = KEEPALIVED_RUN_DIRECTORY / "keepalived-cloudnet-failover.fifo"


def format_file_name(address: str) -> str:
    return re.sub(r"[.:]", "-", address)


def get_config_file(group_name: str) -> Path:
    return CONFIG_DIRECTORY / f"{group_name}.json"


def get_priority_file(group_name: str) -> Path:
    return KEEPALIVED_RUN_DIRECTORY / f"keepalived-{group_name}.priority"


def get_flag_file(address: str, flag: str) -> Path:
    """Flags are stored per address, so they survive when addresses are merged into a sync group."""
    return STATE_DIRECTORY / f"{format_file_name(address)}.{flag}"
