---
- name: Configure the members
  ansible.builtin.import_tasks: configure.yml

- name: Verify the election
  ansible.builtin.import_tasks: verify.yml
