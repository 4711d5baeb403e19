---
- name: Parse the variables
  ansible.builtin.import_tasks: ../../failover_host/tasks/parse.yml

- name: Read the cloud
  ansible.builtin.include_tasks: "../../failover_host/tasks/read_{{ _failover_host_spec.provider }}.yml"
  run_once: true

- name: Plan DNS
  ansible.builtin.include_tasks: dns_plan.yml
  when: _failover_host_spec.has_dns
  run_once: true

- name: Inspect the members and plan
  ansible.builtin.import_tasks: ../../failover_host/tasks/plan.yml

- name: Apply the plan
  ansible.builtin.include_tasks: "{{ _failover_host_spec.provider }}/{{ _failover_host_plan.phase }}.yml"

- name: Write DNS
  ansible.builtin.include_tasks: dns.yml
  when: _failover_host_spec.has_dns
  run_once: true

- name: Show the summary
  cloudnet.failover.internal_summarize_group:
    spec: "{{ _failover_host_spec }}"
    plan: "{{ _failover_host_plan }}"
    election: "{{ _failover_host_election if _failover_host_plan.phase == 'present' else _failover_host_plan.election }}"
    dns: "{{ _failover_ip_dns if _failover_host_spec.has_dns else omit }}"
    other_changes:
      network settings: "{{ _failover_host_spec.is_present and _failover_ip_network is changed }}"
      DNS records: "{{ _failover_host_spec.has_dns and _failover_ip_dns_records is changed }}"
      reverse DNS: "{{ _failover_host_spec.has_dns and _failover_ip_rdns_result is changed }}"
  run_once: true

- name: Check that the member was reachable
  ansible.builtin.import_tasks: ../../failover_host/tasks/check_reachable.yml
