---
# An alert only triggers a check. The name, the sites and the probe come from the inventory.
- name: Fail over by DNS
  hosts: all
  # Notifications queue up during a switch. A throttle would drop the one for a second outage.
  execution_strategy: sequential
  sources:
    - eda.builtin.webhook:
        host: "{{ DNS_FAILOVER_HOST | default('127.0.0.1', true) }}"
        port: "{{ DNS_FAILOVER_PORT | default(5000, true) }}"
        token: "{{ DNS_FAILOVER_TOKEN }}"
      filters:
        # The event becomes an extra variable of the playbook, so drop what the sender controls.
        - eda.builtin.json_filter:
            exclude_keys: [payload, headers, endpoint]
  rules:
    # A resolved alert matters too: after all sites were down, the first to recover must get the name.
    - name: Check the sites after any notification
      condition: event.meta is defined
      action:
        run_playbook:
          name: cloudnet.failover.failover_switch
          extra_vars:
            failover_switch_sticky: true
            failover_switch_to: ""
