---
global:
  evaluation_interval: 500ms

rule_files:
  - dns_failover.rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: [127.0.0.1:9093]

scrape_configs:
  - job_name: dns_failover
    scrape_interval: 2s
    scrape_timeout: 2s
    metrics_path: /probe
    params:
      module: [site]
      # The Host header and the TLS server name.
      hostname: [www.example.com]
    static_configs:
      # Every address of every site, never the name itself.
      - targets:
          - https://192.0.2.50/health
          - https://[2001:db8:50::1]/health
          - https://203.0.113.10/health
    relabel_configs:
      - source_labels: [__address__]
        target_label: __param_target
      - source_labels: [__param_target]
        target_label: instance
      - target_label: __address__
        replacement: 127.0.0.1:9115
