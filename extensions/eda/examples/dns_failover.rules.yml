---
groups:
  - name: dns_failover
    rules:
      # At a scrape interval of 2 s, this takes at least two failed probes in a row.
      - alert: SiteDown
        expr: max_over_time(probe_success{job="dns_failover"}[6s]) == 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: SiteProbesMissing
        expr: up{job="dns_failover"} == 0 or absent(up{job="dns_failover"})
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: blackbox_exporter does not report, so DNS failover cannot trigger
