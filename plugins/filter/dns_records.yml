---
DOCUMENTATION:
  name: dns_records
  short_description: Convert a nested map of names and addresses to records
  description:
    - Returns A and AAAA items for the C(records) option of the DNS record modules, from a map such as region, host,
      addresses.
    - The map may be 10 levels deep, and hold 200,000 keys and addresses.
  author: cloudnet.failover maintainers (!UNKNOWN)
  positional: name
  options:
    _input:
      description: Nested mappings that end in an IPv4 or IPv6 address, or in a list of them.
      type: dict
      required: true
    name:
      description:
        - A pattern for the names, in which V({0}) is the outermost key, V({1}) the next, and so on.
        - By default the keys are joined by dots, the innermost first. The key V(@) adds no label.
        - Addresses with the same name form one record set.
      type: str
  requirements: [dnspython >= 2.6, netaddr >= 1.0]

EXAMPLES: |
  - name: Create web1.eu, web2.eu and web1.us, and www with all their addresses
    cloudnet.failover.cf_record:
      zone: example.com
      records: "{{ servers | cloudnet.failover.dns_records + servers | cloudnet.failover.dns_records('www') }}"
      exclusive: true
    vars:
      servers:
        eu: {web1: [192.0.2.1, "2001:db8::1"], web2: 192.0.2.2}
        us: {web1: 198.51.100.1}

RETURN:
  _value:
    description: One item with C(name), C(type) and a list in C(value) for each name and address family.
    type: list
    elements: dict
