---
failover_ip_state: present
failover_ip_dns_provider: cloudflare
failover_ip_repoint: false
failover_ip_publish_internal: false
failover_ip_allow_interruption: false
failover_ip_configure_hosts: true
failover_ip_gce_method: interface
