---
- name: Replace the retired members
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Move the addresses of retired owners to the master
      cloudnet.failover.linode_ip_assign:
        assignments: "{{ _failover_host_plan.cloud.arguments.assignments }}"
        shared_with: "{{ _failover_host_plan.cloud.arguments.linodes }}"
      when: _failover_host_plan.cloud.arguments.assignments is truthy

    - name: Remove the shares of retired members
      cloudnet.failover.ip_share:
        linode: "{{ _failover_host_plan.cloud.arguments.obsolete_sharers }}"
        ips: "{{ _failover_host_plan.cloud.arguments.prefixes }}"
        state: absent
      when: _failover_host_plan.cloud.arguments.obsolete_sharers is truthy
