---
- name: Read the cloud
  ansible.builtin.include_tasks: "../../failover_host/tasks/read_{{ _failover_switch_spec.group.provider }}.yml"
  run_once: true
  vars:
    _failover_host_spec: "{{ _failover_switch_spec.group }}"

- name: Select the new host
  cloudnet.failover.internal_plan_api_switch:
    spec: "{{ _failover_switch_spec }}"
    group: "{{ _failover_switch_spec.group }}"
    cloud: "{{ _failover_host_cloud }}"
  register: _failover_switch_plan
  run_once: true

- name: Switch and verify
  run_once: true
  block:
    - name: Move the addresses
      ansible.builtin.include_tasks: "move_{{ _failover_switch_spec.group.provider }}.yml"
      vars:
        _failover_switch_moves: "{{ _failover_switch_plan.moves }}"

    - name: Verify and summarize
      ansible.builtin.import_tasks: verify.yml
  rescue:
    - name: Return the addresses to their previous holders
      ansible.builtin.include_tasks: "move_{{ _failover_switch_spec.group.provider }}.yml"
      vars:
        _failover_switch_moves: "{{ _failover_switch_plan.rollback_moves }}"

    - name: Report the failure
      ansible.builtin.import_tasks: fail.yml
