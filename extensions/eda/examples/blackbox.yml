---
modules:
  # Like failover_switch_check_url, it accepts a redirect and does not verify the certificate.
  site:
    prober: http
    timeout: 1500ms
    http:
      valid_status_codes: [200, 204, 301, 302, 303, 307, 308]
      follow_redirects: false
      tls_config:
        insecure_skip_verify: true
