---
- name: Give the inventory's hosts their DNS names
  # --limit would leave a play on localhost with no host. Every task runs once, on the controller, either way.
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  vars:
    _host_dns_limit: "{{ ansible_play_hosts_all if ansible_limit is defined else [] }}"
  roles:
    - cloudnet.failover.host_dns
