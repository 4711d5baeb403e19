---
failover_switch_sticky: false
failover_switch_dns_provider: cloudflare
failover_switch_check_timeout: 2
failover_switch_check_fall: 3
failover_switch_check_interval: 0.5
failover_switch_reach_timeout: 20
failover_switch_timeout: 120
failover_switch_verify_timeout: 30
failover_switch_keepalived: true
