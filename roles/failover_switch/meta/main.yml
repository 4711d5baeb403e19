---
galaxy_info:
  author: The cloudnet.failover maintainers
  description: Move traffic to a chosen host, or to the first healthy one
  license: GPL-3.0-or-later
  min_ansible_version: "2.22"
dependencies: []
