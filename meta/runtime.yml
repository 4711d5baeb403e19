---
requires_ansible: ">=2.22.0"

action_groups:
  cloudflare:
    - cf_record
    - cf_record_info
  gce:
    - gce_alias_ip
    - gce_alias_ip_info
    - gce_dns_record
    - gce_dns_record_info
    - gce_external_ip
    - gce_forwarding_rule
    - gce_rdns
    - gce_secondary_range
    - gce_secondary_range_info
  linode:
    - ip_share
    - linode_dns_record
    - linode_dns_record_info
    - linode_ip
    - linode_ip_assign
    - linode_ip_info
    - linode_ipv6_range
    - linode_network_helper
    - linode_rdns
