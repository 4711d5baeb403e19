---
- name: Inspect the members and plan
  cloudnet.failover.internal_plan_group:
    spec: "{{ _failover_host_spec }}"
    cloud: "{{ _failover_host_cloud }}"
    dns: "{{ _failover_ip_dns if _failover_host_spec.has_dns else omit }}"
  register: _failover_host_plan
  become: true
  run_once: true
