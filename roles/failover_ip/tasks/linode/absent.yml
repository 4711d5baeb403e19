---
# Before the members stop announcing, so that the traffic returns directly to the owner.
- name: Remove the shares
  cloudnet.failover.ip_share:
    linode: "{{ _failover_host_plan.cloud.arguments.linodes | union(_failover_host_plan.cloud.arguments.obsolete_sharers) }}"
    ips: "{{ _failover_host_plan.cloud.arguments.prefixes }}"
    state: absent
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"

- name: Remove failover from the members
  ansible.builtin.import_tasks: ../../../failover_host/tasks/absent.yml
