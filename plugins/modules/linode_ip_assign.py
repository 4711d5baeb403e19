#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: linode_ip_assign
short_description: Move or swap addresses between Linodes
description:
  - Moves IPv4 addresses and IPv6 ranges. All moves of a region are sent in one request, so a swap has no
    intermediate state.
  - It first checks that each Linode ends with a public IPv4 address, and at most one private address and one range.
  - A shared address moves only with O(shared_with). Without that option, check mode reads every Linode of the region
    to find shares, and a real run in a region of more than 25 Linodes lets the API reject the move.
  - An IPv4 address keeps its reverse DNS. The hosts' own network settings are not changed.
options:
  assignments:
    description: The target Linode of each address. Give this, or O(address) and O(linode).
    type: list
    elements: dict
    suboptions:
      address:
        description: IPv4 addresses, or IPv6 ranges with or without their prefix length.
        type: list
        elements: str
        required: true
      linode:
        description: The id or label of the Linode that receives them.
        type: str
        required: true
        aliases: [linode_id]
  address:
    description: The addresses or ranges of a single assignment.
    type: list
    elements: str
  linode:
    description: The id or label of the Linode that receives O(address).
    type: str
    aliases: [linode_id]
  shared_with:
    description:
      - The ids or labels of the Linodes that share the addresses afterwards. The list may include the new owner.
      - Linode cannot move a shared address, so the module removes every share of an address that moves, assigns it, and
        shares it to these Linodes. If the move is rejected, the removed shares are restored.
      - B(Traffic stops from the removal of the last share until the move, and from the first new share until a host
        announces the address over BGP.)
      - An address that is already on its Linode only gains the missing shares. So does a shared range whose owner
        Linode does not name, unless it is also shared to a Linode outside this list.
    type: list
    elements: str
    version_added: 2.0.0
  state:
    description: To release an address, use M(cloudnet.failover.linode_ip).
    choices: [present]
extends_documentation_fragment:
  - cloudnet.failover.linode
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
author: cloudnet.failover maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Move an address
  cloudnet.failover.linode_ip_assign:
    address: 192.0.2.50
    linode: web-2

- name: Swap two addresses, and move a range with them
  cloudnet.failover.linode_ip_assign:
    assignments:
      - {address: [192.0.2.10, "2001:db8:1::/64"], linode: web-2}
      - {address: 192.0.2.20, linode: web-1}

- name: Replace the owner of a shared address
  cloudnet.failover.linode_ip_assign:
    address: 192.0.2.50
    linode: web-2
    shared_with: [web-2, web-3]
"""

RETURN = r"""
extends_documentation_fragment:
  - cloudnet.failover.common
assignments:
  description: Each address with the Linode that now has it.
  returned: success
  type: list
  elements: dict
  sample: [{address: 192.0.2.50, linode_id: 102, label: web-2, region: us-east}]
"""

from ..module_utils._core.ansible_module import StateModule
from ..module_utils._linode.assignment_reconciler import create_assignment_reconciler
from ..module_utils._linode.provider import PROVIDER

MODULE = StateModule(
    PROVIDER,
    create_assignment_reconciler,
    {
        "address": {"type": "list", "elements": "str"},
        "linode": {"type": "str", "aliases": ["linode_id"]},
        "assignments": {
            "type": "list",
            "elements": "dict",
            "options": {
                "address": {"type": "list", "elements": "str", "required": True},
                "linode": {"type": "str", "required": True, "aliases": ["linode_id"]},
            },
        },
        "shared_with": {"type": "list", "elements": "str"},
        "state": {"type": "str", "choices": ["present"], "default": "present"},
    },
    never_null=("address", "linode", "shared_with"),
    mutually_exclusive=[("address", "assignments")],
    required_one_of=[("address", "assignments")],
    required_together=[("address", "linode")],
)
main = MODULE.main

if __name__ == "__main__":
    main()
