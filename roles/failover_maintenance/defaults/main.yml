---
failover_maintenance_state: present
failover_maintenance_timeout: 120
failover_maintenance_force: false
failover_maintenance_reach_timeout: 20
