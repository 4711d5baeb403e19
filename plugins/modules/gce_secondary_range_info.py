#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gce_secondary_range_info
short_description: Find secondary ranges in Compute Engine
description:
  - Lists the secondary ranges of a subnetwork or of a whole network, with how much of each is in use.
  - Each list takes up to 5,000 items.
options:
  subnetwork:
    description: A subnetwork's name or link.
    type: str
  network:
    description: A network's name or link, to look in all its subnetworks.
    type: str
  region:
    description: The region of O(subnetwork), unless that is a link. With O(network), only this region.
    type: str
  name:
    description: Only the ranges with these names.
    type: list
    elements: str
  cidr:
    description: Only the ranges that overlap these blocks or hold these addresses.
    type: list
    elements: str
seealso:
  - module: cloudnet.failover.gce_secondary_range
author: cloudnet.failover maintainers (!UNKNOWN)
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.common.reader
  - cloudnet.failover.gce
"""

EXAMPLES = r"""
- name: Read a subnetwork's ranges
  cloudnet.failover.gce_secondary_range_info:
    region: us-central1
    subnetwork: default
  register: result

- name: Show how many addresses of the range are free
  ansible.builtin.debug:
    var: result.ranges.pods.free

- name: Find the range that holds an address, in any region
  cloudnet.failover.gce_secondary_range_info:
    network: default
    cidr: 10.4.1.7
"""

RETURN = r"""
ranges:
  description:
    - The ranges by name, or with O(network) by C(REGION/SUBNETWORK/NAME).
    - C(allocated) and C(free) count addresses, and are null for an IPv6 range. Google does not count the addresses of
      Kubernetes services.
  returned: success
  type: dict
  sample:
    pods:
      name: pods
      cidr: 10.4.0.0/14
      subnetwork: projects/shop/regions/us-central1/subnetworks/default
      allocated: 256
      free: 261888
"""

from ..module_utils._core.ansible_module import InfoModule
from ..module_utils._gce.provider import PROVIDER
from ..module_utils._gce.range_info import read_range_info

MODULE = InfoModule(
    PROVIDER,
    read_range_info,
    {
        "subnetwork": {"type": "str"},
        "network": {"type": "str"},
        "region": {"type": "str"},
        "name": {"type": "list", "elements": "str"},
        "cidr": {"type": "list", "elements": "str"},
    },
    never_null=("subnetwork", "network", "name", "cidr"),
    required_one_of=[("subnetwork", "network")],
    mutually_exclusive=[("subnetwork", "network")],
)
main = MODULE.main

if __name__ == "__main__":
    main()
