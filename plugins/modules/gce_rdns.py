#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gce_rdns
short_description: Set or reset the reverse DNS of Compute Engine addresses
version_added: 2.0.0
description:
  - Sets the name of an instance's external IPv4 address, or of the first address of its external IPv6 range. The
    address must be on C(nic0). The address of a forwarding rule cannot have a name.
  - Google accepts a name only once its A or AAAA record points to the address, or if the account has verified the
    domain in Search Console. The module waits for that, up to O(wait_timeout). Any other error fails the task at once.
  - Check mode does not verify forward DNS, which an earlier task may create.
options:
  state:
    description:
      - V(absent) restores Google's default name.
      - An address that is on no instance has nothing to reset, and gives a warning.
seealso:
  - module: cloudnet.failover.gce_external_ip
author: cloudnet.failover maintainers (!UNKNOWN)
extends_documentation_fragment:
  - cloudnet.failover.rdns
  - cloudnet.failover.gce
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
"""

EXAMPLES = r"""
- name: Name both addresses of a mail server
  cloudnet.failover.gce_rdns:
    address: [203.0.113.10, "2001:db8:10::"]
    rdns: mail.example.com

- name: Reset a name, unless it has been changed since
  cloudnet.failover.gce_rdns:
    address: 203.0.113.10
    rdns: mail.example.com
    state: absent
"""

RETURN = r"""
addresses:
  description: Each address with its resulting name, which is null for Google's default.
  returned: success
  type: list
  elements: dict
  sample: [{address: 203.0.113.10, rdns: mail.example.com}]
extends_documentation_fragment: cloudnet.failover.common
"""

from dataclasses import replace

from ..module_utils._core.ansible_module import StateModule
from ..module_utils._core.rdns_options import RDNS_OPTIONS, RDNS_RULES
from ..module_utils._gce.provider import PROVIDER
from ..module_utils._gce.rdns import RdnsReconciler

MODULE = StateModule(
    replace(PROVIDER, libraries={**PROVIDER.libraries, "dnspython": "dns.name"}),
    RdnsReconciler,
    RDNS_OPTIONS,
    **RDNS_RULES,
)
main = MODULE.main

if __name__ == "__main__":
    main()
