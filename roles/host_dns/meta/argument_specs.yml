---
argument_specs:
  main:
    short_description: Give a whole inventory its DNS records and reverse DNS
    description:
      - Creates A and AAAA records on Cloudflare, Cloud DNS or Linode DNS, and matching reverse DNS on Linode or GCE,
        in the same few tasks for any number of hosts.
      - The outcome is published with C(set_stats) as C(host_dns_result). It has C(names) (their number),
        C(records_changed), C(rdns_changed) and C(pruned) (the hosts whose records were pruned).
    author: cloudnet.failover maintainers
    options:
      host_dns_hosts:
        description: Inventory groups or hosts.
        type: raw
        default: [all]
      host_dns_name:
        description: Set for a host. Its DNS name, relative to the zone or in full. By default, its inventory name.
        type: raw
      host_dns_addresses:
        description: Set for a host. The addresses to publish. By default, its C(ansible_host), if that is a public address.
        type: raw
      host_dns_zone:
        description: The zone that names are relative to. Without it, each full name finds its own zone.
        type: raw
      host_dns_dns_provider:
        description: The DNS provider of the zone, V(cloudflare), V(gce) or V(linode).
        type: raw
        default: cloudflare
        version_added: 2.0.0
      host_dns_state:
        description: V(present), or V(absent) to remove the records and reset the reverse DNS.
        type: raw
        default: present
      host_dns_ttl:
        description: The records' TTL in seconds. By default a record keeps its TTL, and a new one has the provider's default.
        type: raw
      host_dns_replace:
        description: Whether to replace records that this role did not create, instead of failing.
        type: raw
        default: false
      host_dns_rdns:
        description: Whether to set reverse DNS for public addresses.
        type: raw
        default: true
      host_dns_rdns_hosts:
        description: The groups or hosts that get reverse DNS. By default, all.
        type: raw
      host_dns_rdns_provider:
        description: The cloud that has the hosts' addresses, V(linode) or V(gce). A host's own value takes precedence.
        type: raw
        default: linode
        version_added: 2.0.0
      host_dns_prune:
        description:
          - Whether to delete the role's records, in O(host_dns_zone), of hosts that have left the inventory.
          - Nothing is pruned under C(--limit), or from another inventory.
        type: raw
        default: false
        version_added: 2.0.0
      host_dns_max_deletes:
        description: If O(host_dns_prune) would delete more records than this, the role fails before it writes.
        type: raw
        default: 10
        version_added: 2.0.0
      host_dns_inventory_id:
        description:
          - A name of up to 20 characters that marks the records of this inventory, for O(host_dns_prune).
          - By default it is derived from the controller's host name and the inventory's paths, or from the AWX inventory.
        type: raw
        version_added: 2.0.0
