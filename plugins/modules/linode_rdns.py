#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: linode_rdns
short_description: Set or reset the reverse DNS of Linode addresses
description:
  - Sets the name of public IPv4 addresses, SLAAC addresses, and single addresses inside routed IPv6 ranges.
  - Linode accepts a name only once its A or AAAA record points to the address. The module waits for that, up to
    O(wait_timeout), and the old name stays meanwhile. Any other error fails the task at once.
  - Check mode does not verify forward DNS, which an earlier task may create.
options:
  state:
    description:
      - V(absent) restores Linode's default name for IPv4, and no name for IPv6.
      - An address that is not in the account has nothing to reset, and gives a warning.
seealso:
  - module: cloudnet.failover.cf_record
  - module: cloudnet.failover.linode_dns_record
extends_documentation_fragment:
  - cloudnet.failover.linode
  - cloudnet.failover.rdns
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
author: cloudnet.failover maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Name both addresses of a mail server
  cloudnet.failover.linode_rdns:
    address: [192.0.2.10, "2001:db8::10"]
    rdns: mail.example.com

- name: Name several addresses at once
  cloudnet.failover.linode_rdns:
    entries:
      - {address: 192.0.2.20, rdns: web-2.example.com}
      - {address: "2001:db8:1::80", rdns: www.example.com}

- name: Reset a name, unless someone has changed it since
  cloudnet.failover.linode_rdns:
    address: 192.0.2.20
    rdns: web-2.example.com
    state: absent
"""

RETURN = r"""
extends_documentation_fragment:
  - cloudnet.failover.common
addresses:
  description: Each address with its resulting name.
  returned: success
  type: list
  elements: dict
  sample: [{address: 192.0.2.10, rdns: mail.example.com}]
"""

from ..module_utils._core.ansible_module import StateModule
from ..module_utils._core.rdns_options import RDNS_OPTIONS, RDNS_RULES
from ..module_utils._linode.provider import DNS_PROVIDER
from ..module_utils._linode.rdns import create_rdns_reconciler

MODULE = StateModule(
    DNS_PROVIDER,
    create_rdns_reconciler,
    RDNS_OPTIONS,
    **RDNS_RULES,
)
main = MODULE.main

if __name__ == "__main__":
    main()
