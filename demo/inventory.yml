---
# Each host has the name of its Linode or instance.
linode_web:
  hosts:
    web-1: {ansible_host: 192.0.2.11}
    web-2: {ansible_host: 192.0.2.12}
gce_web:
  hosts:
    app-1: {ansible_host: 10.128.0.11}
    app-2: {ansible_host: 10.128.0.12}
