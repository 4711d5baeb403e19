---
galaxy_info:
  author: The cloudnet.failover maintainers
  description: Set up a failover address on Linode or GCE
  license: GPL-3.0-or-later
  min_ansible_version: "2.22"
dependencies: []
