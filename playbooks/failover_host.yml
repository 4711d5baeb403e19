---
- name: Set up the host side of a failover address
  hosts: "{{ failover_host_hosts | default('all') | cloudnet.failover.internal_host_pattern(groups) }}"
  gather_facts: false
  roles:
    - cloudnet.failover.failover_host
