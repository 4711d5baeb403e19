---
- name: Take the members out of the election
  cloudnet.failover.internal_prepare_members:
    spec: "{{ _failover_host_spec }}"
    plan: "{{ _failover_host_plan }}"
  when: _failover_host_plan.installations is truthy or _failover_host_plan.retirements is truthy
  become: true
  run_once: true

- name: Remove the agent and the configuration
  cloudnet.failover.internal_install_member:
    directory: "{{ _failover_host_spec.directory.path }}"
  when: inventory_hostname in _failover_host_plan.installations
  become: true
  environment: "{{ _failover_host_spec.environment }}"
  any_errors_fatal: true
