---
# The demo has no real hosts, so it does the cloud side alone. Without
# failover_ip_configure_hosts: false, the role also sets up keepalived and FRR.
- name: A failover address on Linode, with its name and reverse DNS
  hosts: linode_web
  gather_facts: false
  roles:
    - role: cloudnet.failover.failover_ip
      failover_ip_provider: linode
      failover_ip_address: 192.0.2.50
      failover_ip_hosts: linode_web
      failover_ip_name: www
      failover_ip_zone: example.com
      failover_ip_configure_hosts: false

- name: A failover alias on GCE, in a secondary range of its own
  hosts: gce_web
  gather_facts: false
  roles:
    - role: cloudnet.failover.failover_ip
      failover_ip_provider: gce
      failover_ip_address: 10.20.0.5
      failover_ip_hosts: gce_web
      failover_ip_secondary_range: {name: vips, cidr: 10.20.0.0/24}
      failover_ip_configure_hosts: false
