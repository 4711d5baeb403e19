---
- name: Verify that each address has one healthy master
  cloudnet.failover.internal_verify_group:
    spec: "{{ _failover_host_spec }}"
    plan: "{{ _failover_host_plan }}"
  register: _failover_host_election
  become: true
  run_once: true
