---
- name: Prepare the network
  ansible.builtin.import_tasks: converged.yml

- name: Assign the addresses
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Create the forwarding rules and the target instances
      cloudnet.failover.gce_forwarding_rule:
        project: "{{ item.project }}"
        zone: "{{ item.zone }}"
        instance: "{{ item.instance }}"
        interface: "{{ item.interface }}"
        address: "{{ item.addresses }}"
        standby_instances: "{{ item.standby_instances }}"
        move: "{{ item.move }}"
      loop: "{{ _failover_host_plan.cloud.arguments.forwarding_rule }}"
      loop_control:
        label: "{{ item.instance }}"

    # With members, these two only validate: the master attaches the address after the election. Attaching an external
    # address now would cut its instance off from the package servers.
    - name: Assign the aliases that nobody holds
      cloudnet.failover.gce_alias_ip:
        project: "{{ item.project }}"
        zone: "{{ item.zone }}"
        instance: "{{ item.instance }}"
        interface: "{{ item.interface }}"
        aliases: "{{ item.addresses }}"
      loop: "{{ _failover_host_plan.cloud.arguments.alias }}"
      loop_control:
        label: "{{ item.instance }}"
      check_mode: "{{ _failover_host_spec.check_mode or _failover_host_spec.configure_hosts }}"

    - name: Assign the external addresses that nobody holds
      cloudnet.failover.gce_external_ip:
        project: "{{ item.project }}"
        zone: "{{ item.zone }}"
        instance: "{{ item.instance }}"
        interface: "{{ item.interface }}"
        address: "{{ item.addresses[0] }}"
      loop: "{{ _failover_host_plan.cloud.arguments.external }}"
      loop_control:
        label: "{{ item.instance }}"
      check_mode: "{{ _failover_host_spec.check_mode or _failover_host_spec.configure_hosts }}"

- name: Configure the members
  ansible.builtin.import_tasks: ../../../failover_host/tasks/configure.yml

- name: Wait until the master holds the address
  ansible.builtin.import_tasks: ../../../failover_host/tasks/verify.yml
