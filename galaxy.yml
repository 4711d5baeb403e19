---
namespace: cloudnet
name: failover
version: 2.0.0
readme: README.md
authors:
  - The cloudnet.failover maintainers
description: Failover addresses, reverse DNS, IP ranges and DNS records on Linode, Google Compute Engine and Cloudflare
license:
  - GPL-3.0-or-later
tags: [cloud, networking, dns, failover, linode, gce, cloudflare, keepalived]
# Galaxy requires a URL. This reserved name stands in until the project has a public home.
repository: https://example.org/cloudnet/failover
build_ignore:
  - ".*"
  - "*.tar.gz"
  - "*__pycache__"
  - Makefile
  - changelogs/.plugin-cache.yaml
  - demo
  - pyproject.toml
  - requirements-dev.txt
  - tests
  - tools
