---
DOCUMENTATION:
  name: internal_host_pattern
  short_description: Build the host pattern of a playbook (private to the playbooks)
  description:
    - Returns a pattern for the given groups and hosts. If one is unknown or empty, the pattern matches every host, so
      that the role runs and reports it.
    - This filter is private to the collection's playbooks and can change in any release.
  version_added: 2.0.0
  author: cloudnet.failover maintainers (!UNKNOWN)
  positional: groups
  options:
    _input:
      description: The names of groups and hosts.
      type: raw
      required: true
    groups:
      description: The inventory's groups.
      type: dict
      required: true

RETURN:
  _value:
    description: The host pattern.
    type: str
