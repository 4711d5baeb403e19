---
- name: Manage the DNS of the hosts
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: List the names and addresses
      cloudnet.failover.internal_parse_host_dns_spec:
      register: _host_dns_spec

    - name: Read the DNS records
      action: "{{ _host_dns_spec.zone.info_module }}"
      args:
        zone: "{{ _host_dns_spec.zone.name or omit }}"
        name: "{{ _host_dns_spec.query_names or omit }}"
        type: [A, AAAA, CNAME]
      register: _host_dns_current

    # The next task reports an error, with the host that it concerns.
    - name: Read the reverse DNS
      action: "{{ _host_dns_rdns_task.module }}"
      args:
        entries: "{{ _host_dns_rdns_task.entries }}"
        state: "{{ _host_dns_spec.state }}"
      loop: "{{ _host_dns_spec.rdns_tasks }}"
      loop_control: &rdns_loop
        loop_var: _host_dns_rdns_task
        label: "{{ _host_dns_rdns_task.module }}"
      check_mode: true
      diff: false
      changed_when: false
      failed_when: false
      register: _host_dns_rdns_checks

    - name: Plan the changes
      cloudnet.failover.internal_plan_host_dns:
        spec: "{{ _host_dns_spec }}"
        records: "{{ _host_dns_current.records }}"
        rdns_checks: "{{ _host_dns_rdns_checks.results }}"
      register: _host_dns_plan

    - name: Write the DNS records
      action: "{{ _host_dns_spec.zone.record_module }}"
      args:
        zone: "{{ _host_dns_spec.zone.name or omit }}"
        records: "{{ _host_dns_plan.records }}"
      when: _host_dns_plan.records is truthy
      register: _host_dns_write

    - name: Write the reverse DNS
      action: "{{ _host_dns_rdns_task.module }}"
      args:
        entries: "{{ _host_dns_rdns_task.entries }}"
        state: "{{ _host_dns_spec.state }}"
      loop: "{{ _host_dns_plan.rdns_tasks }}"
      loop_control: *rdns_loop
      register: _host_dns_rdns_writes

    - name: Show the summary
      cloudnet.failover.internal_summarize_host_dns:
        overview: "{{ _host_dns_plan.overview }}"
        write: "{{ _host_dns_write }}"
        rdns_writes: "{{ _host_dns_rdns_writes.results }}"
