---
failover_status_require_standby: false
failover_status_reach_timeout: 20
