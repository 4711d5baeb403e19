#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gce_alias_ip
short_description: Manage and move the alias IP ranges of a Compute Engine instance
description:
  - Adds, removes and moves alias IP ranges. They are a set, so their order and notation never cause a change.
  - A retained alias is in every request, so its traffic is never interrupted.
  - Aliases are added in one write, however many they are. Tasks may run in parallel on one interface.
  - O(state=absent) touches only the instance named, whoever else holds the alias.
options:
  aliases:
    description:
      - IPv4 addresses, CIDR blocks or masks, up to 150 for an interface. An item may also be a mapping of C(cidr) and
        C(range_name).
      - The range and the interface follow from an address or a block.
      - A mask such as V(/32) stands for any block of that size in C(range_name), or else in the primary range. It
        matches an existing alias of the instance that no other item matches. After that alias moves away, the task
        allocates another.
    type: list
    elements: raw
    required: true
    aliases: [alias]
  interface:
    description:
      - The interface, such as V(nic1). Needed only if an alias fits several.
      - A mask without C(range_name) is added to the first interface unless this is set.
    type: str
  exclusive:
    description:
      - Remove the other aliases of each interface that gets or keeps one of O(aliases).
      - With an empty list, remove all aliases of O(interface), or else of the first interface.
    type: bool
    default: false
  move:
    description:
      - Take an alias from the instance that holds it, running or stopped. Without this, that is an error.
      - The alias is unreachable from its removal until its addition. The task waits up to 120 s for Google to release
        it, and returns it to its holder if the addition fails.
      - The holder must be in the same project and subnetwork.
    type: bool
    default: false
seealso:
  - module: cloudnet.failover.gce_alias_ip_info
  - module: cloudnet.failover.gce_secondary_range
  - module: cloudnet.failover.gce_external_ip
author: cloudnet.failover maintainers (!UNKNOWN)
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
  - cloudnet.failover.gce
  - cloudnet.failover.gce.instance
"""

EXAMPLES = r"""
- name: Add an address of the primary range and a block of a secondary range
  cloudnet.failover.gce_alias_ip:
    zone: us-central1-a
    instance: web-1
    aliases: [10.128.0.50, 10.4.1.0/24]

- name: Have one /28 of the range named pods, whichever is free
  cloudnet.failover.gce_alias_ip:
    zone: us-central1-a
    instance: web-1
    aliases:
      - {cidr: /28, range_name: pods}

- name: Move an address here from whichever instance has it
  cloudnet.failover.gce_alias_ip:
    zone: us-central1-b
    instance: web-2
    aliases: 10.128.0.50
    move: true

- name: Remove one alias
  cloudnet.failover.gce_alias_ip:
    zone: us-central1-a
    instance: web-1
    aliases: 10.4.1.0/24
    state: absent
"""

RETURN = r"""
aliases:
  description: All aliases of the instance, or of O(interface), after the task.
  returned: success
  type: list
  elements: dict
  sample: [{cidr: 10.4.1.0/24, range_name: pods, interface: nic0}]
cidrs:
  description: The block of each item of O(aliases), in order. In check mode, that of a new mask is not known.
  returned: success
  type: list
  elements: str
  sample: [10.128.0.50/32, 10.4.1.0/24]
extends_documentation_fragment: cloudnet.failover.common
"""

from ..module_utils._core.ansible_module import StateModule
from ..module_utils._gce.alias_reconciler import AliasReconciler
from ..module_utils._gce.provider import PROVIDER, bind_options

OPTIONS = {
    "instance": {"type": "str", "required": True},
    "zone": {"type": "str"},
    "aliases": {"type": "list", "elements": "raw", "required": True, "aliases": ["alias"]},
    "interface": {"type": "str"},
    "exclusive": {"type": "bool", "default": False},
    "move": {"type": "bool", "default": False},
}
MODULE = StateModule(PROVIDER, bind_options(AliasReconciler, OPTIONS), OPTIONS, never_null=("aliases", "interface"))
main = MODULE.main

if __name__ == "__main__":
    main()
