#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gce_forwarding_rule
short_description: Forward an internal or external address to one Compute Engine instance
version_added: 2.0.0
description:
  - Points addresses at an instance by protocol forwarding, for all protocols and ports. Creates the regional forwarding
    rule and the instance's target instance if they are missing.
  - A move is one regional write with no call to the old holder's zone, so the address always has a holder.
  - The instance keeps its own addresses. Packets keep their destination address, so the service must listen on that
    address or on all addresses.
  - O(state=absent) deletes only rules that point at O(instance) or at one of O(standby_instances). It also deletes the
    target instances that this module created for them, unless another rule of the region points at an instance.
options:
  addresses:
    description:
      - Up to 500 IPv4 addresses. Each is a free address of the primary range of the interface's subnetwork, or a static
        external address of the region.
    type: list
    elements: str
    required: true
    aliases: [address]
  interface:
    description: The interface that receives the packets, such as V(nic1). Defaults to the first.
    type: str
  standby_instances:
    description:
      - Other instances of the region that may take the addresses later. Each is a name, a link, or a mapping of C(name)
        and optionally C(zone) and C(interface).
      - Their target instances are created now, so that a later move needs only one write. An instance in a zone that is
        down is skipped with a warning.
      - Without O(move), an address that points at one of them stays there.
    type: list
    elements: raw
  move:
    description: Take an address whose rule points at another instance. Without this, that is an error.
    type: bool
    default: false
  name:
    description:
      - The rule's name, for a single address. Needed only if several rules have the address.
      - By default an existing rule is found by its address, and a new one is named like V(cloudnet-10-128-0-50).
    type: str
notes:
  - Google bills forwarding rules by the hour, and their addresses cannot have reverse DNS.
seealso:
  - module: cloudnet.failover.gce_alias_ip_info
  - module: cloudnet.failover.gce_alias_ip
  - module: cloudnet.failover.gce_external_ip
author: cloudnet.failover maintainers (!UNKNOWN)
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
  - cloudnet.failover.gce
  - cloudnet.failover.gce.instance
"""

EXAMPLES = r"""
- name: Forward an internal and an external address to web-1, and prepare web-2
  cloudnet.failover.gce_forwarding_rule:
    zone: us-central1-a
    instance: web-1
    standby_instances: [web-2]
    addresses: [10.128.0.70, 203.0.113.10]

- name: Move them to web-2
  cloudnet.failover.gce_forwarding_rule:
    zone: us-central1-b
    instance: web-2
    addresses: [10.128.0.70, 203.0.113.10]
    move: true

- name: Delete the rules and the target instances
  cloudnet.failover.gce_forwarding_rule:
    zone: us-central1-a
    instance: web-1
    standby_instances: [web-2]
    addresses: [10.128.0.70, 203.0.113.10]
    state: absent
"""

RETURN = r"""
rules:
  description: The rule of each address after the task, with its holder. C(scheme) is V(internal) or V(external).
  returned: success
  type: list
  elements: dict
  sample:
    - {address: 10.128.0.70, name: cloudnet-10-128-0-70, scheme: internal, instance: web-2, zone: us-central1-b,
       interface: nic0}
extends_documentation_fragment: cloudnet.failover.common
"""

from ..module_utils._core.ansible_module import StateModule
from ..module_utils._gce.forwarding_rule_reconciler import ForwardingRuleReconciler
from ..module_utils._gce.provider import PROVIDER, bind_options

OPTIONS = {
    "instance": {"type": "str", "required": True},
    "zone": {"type": "str"},
    "addresses": {"type": "list", "elements": "str", "required": True, "aliases": ["address"]},
    "interface": {"type": "str"},
    "standby_instances": {"type": "list", "elements": "raw"},
    "move": {"type": "bool", "default": False},
    "name": {"type": "str"},
}
MODULE = StateModule(
    PROVIDER, bind_options(ForwardingRuleReconciler, OPTIONS), OPTIONS, never_null=("addresses", "interface", "name")
)
main = MODULE.main

if __name__ == "__main__":
    main()
