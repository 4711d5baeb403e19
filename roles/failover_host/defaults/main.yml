---
failover_host_state: present
failover_host_check_timeout: 2
failover_host_check_fall: 2
failover_host_check_rise: 2
failover_host_sticky: true
failover_host_advert_interval: 0.2
failover_host_bgp_hold_time: 9
failover_host_reach_timeout: 45
failover_host_timeout: 90
failover_host_gce_interface: nic0
failover_host_gce_cloud_nat: false
failover_host_retired: []
failover_host_fail_open: true
failover_host_manage_firewall: true
failover_host_promote_timeout: 30
