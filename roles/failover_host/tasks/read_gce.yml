---
- name: Read the instances and the holders of the addresses
  cloudnet.failover.gce_alias_ip_info:
    instances: "{{ _failover_host_spec.query.instances }}"
    aliases: "{{ _failover_host_spec.query.addresses }}"
    external_addresses: "{{ _failover_host_spec.query.addresses }}"
    forwarded_addresses: "{{ _failover_host_spec.query.addresses }}"
    ignore_forbidden_rules: "{{ _failover_host_spec.query.ignore_forbidden_rules }}"
    ignore_unreachable: "{{ _failover_host_spec.query.ignore_unreachable }}"
  register: _failover_host_cloud
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
