#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: linode_ip
short_description: Allocate, reserve and release Linode IPv4 addresses
description:
  - A task identifies its addresses by O(address), O(tag) or O(count), so a rerun allocates nothing. An allocation
    with an unknown outcome is looked up, and never sent again.
  - Additional and reserved addresses are billed, and may need approval from Linode's support.
  - To move an address between Linodes, use M(cloudnet.failover.linode_ip_assign).
options:
  address:
    description: Addresses that the account already has, to reserve, attach or release.
    type: list
    elements: str
    aliases: [addresses]
  tag:
    description:
      - Tags that each identify one reserved address of the account, in any letter case. At most 100.
      - If no address has the tag, one is reserved in O(region), or in the region of O(linode).
    type: list
    elements: str
  count:
    description:
      - The minimum number of addresses that O(linode) should own, including its first one. At most 100.
      - After an address moves, a rerun allocates another. Name a failover address by O(tag) or O(address) instead.
      - It cannot allocate for a Linode that uses Linode interfaces; use O(tag).
    type: int
  linode:
    description:
      - The id or label of a Linode. An unassigned address is attached to it.
      - If the address is on another Linode, the task fails, with O(state=absent) too.
    type: str
    aliases: [linode_id]
  region:
    description: The region of a reserved address, when O(linode) does not give it.
    type: str
  public:
    description: Whether O(count) is of public addresses or of private ones. A Linode has at most one private address.
    type: bool
    default: true
  reserved:
    description:
      - With O(address), makes it a reserved address, which outlives its Linode, or an ordinary one again.
      - With O(state=absent), an address of the other kind fails the task.
      - With O(count), V(true) counts and allocates only reserved addresses.
    type: bool
  state:
    description:
      - V(absent) releases the addresses named by O(address) or O(tag) permanently.
      - A Linode's last public one is refused, and so is a shared one. Finding shares takes one request for each Linode
        of the region.
      - A Linode that uses Linode interfaces must be powered off to release an address.
extends_documentation_fragment:
  - cloudnet.failover.linode
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
author: cloudnet.failover maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Give a Linode a second public address
  cloudnet.failover.linode_ip:
    linode: web-2
    count: 2

- name: Give it a private address
  cloudnet.failover.linode_ip:
    linode: web-2
    public: false
    count: 1

- name: Reserve a failover address
  cloudnet.failover.linode_ip:
    tag: shop-vip
    region: us-east
  register: vip

- name: Keep an address even if its Linode is deleted
  cloudnet.failover.linode_ip:
    address: 192.0.2.10
    reserved: true

- name: Release an address
  cloudnet.failover.linode_ip:
    address: 192.0.2.50
    state: absent
"""

RETURN = r"""
extends_documentation_fragment:
  - cloudnet.failover.common
addresses:
  description:
    - The task's addresses, in its order; with O(count), all of that kind. Empty for O(state=absent).
    - In check mode, one that is yet to be allocated is V((known after apply\)).
  returned: success
  type: list
  elements: dict
  sample: [{address: 192.0.2.60, region: us-east, linode_id: null, public: true, reserved: true, tags: [shop-vip]}]
"""

from ..module_utils._core.ansible_module import StateModule
from ..module_utils._linode.ipv4_reconciler import create_ipv4_reconciler
from ..module_utils._linode.provider import PROVIDER

MODULE = StateModule(
    PROVIDER,
    create_ipv4_reconciler,
    {
        "address": {"type": "list", "elements": "str", "aliases": ["addresses"]},
        "tag": {"type": "list", "elements": "str"},
        "count": {"type": "int"},
        "linode": {"type": "str", "aliases": ["linode_id"]},
        "region": {"type": "str"},
        "public": {"type": "bool", "default": True},
        "reserved": {"type": "bool"},
    },
    never_null=("address", "tag", "linode", "region"),
    mutually_exclusive=[("address", "tag", "count"), ("linode", "region")],
    required_one_of=[("address", "tag", "count")],
    required_by={"count": "linode"},
)
main = MODULE.main

if __name__ == "__main__":
    main()
