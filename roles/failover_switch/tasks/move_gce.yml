---
- name: Move the addresses
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Repoint the forwarding rules
      cloudnet.failover.gce_forwarding_rule:
        project: "{{ item.project }}"
        zone: "{{ item.zone }}"
        instance: "{{ item.instance }}"
        interface: "{{ item.interface }}"
        address: "{{ item.addresses }}"
        move: true
      loop: "{{ _failover_switch_moves.forwarding_rule }}"
      loop_control:
        label: "{{ item.instance }}"

    - name: Move the aliases
      cloudnet.failover.gce_alias_ip:
        project: "{{ item.project }}"
        zone: "{{ item.zone }}"
        instance: "{{ item.instance }}"
        interface: "{{ item.interface }}"
        aliases: "{{ item.addresses }}"
        move: true
      loop: "{{ _failover_switch_moves.alias }}"
      loop_control:
        label: "{{ item.instance }}"

    - name: Move the external addresses
      cloudnet.failover.gce_external_ip:
        project: "{{ item.project }}"
        zone: "{{ item.zone }}"
        instance: "{{ item.instance }}"
        interface: "{{ item.interface }}"
        address: "{{ item.addresses[0] }}"
        move: true
      loop: "{{ _failover_switch_moves.external }}"
      loop_control:
        label: "{{ item.instance }}"
