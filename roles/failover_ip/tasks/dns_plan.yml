---
- name: Plan DNS
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Parse the DNS name
      cloudnet.failover.internal_parse_failover_name:
      register: _failover_ip_dns_target

    - name: Read the DNS records
      action: "{{ _failover_ip_dns_target.zone.info_module }}"
      args:
        zone: "{{ _failover_ip_dns_target.zone.name or omit }}"
        name: "{{ _failover_ip_dns_target.name }}."
        type: [A, AAAA, CNAME]
      register: _failover_ip_dns_current

    - name: Plan the DNS records
      cloudnet.failover.internal_plan_failover_dns:
        target: "{{ _failover_ip_dns_target }}"
        records: "{{ _failover_ip_dns_current.records }}"
      register: _failover_ip_dns
