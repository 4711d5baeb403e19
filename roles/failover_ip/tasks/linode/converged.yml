---
- name: Turn off Network Helper, which would put the address on its owner's interface
  cloudnet.failover.linode_network_helper:
    linode: "{{ _failover_host_plan.cloud.arguments.linodes }}"
    state: absent
  register: _failover_ip_network
  when: _failover_host_spec.configure_hosts
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
