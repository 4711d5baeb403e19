---
- name: Remove retired members and merge sync groups
  cloudnet.failover.internal_prepare_members:
    spec: "{{ _failover_host_spec }}"
    plan: "{{ _failover_host_plan }}"
  when: _failover_host_plan.retirements is truthy or _failover_host_plan.merge_master is truthy
  become: true
  run_once: true

- name: Install on the members
  when: inventory_hostname in _failover_host_plan.installations
  become: true
  environment: "{{ _failover_host_spec.environment }}"
  # The cloud side must not go ahead with a member that is half set up.
  any_errors_fatal: true
  vars:
    _failover_host_installation: "{{ _failover_host_plan.installations[inventory_hostname] }}"
  block:
    # A new host has no package index, and check mode may not fetch one. The summary lists the packages.
    - name: Install the missing packages
      ansible.builtin.package:
        name: "{{ _failover_host_installation.packages }}"
        use: "{{ _failover_host_installation.package_manager }}"
        update_cache: true
      diff: false
      when: _failover_host_installation.packages is truthy and not _failover_host_spec.check_mode

    - name: Install the agent and the configuration
      cloudnet.failover.internal_install_member:
        directory: "{{ _failover_host_spec.directory.path }}"

- name: Hold a trial election and enroll the new members
  cloudnet.failover.internal_activate_group:
    spec: "{{ _failover_host_spec }}"
    plan: "{{ _failover_host_plan }}"
  when: _failover_host_plan.installations is truthy or _failover_host_plan.enrollments is truthy
  become: true
  run_once: true
