---
- name: Parse the variables
  cloudnet.failover.internal_parse_maintenance:
  register: _failover_maintenance_spec
  any_errors_fatal: true

- name: Read the members and plan
  cloudnet.failover.internal_plan_maintenance:
    spec: "{{ _failover_maintenance_spec }}"
  register: _failover_maintenance_plan
  become: true
  run_once: true

- name: Start or end the maintenance
  cloudnet.failover.internal_set_maintenance:
    spec: "{{ _failover_maintenance_spec }}"
    plan: "{{ _failover_maintenance_plan }}"
  become: true
  # A rolling operation must stop at the first member that does not come back.
  any_errors_fatal: true

- name: Wait for a healthy master and show the summary
  cloudnet.failover.internal_verify_maintenance:
    spec: "{{ _failover_maintenance_spec }}"
    plan: "{{ _failover_maintenance_plan }}"
  become: true
  run_once: true
