---
rule_files: [../../../extensions/prometheus/alerts.yml]
evaluation_interval: 30s
tests:
  - name: A healthy group with one failover raises no alert
    interval: 30s
    input_series:
      - {series: 'cloudnet_failover_heartbeat_timestamp_seconds{instance="a"}', values: 0+30x40}
      - {series: 'cloudnet_failover_heartbeat_timestamp_seconds{instance="b"}', values: 0+30x40}
      - {series: 'cloudnet_failover_master{instance="a",address="x"}', values: 1x10 0x29}
      - {series: 'cloudnet_failover_master{instance="b",address="x"}', values: 0x11 1x28}
      - {series: 'cloudnet_failover_serving{instance="a",address="x"}', values: 1x10 0x29}
      - {series: 'cloudnet_failover_serving{instance="b",address="x"}', values: 0x11 1x28}
      - {series: 'cloudnet_failover_healthy{instance="a",address="x"}', values: 1x10 0x3 1x25}
      - {series: 'cloudnet_failover_healthy{instance="b",address="x"}', values: 1x40}
      - {series: 'cloudnet_failover_state{instance="a",address="x",state="standby"}', values: 0x14 1x25}
      - {series: 'cloudnet_failover_state{instance="b",address="x",state="standby"}', values: 1x11 0x28}
      - {series: 'cloudnet_failover_transitions_total{instance="a",address="x"}', values: 2x10 3x3 4x25}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[20m])', eval_time: 20m, exp_samples: []}

  - name: A dead agent's file does not count as a master or a standby
    interval: 30s
    input_series:
      - {series: 'cloudnet_failover_heartbeat_timestamp_seconds{instance="a"}', values: 0x40}
      - {series: 'cloudnet_failover_master{instance="a",address="x"}', values: 1x40}
      - {series: 'cloudnet_failover_serving{instance="a",address="x"}', values: 1x40}
      - {series: 'cloudnet_failover_state{instance="a",address="y",state="standby"}', values: 1x40}
    alert_rule_test:
      - alertname: FailoverAgentStale
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: The agent on a has stopped updating its metrics.}
      - alertname: FailoverNoMaster
        eval_time: 3m
        exp_alerts: &no_master
          - exp_labels: {severity: critical, address: x}
            exp_annotations: {summary: No member serves x.}
      - alertname: FailoverNoStandby
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, address: y}
            exp_annotations: {summary: No member could take over y.}

  - name: A group whose members all stop reporting has no master
    interval: 30s
    input_series:
      - {series: 'cloudnet_failover_heartbeat_timestamp_seconds{instance="a"}', values: 0+30x4 stale}
      - {series: 'cloudnet_failover_master{instance="a",address="x"}', values: 1x4 stale}
      - {series: 'cloudnet_failover_serving{instance="a",address="x"}', values: 1x4 stale}
    alert_rule_test:
      - {alertname: FailoverNoMaster, eval_time: 2m, exp_alerts: []}
      - {alertname: FailoverNoMaster, eval_time: 5m, exp_alerts: *no_master}

  - name: Two masters, one of them unhealthy and flapping
    interval: 30s
    input_series:
      - {series: 'cloudnet_failover_heartbeat_timestamp_seconds{instance="a"}', values: 0+30x40}
      - {series: 'cloudnet_failover_heartbeat_timestamp_seconds{instance="b"}', values: 0+30x40}
      - {series: 'cloudnet_failover_master{instance="a",address="x"}', values: 1x40}
      - {series: 'cloudnet_failover_master{instance="b",address="x"}', values: 1x40}
      - {series: 'cloudnet_failover_healthy{instance="b",address="x"}', values: 0x40}
      - {series: 'cloudnet_failover_transitions_total{instance="b",address="x"}', values: 0+1x40}
    alert_rule_test:
      - alertname: FailoverMultipleMasters
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, address: x}
            exp_annotations: {summary: 2 members are master of x. Check that VRRP passes between them.}
      - alertname: FailoverMasterUnhealthy
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, address: x, instance: b}
            exp_annotations: {summary: "The master of x fails its health check, and no member can replace it."}
      - {alertname: FailoverFlapping, eval_time: 2m, exp_alerts: []}
      - alertname: FailoverFlapping
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, address: x}
            exp_annotations: {summary: A member of x changed its state more than 6 times in 15 minutes.}
