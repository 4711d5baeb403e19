#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: ip_share
short_description: Share Linode addresses with other Linodes, for failover
description:
  - Lets Linodes announce IPv4 addresses and IPv6 ranges that belong to another Linode of their region. Other shares
    are retained.
  - B(Sharing an address stops its traffic until a host announces it over BGP.)
  - O(linode) may include an address's owner. An IPv4 address needs no share there. A range is shared to its owner
    first, listed or not; remove it from the owner too, and it is routed there as before.
  - Linode replaces a Linode's whole share list in each write. Tasks with the same O(lock_dir) are serialized. For other
    writers, the list is read immediately before the write and again after it, and a lost change is repeated. A share
    that another client adds during the write itself can still be lost.
  - Each item of C(changes) has one C(address) and one C(linode_id), including a range's share to its owner.
options:
  linode:
    description:
      - The ids or labels of the Linodes that gain or lose the addresses.
      - With O(state=absent), one that no longer exists is no change.
    type: list
    elements: str
    required: true
    aliases: [linode_id]
  ips:
    description:
      - Public or private IPv4 addresses, and IPv6 ranges with or without their prefix length.
      - An empty list with O(state=absent) removes nothing. Use O(exclusive=true) to remove every share.
    type: list
    elements: str
    required: true
  exclusive:
    description: Also remove every other share from these Linodes.
    type: bool
    default: false
  force:
    description: Allow sharing the last unshared public IPv4 address of its owner, which can make it unreachable.
    type: bool
    default: false
seealso:
  - module: cloudnet.failover.linode_ip_info
extends_documentation_fragment:
  - cloudnet.failover.linode
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
author: cloudnet.failover maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Let a standby take over an address and a range
  cloudnet.failover.ip_share:
    linode: web-2
    ips: [192.0.2.50, "2001:db8:1::/64"]

- name: Stop sharing the range, which returns it to its owner
  cloudnet.failover.ip_share:
    linode: [web-1, web-2]
    ips: "2001:db8:1::/64"
    state: absent

- name: Remove every share from a Linode
  cloudnet.failover.ip_share:
    linode: web-2
    ips: []
    exclusive: true
"""

RETURN = r"""
extends_documentation_fragment:
  - cloudnet.failover.common
linodes:
  description: Each Linode of the task, with the addresses and ranges that are now shared to it.
  returned: success
  type: list
  elements: dict
  sample: [{id: 102, label: web-2, shared: [192.0.2.50, "2001:db8:1::/64"]}]
"""

from ..module_utils._core.ansible_module import StateModule
from ..module_utils._linode.provider import PROVIDER
from ..module_utils._linode.share_reconciler import create_share_reconciler

MODULE = StateModule(
    PROVIDER,
    create_share_reconciler,
    {
        "linode": {"type": "list", "elements": "str", "required": True, "aliases": ["linode_id"]},
        "ips": {"type": "list", "elements": "str", "required": True},
        "exclusive": {"type": "bool", "default": False},
        "force": {"type": "bool", "default": False},
    },
    never_null=("linode", "ips"),
)
main = MODULE.main

if __name__ == "__main__":
    main()
