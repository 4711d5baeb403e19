---
galaxy_info:
  author: The cloudnet.failover maintainers
  description: Give a whole inventory its DNS records and reverse DNS
  license: GPL-3.0-or-later
  min_ansible_version: "2.22"
dependencies: []
