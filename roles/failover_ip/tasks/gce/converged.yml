---
- name: Add the secondary range
  cloudnet.failover.gce_secondary_range:
    subnetwork: "{{ _failover_host_plan.cloud.arguments.secondary_range.subnetwork }}"
    name: "{{ _failover_host_plan.cloud.arguments.secondary_range.name }}"
    cidr: "{{ _failover_host_plan.cloud.arguments.secondary_range.cidr }}"
  register: _failover_ip_network
  when: _failover_host_plan.cloud.arguments.secondary_range is truthy
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
