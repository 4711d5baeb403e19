---
DOCUMENTATION:
  name: from_zone_file
  short_description: Turn a BIND zone file into records
  description:
    - Converts the text of a zone file to items for the C(records) option of M(cloudnet.failover.cf_record),
      M(cloudnet.failover.gce_dns_record) and M(cloudnet.failover.linode_dns_record).
    - It leaves out the SOA, the zone's own NS records, and the records that a DNSSEC signer or a zone transfer
      generates. Glue outside the zone, and SPF records beside TXT, are left out with a warning.
    - A name that probably lacks its final dot is an error.
    - It reads the proxy status, tags and comments of Cloudflare's export.
    - It follows C($ORIGIN), C($TTL) and C($GENERATE), and refuses C($INCLUDE).
    - The text may expand to 20 million characters and 100,000 records. A C($GENERATE) template may have 255 characters.
  author: cloudnet.failover maintainers (!UNKNOWN)
  positional: zone
  options:
    _input:
      description: The text of the file.
      type: str
      required: true
    zone:
      description: The zone's name. Only a file with relative names and no C($ORIGIN) needs it.
      type: str
    comments:
      description: Whether the remark at the end of a record's line becomes its comment.
      type: bool
      default: true
  requirements: [dnspython >= 2.6, netaddr >= 1.0]

EXAMPLES: |
  - name: Make the zone match its file
    cloudnet.failover.cf_record:
      zone: example.com
      records: "{{ lookup('file', 'example.com.zone') | cloudnet.failover.from_zone_file('example.com') }}"
      purge: true

RETURN:
  _value:
    description:
      - One item for each record, with C(name) (full, with a final dot), C(type), C(value) and C(line).
      - It has C(ttl), C(proxied), C(comment), C(tags) and C(settings) where the file gives them.
      - For an item with C(line), the record modules name the line in errors, and adapt the TTL and the comment to the
        provider's limits.
    type: list
    elements: dict
