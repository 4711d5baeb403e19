---
# An address stays on its holder, and a forwarding rule keeps its target.
- name: Remove failover from the members
  ansible.builtin.import_tasks: ../../../failover_host/tasks/absent.yml
