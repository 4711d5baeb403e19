---
- name: Run the collection's playbook
  ansible.builtin.import_playbook: cloudnet.failover.failover_maintenance
