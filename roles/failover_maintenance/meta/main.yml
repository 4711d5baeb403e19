---
galaxy_info:
  author: The cloudnet.failover maintainers
  description: Take members out of their elections for maintenance, and back in
  license: GPL-3.0-or-later
  min_ansible_version: "2.22"
dependencies: []
