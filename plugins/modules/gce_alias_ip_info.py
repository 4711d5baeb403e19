#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gce_alias_ip_info
short_description: Find the holder of an alias, external address or forwarding rule in Compute Engine
description:
  - Describes the addresses of instances, and finds the holders of given addresses.
  - With no instances and no addresses given, it lists the holder of every alias.
  - If a zone that could hold an alias does not answer, the task fails rather than report that nobody holds it.
  - Each list takes up to 5,000 items.
options:
  instances:
    description:
      - The instances to describe. Each is a name, a link, or a mapping of C(name) and optionally C(zone).
      - One that has no zone, here or in O(zone), is searched for in all zones.
    type: list
    elements: raw
    aliases: [instance]
  zone:
    description: The zone of those O(instances) that give none.
    type: str
  aliases:
    description: Internal addresses or blocks whose holders to find.
    type: list
    elements: str
    aliases: [alias]
  subnetwork:
    description:
      - The name or link of the subnetwork in which to look for aliases, since other networks can reuse an address.
      - Defaults to the subnetworks of O(instances), or else to the whole project.
    type: str
  external_addresses:
    description: Static external addresses whose holders to find.
    type: list
    elements: str
    aliases: [external_address]
  forwarded_addresses:
    description: Internal or external addresses whose forwarding rules to find.
    type: list
    elements: str
    aliases: [forwarded_address]
    version_added: 2.0.0
  region:
    description:
      - The region of O(external_addresses), O(forwarded_addresses) and O(subnetwork).
      - Defaults to that of O(instances) or O(zone).
    type: str
  ignore_unreachable:
    description:
      - Call no zone directly, so that the task neither waits nor fails when one is down.
      - An instance in such a zone has the status V(UNREACHABLE) and no interfaces, and its aliases have no holder.
        RV(unreachable_zones) names the zone.
    type: bool
    default: false
    version_added: 2.0.0
  ignore_forbidden_rules:
    description: If the account may not list forwarding rules, treat O(forwarded_addresses) as having none.
    type: bool
    default: false
    version_added: 2.0.0
seealso:
  - module: cloudnet.failover.gce_alias_ip
  - module: cloudnet.failover.gce_external_ip
author: cloudnet.failover maintainers (!UNKNOWN)
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.common.reader
  - cloudnet.failover.gce
"""

EXAMPLES = r"""
- name: Find who holds two addresses
  cloudnet.failover.gce_alias_ip_info:
    region: us-central1
    aliases: 10.128.0.50
    external_addresses: 203.0.113.10
  register: result

- name: Show the holder of the alias
  ansible.builtin.debug:
    msg: "{{ result.holders['10.128.0.50'].instance | default('nobody') }}"

- name: Describe two instances
  cloudnet.failover.gce_alias_ip_info:
    instances:
      - web-1
      - {name: web-2, zone: us-central1-b}

- name: List every alias of a subnetwork
  cloudnet.failover.gce_alias_ip_info:
    region: us-central1
    subnetwork: default
"""

RETURN = r"""
instances:
  description: One item for each of O(instances), in order.
  returned: success
  type: list
  elements: dict
  sample:
    - name: web-1
      zone: us-central1-a
      region: us-central1
      project: shop
      status: RUNNING
      interfaces:
        - name: nic0
          subnetwork: projects/shop/regions/us-central1/subnetworks/default
          private_google_access: true
          address: 10.128.0.2
          aliases: [{cidr: 10.128.0.50/32, range_name: null}]
          external_address: 203.0.113.10
          external_ipv6: null
          rdns: www.example.com
holders:
  description:
    - The holder of each address, keyed as the task wrote it. Null means that it has none.
    - C(cidr) is what the holder has, which can be a larger block. C(kind) is V(alias), V(primary), V(external) or
      V(forwarding_rule). For the last, C(rule) is the rule's name and C(status) is null.
    - For an address that another resource uses, such as a load balancer, C(kind) is V(other), C(instance) is null
      and C(user) is the resource's link.
  returned: success
  type: dict
  sample:
    10.128.0.50:
      {instance: web-1, zone: us-central1-a, interface: nic0, status: RUNNING, kind: alias, cidr: 10.128.0.50/32}
not_reserved:
  description: Those of O(external_addresses) that are not static external addresses of the region.
  returned: success
  type: list
  elements: str
unreachable_zones:
  description: The zones that did not answer.
  returned: success
  type: list
  elements: str
  version_added: 2.0.0
"""

from ..module_utils._core.ansible_module import InfoModule
from ..module_utils._gce.alias_info import LIST_OPTIONS, read_alias_info
from ..module_utils._gce.provider import PROVIDER

MODULE = InfoModule(
    PROVIDER,
    read_alias_info,
    {
        "instances": {"type": "list", "elements": "raw", "aliases": ["instance"]},
        "zone": {"type": "str"},
        "aliases": {"type": "list", "elements": "str", "aliases": ["alias"]},
        "subnetwork": {"type": "str"},
        "external_addresses": {"type": "list", "elements": "str", "aliases": ["external_address"]},
        "forwarded_addresses": {"type": "list", "elements": "str", "aliases": ["forwarded_address"]},
        "region": {"type": "str"},
        "ignore_unreachable": {"type": "bool", "default": False},
        "ignore_forbidden_rules": {"type": "bool", "default": False},
    },
    never_null=LIST_OPTIONS,
)
main = MODULE.main

if __name__ == "__main__":
    main()
