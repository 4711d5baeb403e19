---
- name: Parse the variables
  ansible.builtin.import_tasks: parse.yml

- name: Read the cloud
  ansible.builtin.include_tasks: "read_{{ _failover_host_spec.provider }}.yml"
  run_once: true

- name: Inspect the members and plan
  ansible.builtin.import_tasks: plan.yml

- name: Apply the plan
  ansible.builtin.include_tasks: "{{ _failover_host_plan.phase }}.yml"
  when: _failover_host_plan.phase != 'converged'

- name: Show the summary
  cloudnet.failover.internal_summarize_group:
    spec: "{{ _failover_host_spec }}"
    plan: "{{ _failover_host_plan }}"
    election: "{{ _failover_host_election if _failover_host_plan.phase == 'present' else _failover_host_plan.election }}"
  run_once: true

- name: Check that the member was reachable
  ansible.builtin.import_tasks: check_reachable.yml
