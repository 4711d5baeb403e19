#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cf_record
short_description: Manage Cloudflare DNS records, from one to whole zones
description:
  - Creates, updates and deletes the records that the task specifies, and leaves all others unchanged.
  - The types are A, AAAA, CAA, CERT, CNAME, DNSKEY, DS, HTTPS, LOC, MX, NAPTR, NS, OPENPGPKEY, PTR, SMIMEA, SRV, SSHFP,
    SVCB, TLSA, TXT and URI.
  - O(ttl) is V(60) (V(30) on Enterprise) to V(86400), or V(1) or V(auto) for automatic, which is the default. It is
    ignored on a proxied record, whose TTL is always automatic.
  - A new record takes its proxy status from the records that it joins or replaces.
  - All changes to a name are one transaction. More changes than a batch holds are split, unless they both delete and
    create records of the name.
  - O(owner) and O(switched) are stored at the start of the comment. A record with another comment cannot have an owner.
  - O(purge) also keeps the records that other Cloudflare products manage, and all whose comment starts with
    C(cloudnet.failover).
author: cloudnet.failover maintainers (!UNKNOWN)
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.common.writer
  - cloudnet.failover.cloudflare
  - cloudnet.failover.dns
  - cloudnet.failover.dns.writer
options:
  proxied:
    description: Whether Cloudflare proxies the traffic to an A, AAAA or CNAME record.
    type: bool
  comment:
    description: The record's comment. An empty string removes it.
    type: str
  tags:
    description: All of the record's tags, each as C(name:value). They need a paid plan.
    type: list
    elements: str
  settings:
    description:
      - The flags C(ipv4_only) and C(ipv6_only) of a proxied record, or C(flatten_cname) of an unproxied CNAME.
      - They need a paid plan.
    type: dict
seealso:
  - module: cloudnet.failover.cf_record_info
  - plugin: cloudnet.failover.dns_records
    plugin_type: filter
  - plugin: cloudnet.failover.from_zone_file
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Point www at these addresses and no others
  cloudnet.failover.cf_record:
    zone: example.com
    name: www
    value: [192.0.2.1, 192.0.2.2]
    exclusive: true

- name: Add a service record
  cloudnet.failover.cf_record:
    zone: example.com
    name: _sip._tcp
    type: SRV
    value: 10 20 5060 sip.example.com

- name: Set many records at once
  cloudnet.failover.cf_record:
    zone: example.com
    ttl: 300
    records:
      - {name: app, type: CNAME, value: www.example.com, proxied: true}
      - {name: "@", type: MX, value: 10 mail.example.com}
      - {name: "@", type: TXT, value: v=spf1 mx -all}
      - {name: "@", type: CAA, data: {flags: 0, tag: issue, value: letsencrypt.org}}

- name: Remove one address
  cloudnet.failover.cf_record:
    name: www.example.com
    value: 192.0.2.2
    state: absent
"""

RETURN = r"""
extends_documentation_fragment:
  - cloudnet.failover.common
  - cloudnet.failover.dns
"""

from ..module_utils._cloudflare.community_general import check_separate_options
from ..module_utils._cloudflare.dns_backend import CloudflareBackend
from ..module_utils._cloudflare.provider import PROVIDER
from ..module_utils._dns.modules import create_record_module

MODULE = create_record_module(
    PROVIDER,
    CloudflareBackend,
    {
        "proxied": {"type": "bool"},
        "comment": {"type": "str"},
        "tags": {"type": "list", "elements": "str"},
        "settings": {"type": "dict"},
    },
    check_arguments=check_separate_options,
)
main = MODULE.main

if __name__ == "__main__":
    main()
