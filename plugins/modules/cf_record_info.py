#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cf_record_info
short_description: Read Cloudflare DNS records
description:
  - Lists the records of a zone, or of some names, in the form that O(cloudnet.failover.cf_record#module:records) takes.
author: cloudnet.failover maintainers (!UNKNOWN)
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.common.reader
  - cloudnet.failover.cloudflare
  - cloudnet.failover.dns
  - cloudnet.failover.dns.reader
seealso:
  - module: cloudnet.failover.cf_record
"""

EXAMPLES = r"""
- name: Read a whole zone
  cloudnet.failover.cf_record_info:
    zone: example.com
  register: zone

- name: Read the addresses of two names
  cloudnet.failover.cf_record_info:
    name: [www.example.com, example.com]
    type: [A, AAAA]
  register: addresses
"""

RETURN = r"""
extends_documentation_fragment:
  - cloudnet.failover.dns
"""

from ..module_utils._cloudflare.dns_backend import CloudflareBackend
from ..module_utils._cloudflare.provider import PROVIDER
from ..module_utils._dns.modules import create_info_module

MODULE = create_info_module(PROVIDER, CloudflareBackend)
main = MODULE.main

if __name__ == "__main__":
    main()
