---
- name: Make a DNS zone match a zone file or a list of records
  # --limit would leave a play on localhost with no host. Every task runs once, on the controller, either way.
  hosts: "{{ 'all,localhost' if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  become: false
  run_once: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Check the variables
      cloudnet.failover.internal_parse_dns_sync_spec:
      register: _dns_sync_spec

    - name: Sync the zone
      action: "{{ _dns_sync_spec.zone.record_module }}"
      args:
        zone: "{{ _dns_sync_spec.zone.name }}"
        records: >-
          {{ lookup('ansible.builtin.file', _dns_sync_spec.file)
             | cloudnet.failover.from_zone_file(_dns_sync_spec.zone.name, comments=_dns_sync_spec.comments)
             if _dns_sync_spec.file else dns_sync_records }}
        exclusive: true
        purge: "{{ _dns_sync_spec.purge }}"
        purge_ignore: "{{ _dns_sync_spec.purge_ignore or omit }}"
        max_deletes: "{{ omit if _dns_sync_spec.max_deletes is none else _dns_sync_spec.max_deletes }}"
        expect_plan: "{{ dns_sync_expect_plan | default(omit) }}"
      delegate_to: localhost
      register: _dns_sync_write

    - name: Show the summary
      cloudnet.failover.internal_summarize_dns_sync:
        zone: "{{ _dns_sync_spec.zone }}"
        write: "{{ _dns_sync_write }}"
