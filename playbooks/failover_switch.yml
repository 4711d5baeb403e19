---
# On localhost, so that the play goes on whichever member is down.
- name: Move the traffic
  hosts: localhost
  gather_facts: false
  roles:
    - cloudnet.failover.failover_switch
