---
# With no keepalived to ask, these moves go through the clouds' APIs.
- name: Move an address that is not shared, on Linode
  hosts: localhost
  gather_facts: false
  roles:
    - role: cloudnet.failover.failover_switch
      failover_switch_provider: linode
      failover_switch_address: 192.0.2.60
      failover_switch_hosts: linode_web
      failover_switch_to: web-2
      failover_switch_keepalived: false

- name: Move the alias on GCE
  hosts: localhost
  gather_facts: false
  roles:
    - role: cloudnet.failover.failover_switch
      failover_switch_provider: gce
      failover_switch_address: 10.20.0.5
      failover_switch_hosts: gce_web
      failover_switch_to: app-2
      failover_switch_keepalived: false
