---
- name: Start or end the maintenance of members
  hosts: "{{ failover_maintenance_hosts | default('all') | cloudnet.failover.internal_host_pattern(groups) }}"
  gather_facts: false
  roles:
    - cloudnet.failover.failover_maintenance
