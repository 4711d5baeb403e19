"""Sample group configurations for the tests of the installer and the notifiers."""

from dataclasses import replace

from ansible_collections.cloudnet.failover.plugins.module_utils._agent.config import (
    AddressConfig,
    GceConfig,
    GroupConfig,
)


def create_group(number=50, provider="linode", **overrides):
    """Return web-1's configuration for the address 192.0.2.NUMBER."""
    is_gce, address = provider == "gce", f"192.0.2.{number}"
    members = {f"web-{index}": f"10.128.0.{index}" if is_gce else f"2001:db8::{index}" for index in (1, 2)}
    group = GroupConfig(
        name=f"192-0-2-{number}",
        addresses=(AddressConfig(address, f"{address}/32", "web-1", "alias" if is_gce else None),),
        members=members,
        vrid=number,
        marker=f"127.112.0.{number}" if is_gce else f"fe80::c10d:{number}",
        interface="eth0",
        own_address=members["web-1"],
        priority=220,
        datacenter_id=None if is_gce else 6,
        gce=GceConfig("demo-project", "us-central1-a", "web-1") if is_gce else None,
    )
    return replace(group, **overrides)
