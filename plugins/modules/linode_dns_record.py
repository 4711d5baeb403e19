#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: linode_dns_record
short_description: Manage records in Linode's DNS
version_added: 2.0.0
description:
  - Manages one record, a list, or whole zones, in domains that exist already.
  - The types are A, AAAA, CAA, CNAME, MX, NS, PTR, SRV and TXT. The SOA and Linode's own apex NS records are implicit.
  - Linode stores only the TTLs 30, 120, 300, 3600, 7200, 14400, 28800, 57600, 86400, 172800, 345600, 604800, 1209600
    and 2419200. Any other is rounded up, with a warning. V(0) or V(auto), the default, selects the domain's TTL.
  - Linode has no transactions, so each value is one request. Values are updated in place, and created before others are
    deleted. Only a change between CNAME and another type leaves a name without a record, for one request.
  - Linode accepts duplicate records, so tasks with the same O(lock_dir) are serialized for each name.
  - The module rejects what Linode cannot store, such as a priority above 255, CAA flags, a target of one label, or a
    name with more than 100 characters before the zone. A domain holds at most 12,000 records.
author: cloudnet.failover maintainers (!UNKNOWN)
requirements:
  - dnspython
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
  - cloudnet.failover.linode
  - cloudnet.failover.dns
  - cloudnet.failover.dns.writer
seealso:
  - module: cloudnet.failover.linode_dns_record_info
  - module: cloudnet.failover.linode_rdns
"""

EXAMPLES = r"""
- name: Point a name at exactly these addresses
  cloudnet.failover.linode_dns_record:
    zone: example.com
    name: www
    value: [192.0.2.50, "2001:db8:1::80"]
    ttl: 30
    exclusive: true

- name: Manage several records in one task
  cloudnet.failover.linode_dns_record:
    zone: example.com
    ttl: 300
    records:
      - {name: app, type: CNAME, value: www.example.com}
      - {name: "@", type: MX, value: 10 mail.example.com}
      - {name: "@", type: TXT, value: v=spf1 mx -all}
      - {name: _sip._tcp.eu, type: SRV, value: 10 20 5060 sip.example.com}

- name: Remove a record set
  cloudnet.failover.linode_dns_record:
    name: app.example.com
    type: CNAME
    state: absent
"""

RETURN = r"""
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.dns
"""

from ..module_utils._dns.modules import create_record_module
from ..module_utils._linode.dns_backend import LinodeBackend
from ..module_utils._linode.provider import DNS_PROVIDER

MODULE = create_record_module(DNS_PROVIDER, LinodeBackend)
main = MODULE.main

if __name__ == "__main__":
    main()
