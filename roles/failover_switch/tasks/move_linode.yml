---
- name: Assign the addresses
  cloudnet.failover.linode_ip_assign:
    assignments: "{{ _failover_switch_moves.assignments }}"
  when: _failover_switch_moves.assignments is truthy
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
