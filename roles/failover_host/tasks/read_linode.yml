---
- name: Read the Linodes and the addresses
  cloudnet.failover.linode_ip_info:
    linode: "{{ _failover_host_spec.query.linode }}"
    address: "{{ _failover_host_spec.query.address }}"
    ignore_missing: "{{ _failover_host_spec.query.ignore_missing }}"
  register: _failover_host_cloud
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
