---
- name: Read the members and select the new master
  cloudnet.failover.internal_plan_keepalived_switch:
    spec: "{{ _failover_switch_spec }}"
  register: _failover_switch_plan
  become: true
  run_once: true

- name: Switch and verify
  become: true
  run_once: true
  block:
    - name: Take over on the new master
      cloudnet.failover.internal_take_over:
        spec: "{{ _failover_switch_spec }}"
        plan: "{{ _failover_switch_plan }}"

    - name: Verify and summarize
      ansible.builtin.import_tasks: verify.yml
  rescue:
    - name: Return the addresses to their previous masters
      cloudnet.failover.internal_roll_back_takeover:
        plan: "{{ _failover_switch_plan }}"

    - name: Report the failure
      ansible.builtin.import_tasks: fail.yml
