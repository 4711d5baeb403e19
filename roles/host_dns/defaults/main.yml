---
host_dns_hosts: [all]
host_dns_dns_provider: cloudflare
host_dns_state: present
host_dns_replace: false
host_dns_rdns: true
host_dns_rdns_provider: linode
host_dns_prune: false
host_dns_max_deletes: 10
