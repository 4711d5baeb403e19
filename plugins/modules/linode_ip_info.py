#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: linode_ip_info
short_description: Look up Linode addresses, their owners and their shares
description:
  - Describes addresses, Linodes, or both.
  - One that is not in the account fails the task, unless O(ignore_missing=true).
  - An address that an earlier task in check mode did not allocate is omitted, with a warning.
options:
  address:
    description: IPv4 addresses, SLAAC addresses, IPv6 ranges in CIDR form, or addresses inside ranges.
    type: list
    elements: str
    aliases: [addresses]
  linode:
    description: The ids or labels of Linodes.
    type: list
    elements: str
    aliases: [linode_id]
  region:
    description: In place of O(address), every public address and range of this region.
    type: str
  sharing:
    description: Also find who shares each address. For IPv4 that takes one request for each Linode of the region.
    type: bool
    default: false
  ignore_missing:
    description: Report unknown addresses and Linodes in RV(missing_addresses) and RV(missing_linodes).
    type: bool
    default: false
    version_added: 2.0.0
extends_documentation_fragment:
  - cloudnet.failover.linode
  - cloudnet.failover.common
  - cloudnet.failover.common.reader
author: cloudnet.failover maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Find who owns and who shares an address
  cloudnet.failover.linode_ip_info:
    address: 192.0.2.50
    sharing: true
  register: vip

- name: Get the addresses of two Linodes
  cloudnet.failover.linode_ip_info:
    linode: [web-1, web-2]
  register: members

- name: List a region's addresses
  cloudnet.failover.linode_ip_info:
    region: us-east
  register: everything
"""

RETURN = r"""
addresses:
  description: One for each of O(address), in its order, or those of O(region).
  returned: success
  type: list
  elements: dict
  contains:
    address: {description: The address or range., type: str}
    type: {description: "V(ipv4), V(slaac), V(range) or V(in_range).", type: str}
    region: {description: Its region., type: str}
    linode_id:
      description: Its owner. Null for an unassigned address, and for a shared range whose owner Linode does not name.
      type: int
    range: {description: "The range that it is or lies in, in CIDR form, or null.", type: str}
    rdns: {description: "Its reverse DNS name, or null.", type: str}
    gateway: {description: "Its gateway, or null.", type: str}
    public: {description: Whether it is public., type: bool}
    reserved: {description: Whether it is reserved., type: bool}
    tags: {description: The tags of a reserved address., type: list, elements: str}
    shared_with:
      description: The ids of the Linodes that it, or its range, is shared to.
      returned: with O(sharing=true)
      type: list
      elements: int
linodes:
  description: One for each of O(linode), in its order.
  returned: success
  type: list
  elements: dict
  contains:
    id: {description: Its id., type: int}
    label: {description: Its label., type: str}
    region: {description: Its region., type: str}
    status: {description: "Its status, such as V(running) or V(offline).", type: str}
    interface_generation: {description: V(linode) or V(legacy_config)., type: str}
    slaac: {description: Its SLAAC address., type: str}
    public_ipv4: {description: "Its own public addresses, the primary one first.", type: list, elements: str}
    private_ipv4: {description: Its own private addresses., type: list, elements: str}
    ranges: {description: The IPv6 ranges that it is known to own., type: list, elements: str}
    shared: {description: The addresses and ranges that are shared to it., type: list, elements: str}
    rdns: {description: "The names of its public addresses, by address.", type: dict}
missing_addresses:
  description: With O(ignore_missing=true), the items of O(address) that are not in the account, in canonical form.
  returned: success
  type: list
  elements: str
  version_added: 2.0.0
missing_linodes:
  description: With O(ignore_missing=true), the items of O(linode) that are not in the account.
  returned: success
  type: list
  elements: str
  version_added: 2.0.0
"""

from ..module_utils._core.ansible_module import InfoModule
from ..module_utils._linode.ip_info import get_ip_info
from ..module_utils._linode.provider import PROVIDER

MODULE = InfoModule(
    PROVIDER,
    get_ip_info,
    {
        "address": {"type": "list", "elements": "str", "aliases": ["addresses"]},
        "linode": {"type": "list", "elements": "str", "aliases": ["linode_id"]},
        "region": {"type": "str"},
        "sharing": {"type": "bool", "default": False},
        "ignore_missing": {"type": "bool", "default": False},
    },
    mutually_exclusive=[("address", "region")],
    required_one_of=[("address", "linode", "region")],
)
main = MODULE.main

if __name__ == "__main__":
    main()
