---
- name: Probe the site
  cloudnet.failover.internal_verify_dns_switch:
    switch: "{{ _failover_switch_dns }}"
  register: _failover_switch_dns

- name: Read the DNS records again
  action: "{{ _failover_switch_dns_target.zone.info_module }}"
  args:
    zone: "{{ _failover_switch_dns_target.zone.name or omit }}"
    name: "{{ _failover_switch_dns_target.name }}."
    type: [A, AAAA, CNAME]
  register: _failover_switch_dns_current

- name: Compare the records with the site
  cloudnet.failover.internal_reconcile_dns_switch:
    switch: "{{ _failover_switch_dns }}"
    write: "{{ _failover_switch_dns_write }}"
    records: "{{ _failover_switch_dns_current.records }}"
  register: _failover_switch_dns

# After a concurrent switch or a failed verification.
- name: Correct the records
  ansible.builtin.include_tasks: dns_write.yml
  when: _failover_switch_dns.records is truthy
