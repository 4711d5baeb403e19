---
- name: Write DNS
  delegate_to: localhost
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Write the DNS records
      action: "{{ _failover_ip_dns_target.zone.record_module }}"
      args:
        zone: "{{ _failover_ip_dns_target.zone.name or omit }}"
        records: "{{ _failover_ip_dns.records }}"
      when: _failover_ip_dns.records is truthy
      register: _failover_ip_dns_records

    - name: Write the reverse DNS
      action: "{{ _failover_ip_dns.rdns_module }}"
      args:
        address: "{{ _failover_ip_dns.rdns }}"
        rdns: "{{ _failover_ip_dns.name }}"
        state: "{{ _failover_ip_dns.state }}"
      when: _failover_ip_dns.rdns is truthy
      register: _failover_ip_rdns_result
