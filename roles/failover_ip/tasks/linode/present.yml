---
- name: Validate the shares
  cloudnet.failover.ip_share:
    linode: "{{ _failover_host_plan.cloud.arguments.linodes }}"
    ips: "{{ _failover_host_plan.cloud.arguments.prefixes }}"
  when: _failover_host_spec.configure_hosts and _failover_host_plan.cloud.arguments.new_shares is truthy
  check_mode: true
  changed_when: false
  diff: false
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"

- name: Prepare the Linodes
  ansible.builtin.import_tasks: converged.yml

# Before the share, so that its interruption lasts only until BGP is up.
- name: Configure the members
  ansible.builtin.import_tasks: ../../../failover_host/tasks/configure.yml

- name: Replace the retired members
  ansible.builtin.include_tasks: retire.yml
  when: _failover_host_plan.cloud.arguments.assignments is truthy or _failover_host_plan.cloud.arguments.obsolete_sharers is truthy
  run_once: true

- name: Share and verify
  block:
    - name: Share the addresses
      cloudnet.failover.ip_share:
        linode: "{{ _failover_host_plan.cloud.arguments.linodes }}"
        ips: "{{ _failover_host_plan.cloud.arguments.prefixes }}"
      when: _failover_host_plan.cloud.arguments.new_shares is truthy
      delegate_to: localhost
      become: false
      run_once: true
      vars:
        ansible_become: false
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"

    - name: Wait for BGP
      ansible.builtin.import_tasks: ../../../failover_host/tasks/verify.yml
  rescue:
    - name: Remove the shares that this run created
      cloudnet.failover.ip_share:
        linode: "{{ item.linode }}"
        ips: "{{ item.prefix }}"
        state: absent
      loop: "{{ _failover_host_plan.cloud.arguments.new_shares }}"
      delegate_to: localhost
      become: false
      run_once: true
      vars:
        ansible_become: false
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"

    - name: Undo the enrollments
      ansible.builtin.import_tasks: ../../../failover_host/tasks/deactivate.yml
      when: _failover_host_plan.cloud.arguments.new_shares is truthy

    - name: Report the failure
      ansible.builtin.fail:
        msg: "{{ ansible_failed_result.msg }}"
      run_once: true
