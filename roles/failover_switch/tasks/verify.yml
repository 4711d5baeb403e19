---
- name: Probe the addresses from the controller
  cloudnet.failover.internal_verify_switch:
    spec: "{{ _failover_switch_spec }}"
  when: _failover_switch_spec.has_probe

- name: Show the summary
  cloudnet.failover.internal_summarize_switch:
    spec: "{{ _failover_switch_spec }}"
    plan: "{{ _failover_switch_plan }}"
