---
- name: Parse the variables
  cloudnet.failover.internal_parse_group:
    role: "{{ ansible_role_name | split('.') | last }}"
  register: _failover_host_spec
  any_errors_fatal: true
