---
- name: Read every member
  cloudnet.failover.internal_report_status:
  register: _failover_status_report
  become: false
  run_once: true

- name: Check that each address has one healthy master
  ansible.builtin.assert:
    that: _failover_status_report.errors is falsy
    fail_msg: "{{ _failover_status_report.errors | join(' ') }}"
    quiet: true
  run_once: true
