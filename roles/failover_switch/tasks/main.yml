---
- name: Parse the variables
  cloudnet.failover.internal_parse_switch:
  register: _failover_switch_spec
  run_once: true

- name: Switch
  ansible.builtin.include_tasks: "{{ _failover_switch_spec.method }}.yml"
  run_once: true
