#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: linode_ipv6_range
short_description: Create or delete routed IPv6 ranges on Linode
description:
  - Ensures that a Linode has a range of a given size, or deletes ranges by name.
  - The task describes what the Linode owns now, so after a range moves, a rerun creates another. A shared range
    counts for its owner; where Linode does not name the owner, it counts for each Linode that shares it.
  - By default Linode allows one range for each Linode, and one for each region of an account.
options:
  linode:
    description: The ids or labels of Linodes that should each have a range. Required for O(state=present).
    type: list
    elements: str
    aliases: [linode_id]
  prefix_length:
    description: The size of the range.
    type: str
    choices: ["56", "64"]
    default: "64"
  range:
    description: The ranges to delete, which must not be shared. Required for O(state=absent).
    type: list
    elements: str
seealso:
  - module: cloudnet.failover.linode_ip_assign
extends_documentation_fragment:
  - cloudnet.failover.linode
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
author: cloudnet.failover maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Route a /64 to a Linode
  cloudnet.failover.linode_ipv6_range:
    linode: web-2
  register: routed

- name: Delete a range
  cloudnet.failover.linode_ipv6_range:
    range: "2001:db8:1::/64"
    state: absent
"""

RETURN = r"""
extends_documentation_fragment:
  - cloudnet.failover.common
ranges:
  description:
    - The Linodes' ranges of this size. Empty for O(state=absent).
    - In check mode, one that is yet to be created is V((known after apply\)).
  returned: success
  type: list
  elements: dict
  sample: [{range: "2001:db8:2::/64", region: us-east, linode_id: 102}]
"""

from ..module_utils._core.ansible_module import StateModule
from ..module_utils._linode.ipv6_range import create_ipv6_range_reconciler
from ..module_utils._linode.provider import PROVIDER

MODULE = StateModule(
    PROVIDER,
    create_ipv6_range_reconciler,
    {
        "linode": {"type": "list", "elements": "str", "aliases": ["linode_id"]},
        "prefix_length": {"type": "str", "choices": ["56", "64"], "default": "64"},
        "range": {"type": "list", "elements": "str"},
    },
    never_null=("linode", "range"),
    mutually_exclusive=[("linode", "range")],
    required_if=[("state", "present", ["linode"]), ("state", "absent", ["range"])],
)
main = MODULE.main

if __name__ == "__main__":
    main()
