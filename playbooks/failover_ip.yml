---
- name: Set up a failover address
  hosts: "{{ failover_ip_hosts | default('all') | cloudnet.failover.internal_host_pattern(groups) }}"
  gather_facts: false
  roles:
    - cloudnet.failover.failover_ip
