---
galaxy_info:
  author: The cloudnet.failover maintainers
  description: Configure keepalived, and FRR on Linode, for a failover address
  license: GPL-3.0-or-later
  min_ansible_version: "2.22"
dependencies: []
