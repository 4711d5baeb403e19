#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gce_secondary_range
short_description: Manage secondary ranges of a Compute Engine subnetwork
description:
  - Adds and removes single secondary ranges of a subnetwork, which may belong to another tool. Its other ranges are
    resent exactly as they were read.
  - Names, sizes, prohibited blocks and overlaps within the network are checked before any write, in check mode too.
  - Ranges are added in one write, however many they are. Tasks may run in parallel on one subnetwork.
options:
  subnetwork:
    description: The subnetwork's name, or its link, which also gives the region and (in a Shared VPC) the host project.
    type: str
    required: true
  region:
    description: The subnetwork's region, unless O(subnetwork) is a link.
    type: str
  name:
    description: The name of one range.
    type: str
  cidr:
    description:
      - The IPv4 block of range O(name), from /4 to /29.
      - A mask such as V(/20) takes the first block of O(pool) that is free in the whole network. A range that already
        has that size and lies in the pool is kept.
      - With O(state=absent) it is optional, and the task fails if the range has another block.
    type: str
  ranges:
    description:
      - Up to 170 ranges, instead of O(name) and O(cidr).
      - Each is a mapping of C(name), C(cidr) and optionally C(pool). With O(state=absent), a name is enough.
    type: list
    elements: raw
  pool:
    description: The block from which masks are allocated.
    type: str
  exclusive:
    description: Remove every other secondary range of the subnetwork.
    type: bool
    default: false
  replace:
    description:
      - Allow a range's block to change. The API can only remove the range and add it again, and only while no
        instance uses it.
      - If the addition fails, the old range is restored.
    type: bool
    default: false
seealso:
  - module: cloudnet.failover.gce_secondary_range_info
  - module: cloudnet.failover.gce_alias_ip
author: cloudnet.failover maintainers (!UNKNOWN)
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
  - cloudnet.failover.gce
"""

EXAMPLES = r"""
- name: Add a range, and leave the others alone
  cloudnet.failover.gce_secondary_range:
    region: us-central1
    subnetwork: default
    name: pods
    cidr: 10.4.0.0/14

- name: Take the first free blocks of a pool
  cloudnet.failover.gce_secondary_range:
    region: us-central1
    subnetwork: default
    pool: 10.8.0.0/13
    ranges:
      - {name: services, cidr: /20}
      - {name: vips, cidr: /28}
  register: result

- name: Show the block that was chosen
  ansible.builtin.debug:
    var: result.ranges.vips.cidr

- name: Give an unused range another block
  cloudnet.failover.gce_secondary_range:
    region: us-central1
    subnetwork: default
    name: vips
    cidr: 10.20.0.0/24
    replace: true

- name: Remove a range
  cloudnet.failover.gce_secondary_range:
    region: us-central1
    subnetwork: default
    name: services
    state: absent
"""

RETURN = r"""
ranges:
  description: All secondary ranges of the subnetwork after the task, by name.
  returned: success
  type: dict
  sample: {pods: {name: pods, cidr: 10.4.0.0/14}}
extends_documentation_fragment: cloudnet.failover.common
"""

from ..module_utils._core.ansible_module import StateModule
from ..module_utils._gce.provider import PROVIDER, bind_options
from ..module_utils._gce.range_reconciler import RangeReconciler

OPTIONS = {
    "subnetwork": {"type": "str", "required": True},
    "region": {"type": "str"},
    "name": {"type": "str"},
    "cidr": {"type": "str"},
    "ranges": {"type": "list", "elements": "raw"},
    "pool": {"type": "str"},
    "exclusive": {"type": "bool", "default": False},
    "replace": {"type": "bool", "default": False},
}
MODULE = StateModule(
    PROVIDER,
    bind_options(RangeReconciler, OPTIONS),
    OPTIONS,
    never_null=("name", "ranges"),
    required_one_of=[("name", "ranges")],
    mutually_exclusive=[("name", "ranges"), ("cidr", "ranges")],
)
main = MODULE.main

if __name__ == "__main__":
    main()
