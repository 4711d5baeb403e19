#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gce_dns_record_info
short_description: Read Google Cloud DNS records
version_added: 2.0.0
description:
  - Lists the records of a zone, or of some names, in the form that O(cloudnet.failover.gce_dns_record#module:records)
    takes.
  - The SOA and the apex NS are omitted. A warning names the record sets that have a routing policy.
author: cloudnet.failover maintainers (!UNKNOWN)
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.common.reader
  - cloudnet.failover.gce
  - cloudnet.failover.gce.managed_zone
  - cloudnet.failover.dns
  - cloudnet.failover.dns.reader
seealso:
  - module: cloudnet.failover.gce_dns_record
"""

EXAMPLES = r"""
- name: Read a whole managed zone
  cloudnet.failover.gce_dns_record_info:
    managed_zone: example-com
  register: zone

- name: Read the public addresses of a name
  cloudnet.failover.gce_dns_record_info:
    name: www.example.com
    type: [A, AAAA]
    visibility: public
  register: addresses
"""

RETURN = r"""
extends_documentation_fragment:
  - cloudnet.failover.dns
"""

from ..module_utils._dns.modules import create_info_module
from ..module_utils._gce.dns_backend import BACKEND_OPTIONS, CloudDnsBackend
from ..module_utils._gce.provider import DNS_PROVIDER

MODULE = create_info_module(DNS_PROVIDER, CloudDnsBackend, BACKEND_OPTIONS)
main = MODULE.main

if __name__ == "__main__":
    main()
