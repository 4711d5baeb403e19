---
- name: Check that the member was reachable
  ansible.builtin.assert:
    that: inventory_hostname not in _failover_host_plan.unreachable_members
    fail_msg: >-
      {{ inventory_hostname }} was unreachable and is left as it was, still a member
      ({{ _failover_host_plan.unreachable_members[inventory_hostname] | default('') }}); run again when it is back.
    quiet: true
