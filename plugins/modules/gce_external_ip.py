#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gce_external_ip
short_description: Attach, detach or move a static external address in Compute Engine
description:
  - Gives an instance a static external IPv4 address that is already reserved in its region.
  - An interface has at most one external address. An ephemeral one is released. A static one is detached only
    with O(exclusive).
  - O(state=absent) detaches the address from the instance named and from no other. The address stays reserved.
options:
  address:
    description: The static external address, or the name or link of its reservation.
    type: str
    required: true
  interface:
    description: The interface, such as V(nic1). Defaults to the one that has the address, or else the first.
    type: str
  exclusive:
    description: Detach another static address from the interface. It stays reserved.
    type: bool
    default: false
  move:
    description:
      - Take the address from the instance that holds it, running or stopped. Without this, that is an error.
      - That instance is left with no external address, so it needs Cloud NAT to reach the internet.
      - If the addition fails, both instances' addresses are restored. An ephemeral address is replaced by a new one.
      - The address keeps its reverse DNS name. That is a separate write after the move, and if Google rejects it, the
        task succeeds with a warning.
    type: bool
    default: false
seealso:
  - module: cloudnet.failover.gce_alias_ip_info
  - module: cloudnet.failover.gce_forwarding_rule
  - module: cloudnet.failover.gce_rdns
author: cloudnet.failover maintainers (!UNKNOWN)
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
  - cloudnet.failover.gce
  - cloudnet.failover.gce.instance
"""

EXAMPLES = r"""
- name: Attach a reserved address
  cloudnet.failover.gce_external_ip:
    zone: us-central1-a
    instance: web-1
    address: 203.0.113.10

- name: Move it to another instance
  cloudnet.failover.gce_external_ip:
    zone: us-central1-b
    instance: web-2
    address: 203.0.113.10
    move: true

- name: Detach it
  cloudnet.failover.gce_external_ip:
    zone: us-central1-b
    instance: web-2
    address: 203.0.113.10
    state: absent
"""

RETURN = r"""
address:
  description: The interface's external address after the task, or null.
  returned: success
  type: str
  sample: 203.0.113.10
instance:
  description: The instance's name.
  returned: success
  type: str
  sample: web-2
zone:
  description: The instance's zone.
  returned: success
  type: str
  sample: us-central1-b
interface:
  description: The interface's name.
  returned: success
  type: str
  sample: nic0
extends_documentation_fragment: cloudnet.failover.common
"""

from ..module_utils._core.ansible_module import StateModule
from ..module_utils._gce.external_ip import ExternalIpReconciler
from ..module_utils._gce.provider import PROVIDER, bind_options

OPTIONS = {
    "instance": {"type": "str", "required": True},
    "zone": {"type": "str"},
    "address": {"type": "str", "required": True},
    "interface": {"type": "str"},
    "exclusive": {"type": "bool", "default": False},
    "move": {"type": "bool", "default": False},
}
MODULE = StateModule(
    PROVIDER, bind_options(ExternalIpReconciler, OPTIONS), OPTIONS, never_null=("address", "interface")
)
main = MODULE.main

if __name__ == "__main__":
    main()
