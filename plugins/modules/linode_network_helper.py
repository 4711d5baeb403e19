#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: linode_network_helper
short_description: Turn Linode's Network Helper on or off
description:
  - At each boot, Network Helper rewrites a Linode's network files and configures every IPv4 address that it owns.
    Hosts that share an address need it off.
  - On a Linode that uses Linode interfaces it changes their settings; on any other, every configuration profile.
  - Linode's documentation requires a Linode that uses Linode interfaces to be powered off for the change, so the task
    fails for a running one, in check mode too.
  - The change takes effect at the next boot. Nothing is rebooted.
options:
  linode:
    description: The ids or labels of the Linodes.
    type: list
    elements: str
    required: true
    aliases: [linode_id]
  state:
    description: V(present) turns Network Helper on, and V(absent) off.
  force:
    description: Send the request to a running Linode that uses Linode interfaces. Linode may reject it.
    type: bool
    default: false
    version_added: 2.0.0
extends_documentation_fragment:
  - cloudnet.failover.linode
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
author: cloudnet.failover maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Keep Network Helper from rewriting the failover hosts' network files
  cloudnet.failover.linode_network_helper:
    linode: [web-1, web-2]
    state: absent
"""

RETURN = r"""
extends_documentation_fragment:
  - cloudnet.failover.common
linodes:
  description: Each Linode with its resulting setting.
  returned: success
  type: list
  elements: dict
  sample: [{id: 101, label: web-1, network_helper: false}]
"""

from ..module_utils._core.ansible_module import StateModule
from ..module_utils._linode.network_helper import create_network_helper_reconciler
from ..module_utils._linode.provider import PROVIDER

MODULE = StateModule(
    PROVIDER,
    create_network_helper_reconciler,
    {
        "linode": {"type": "list", "elements": "str", "required": True, "aliases": ["linode_id"]},
        "force": {"type": "bool", "default": False},
    },
    never_null=("linode",),
)
main = MODULE.main

if __name__ == "__main__":
    main()
