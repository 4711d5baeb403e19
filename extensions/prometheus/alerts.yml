---
# Prometheus alert rules for the metrics that failover_host_metrics_file enables.
groups:
  - name: cloudnet-failover
    rules:
      # node_exporter keeps serving the file of a dead agent, so the rules below count only members with a heartbeat.
      - record: instance:cloudnet_failover_agent_up:bool
        expr: time() - max by (instance) (cloudnet_failover_heartbeat_timestamp_seconds) < bool 90

      - alert: FailoverNoMaster
        # The second operand keeps an address known for an hour after all of its members have stopped reporting.
        expr: >-
          (
            sum by (address) (
              cloudnet_failover_master * cloudnet_failover_serving
              * on (instance) group_left instance:cloudnet_failover_agent_up:bool
            )
            or 0 * count by (address) (last_over_time(cloudnet_failover_master[1h]))
          ) == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: No member serves {{ $labels.address }}.

      - alert: FailoverMultipleMasters
        expr: >-
          sum by (address) (
            cloudnet_failover_master * on (instance) group_left instance:cloudnet_failover_agent_up:bool
          ) > 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} members are master of {{ $labels.address }}. Check that VRRP passes between them."

      - alert: FailoverMasterUnhealthy
        expr: cloudnet_failover_master == 1 and cloudnet_failover_healthy == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The master of {{ $labels.address }} fails its health check, and no member can replace it.

      - alert: FailoverNoStandby
        expr: >-
          sum by (address) (
            cloudnet_failover_state{state="standby"} * on (instance) group_left instance:cloudnet_failover_agent_up:bool
          ) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: No member could take over {{ $labels.address }}.

      - alert: FailoverAgentStale
        expr: instance:cloudnet_failover_agent_up:bool == 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The agent on {{ $labels.instance }} has stopped updating its metrics.

      - alert: FailoverFlapping
        expr: max by (address) (increase(cloudnet_failover_transitions_total[15m])) > 6
        labels:
          severity: warning
        annotations:
          summary: A member of {{ $labels.address }} changed its state more than 6 times in 15 minutes.
