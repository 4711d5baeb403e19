---
galaxy_info:
  author: The cloudnet.failover maintainers
  description: Show the master and the members of every failover address
  license: GPL-3.0-or-later
  min_ansible_version: "2.22"
dependencies: []
