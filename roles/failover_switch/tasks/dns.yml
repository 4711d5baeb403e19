---
- name: Switch by DNS
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Parse the DNS name
      cloudnet.failover.internal_parse_switch_name:
      register: _failover_switch_dns_target

    - name: Read the DNS records
      action: "{{ _failover_switch_dns_target.zone.info_module }}"
      args:
        zone: "{{ _failover_switch_dns_target.zone.name or omit }}"
        name: "{{ _failover_switch_dns_target.name }}."
        type: [A, AAAA, CNAME]
      register: _failover_switch_dns_current

    - name: Select the site
      cloudnet.failover.internal_plan_dns_switch:
        target: "{{ _failover_switch_dns_target }}"
        candidates: "{{ _failover_switch_spec.candidates }}"
        records: "{{ _failover_switch_dns_current.records }}"
      register: _failover_switch_dns

    - name: Point the name to the site
      ansible.builtin.include_tasks: dns_write.yml
      when: _failover_switch_dns.records is truthy

    - name: Show the summary
      cloudnet.failover.internal_summarize_dns_switch:
        switch: "{{ _failover_switch_dns }}"
      register: _failover_switch_dns_summary

    # A task that fails publishes no result, so this is a separate one.
    - name: Check the result
      ansible.builtin.assert:
        that: _failover_switch_dns.failure is none
        fail_msg: "{{ _failover_switch_dns_summary.msg | first }}"
        quiet: true
