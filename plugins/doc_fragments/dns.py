"""The options and return values that the DNS record modules of all providers share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  zone:
    description:
      - The DNS name of the zone, in Unicode or Punycode.
      - Without it, names must be full, and each belongs to the closest enclosing zone that the credential can access.
    type: str
    aliases: [domain]
"""

    READER = r"""
options:
  name:
    description: Only these names, relative to O(zone) or in full. V(@) is the apex. An empty list selects nothing.
    type: list
    elements: raw
    aliases: [names, record]
  type:
    description: Only these types, case-insensitive.
    type: list
    elements: str
    aliases: [types]
"""

    WRITER = r"""
options:
  name:
    description:
      - The record's name, relative to the zone or in full. A name with a final dot must be in the zone.
      - Defaults to V(@), the apex. Removing records needs an explicit name.
    type: raw
    aliases: [record]
  type:
    description:
      - One of the types in the module's description, case-insensitive.
      - Addresses need none, and may then be of both families.
    type: str
  value:
    description:
      - One value or a list, as zone-file text, such as V(10 20 5060 sip.example.com). Host names in it are full.
      - A string is one value, except that addresses are split at commas and spaces.
      - TXT is taken literally unless it starts and ends with a double quote. Long text is split as DNS requires.
      - With O(state=absent), omitting it removes every record of the name and type, and an empty list removes none.
    type: raw
    aliases: [content]
  data:
    description:
      - One value as named fields, instead of O(value). An unknown field is an error that lists the type's fields.
      - For SRV, C(service), C(proto) and C(name) complete the record's name.
    type: dict
  priority:
    description:
      - The priority of an MX, SRV or URI value, or of O(data), that lacks one.
      - An MX value that is only a host matches that host's record at any priority. Without this option the record
        keeps its priority, and a new one gets V(1).
      - With O(state=absent), this option limits the removal of that host to one priority.
    type: int
  ttl:
    description:
      - Seconds, or a duration such as V(5m), within the limits in the module's description.
      - If omitted, a record keeps its TTL, and a new one takes that of the records that it joins or replaces.
    type: raw
  owner:
    description:
      - Marks the values as owned by a role or another program, so that O(purge) keeps them.
      - Truncated at 81 characters. An empty string removes the mark. If omitted, a record keeps it.
    type: str
    version_added: 2.0.0
  switched:
    description:
      - Marks the values as set by a switch-over, so that the roles do not revert them and O(purge) keeps them.
      - If omitted, a record keeps the mark.
    type: bool
    version_added: 2.0.0
  exclusive:
    description:
      - Also remove the other values of the name and type, and duplicate records.
      - A CNAME then replaces the name's A and AAAA records, and those replace a CNAME.
    type: bool
    default: false
    aliases: [solo]
  records:
    description:
      - Many records, in any number of zones, instead of O(value) or O(data). At most 100,000 items.
      - Each is a mapping of the options that describe a record, with O(zone), O(exclusive) and O(state). The task's own
        options are their defaults.
      - Items of one name and type are merged. Items that contradict each other are rejected.
      - An item is imported if it has C(line), as from a zone file, or the C(provider) of another provider's info
        module. Its TTL is then adapted to the provider's limits, and options that the provider lacks are ignored, each
        with a warning.
    type: list
    elements: raw
  purge:
    description:
      - Delete the records that O(records) does not list, in the zones that the task or an item names with O(zone).
      - It keeps the SOA, the apex NS records, and records marked with O(owner) or O(switched), as those of this
        collection's roles are. It refuses to empty a zone.
    type: bool
    default: false
  purge_ignore:
    description:
      - Names that O(purge) keeps, relative or full, with the wildcards C(*) and C(?).
      - Strings are split at commas and spaces.
    type: list
    elements: str
  max_deletes:
    description: If O(purge) would delete more records than this, the task fails before it writes.
    type: int
    default: 10
notes:
  - A new value replaces a record that would otherwise be deleted, in place, and keeps the attributes that the task
    omits.
"""

    RETURN = r"""
records:
  description:
    - One item for each value, sorted by zone, name, type and value. Each is valid in C(records) for every provider.
    - A module that writes returns the records of each name and type that the task specifies, as they are after it.
  returned: success
  type: list
  elements: dict
  contains:
    provider:
      description: V(cloudflare), V(gce) or V(linode).
      type: str
      version_added: 2.0.0
    zone:
      description: The zone's name, in Punycode.
      type: str
      sample: example.com
    name:
      description: The full name, in Punycode and without a final dot.
      type: str
      sample: www.example.com
    type:
      description: The type, in upper case.
      type: str
      sample: MX
    value:
      description: The value as zone-file text. TXT is plain text unless it needs quotes.
      type: str
      sample: 10 mail.example.com
    ttl:
      description: Seconds. V(1) on Cloudflare and V(0) on Linode mean automatic.
      type: int
    served_ttl:
      description: The TTL that name servers return, which differs from C(ttl) only if that is automatic.
      type: int
      version_added: 2.0.0
    owner:
      description: The role or program that owns the record, or an empty string.
      type: str
      version_added: 2.0.0
    switched:
      description: Whether a switch-over set the value.
      type: bool
      version_added: 2.0.0
    proxied:
      description: Whether Cloudflare proxies the traffic.
      returned: on Cloudflare
      type: bool
    comment:
      description: The comment, including any marks, or an empty string.
      returned: on Cloudflare
      type: str
    tags:
      description: The tags, sorted.
      returned: on Cloudflare
      type: list
      elements: str
    settings:
      description: The settings that are enabled.
      returned: on Cloudflare
      type: dict
"""
