---
- name: Write the DNS records
  action: "{{ _failover_switch_dns_target.zone.record_module }}"
  args:
    zone: "{{ _failover_switch_dns_target.zone.name or omit }}"
    records: "{{ _failover_switch_dns.records }}"
  # A failed write can be partial, so the records are read first. The summary reports the error.
  ignore_errors: "{{ not _failover_switch_dns.check_mode }}"
  register: _failover_switch_dns_write

- name: Verify the switch
  ansible.builtin.include_tasks: dns_verify.yml
  when: not _failover_switch_dns.check_mode
