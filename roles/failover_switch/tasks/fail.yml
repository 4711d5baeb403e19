---
# A task that fails cannot publish the outcome.
- name: Show the summary
  cloudnet.failover.internal_summarize_switch:
    spec: "{{ _failover_switch_spec }}"
    plan: "{{ _failover_switch_plan }}"
    error: "{{ ansible_failed_result.results | default([]) | select('failed') | map(attribute='msg') | join(' ') or ansible_failed_result.msg }}"
  register: _failover_switch_summary

- name: Report the failure
  ansible.builtin.fail:
    msg: "{{ _failover_switch_summary.msg | join(' ') }}"
