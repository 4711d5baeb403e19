---
route:
  receiver: operators
  routes:
    - receiver: dns_failover
      matchers: [alertname = SiteDown]
      # A group for each address, so that one outage never delays the notification of another.
      group_by: [instance]
      group_wait: 0s
      group_interval: 1s
      # Retries a switch that failed, such as during an outage of the DNS provider's API.
      repeat_interval: 30s
      continue: true
    - receiver: operators

receivers:
  # Add your pager or chat here.
  - name: operators

  - name: dns_failover
    webhook_configs:
      - url: http://127.0.0.1:5000/alerts
        send_resolved: true
        http_config:
          authorization:
            credentials_file: /etc/prometheus/dns_failover.token
