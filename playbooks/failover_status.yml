---
- name: Show the state of the failover groups
  # --limit would leave a play on localhost with no host. Either way, every task runs once.
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  roles:
    - cloudnet.failover.failover_status
