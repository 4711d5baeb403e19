---
- name: Take the new members out of the election
  cloudnet.failover.internal_deactivate_group:
    plan: "{{ _failover_host_plan }}"
  become: true
  run_once: true
