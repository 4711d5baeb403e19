#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: linode_dns_record_info
short_description: Read records in Linode's DNS
version_added: 2.0.0
description:
  - Lists the records of a domain, or of some names, in the form that
    O(cloudnet.failover.linode_dns_record#module:records) takes.
  - The SOA and Linode's own apex NS records are implicit, and are not listed.
author: cloudnet.failover maintainers (!UNKNOWN)
requirements:
  - dnspython
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.common.reader
  - cloudnet.failover.linode
  - cloudnet.failover.dns
  - cloudnet.failover.dns.reader
seealso:
  - module: cloudnet.failover.linode_dns_record
"""

EXAMPLES = r"""
- name: Read a whole domain
  cloudnet.failover.linode_dns_record_info:
    zone: example.com
  register: zone

- name: Read the addresses of one name
  cloudnet.failover.linode_dns_record_info:
    name: www.example.com
    type: [A, AAAA]
  register: addresses
"""

RETURN = r"""
extends_documentation_fragment:
  - cloudnet.failover.dns
"""

from ..module_utils._dns.modules import create_info_module
from ..module_utils._linode.dns_backend import LinodeBackend
from ..module_utils._linode.provider import DNS_PROVIDER

MODULE = create_info_module(DNS_PROVIDER, LinodeBackend)
main = MODULE.main

if __name__ == "__main__":
    main()
