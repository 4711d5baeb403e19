#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gce_dns_record
short_description: Manage Google Cloud DNS records
version_added: 2.0.0
description:
  - Manages one value, one record set, a list of records, or whole zones.
  - The types are A, AAAA, ALIAS, CAA, CNAME, DNSKEY, DS, HTTPS, IPSECKEY, MX, NAPTR, NS, PTR, SPF, SRV, SSHFP, SVCB,
    TLSA and TXT. A TXT value can have 1,000 characters, including its quotes.
  - All values of a record set have one TTL, which defaults to 300 for a new set.
  - The changes to one name are atomic, and apply only if its record sets are still as they were read. Concurrent tasks
    therefore never lose each other's values.
  - The SOA, the apex NS and record sets with a routing policy are never changed.
  - The task returns once Cloud DNS has sent the change to its name servers.
author: cloudnet.failover maintainers (!UNKNOWN)
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
  - cloudnet.failover.gce
  - cloudnet.failover.gce.managed_zone
  - cloudnet.failover.dns
  - cloudnet.failover.dns.writer
seealso:
  - module: cloudnet.failover.gce_dns_record_info
"""

EXAMPLES = r"""
- name: Point a name at exactly these addresses
  cloudnet.failover.gce_dns_record:
    zone: example.com
    visibility: public
    name: www
    value: [192.0.2.10, "2001:db8::10"]
    exclusive: true

- name: Add several records to one managed zone, in one change
  cloudnet.failover.gce_dns_record:
    managed_zone: example-com
    records:
      - {name: "@", type: MX, value: 10 mail.example.com}
      - {name: "@", type: TXT, value: v=spf1 mx -all}

- name: Remove one value
  cloudnet.failover.gce_dns_record:
    managed_zone: example-com
    name: www
    value: "2001:db8::10"
    state: absent
"""

RETURN = r"""
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.dns
"""

from ..module_utils._dns.modules import create_record_module
from ..module_utils._gce.dns_backend import BACKEND_OPTIONS, CloudDnsBackend
from ..module_utils._gce.provider import DNS_PROVIDER

MODULE = create_record_module(DNS_PROVIDER, CloudDnsBackend, BACKEND_OPTIONS)
main = MODULE.main

if __name__ == "__main__":
    main()
