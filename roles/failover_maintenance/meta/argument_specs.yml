---
# A variable with a default that is not text has the type raw, because Ansible would reject a blank survey answer for
# it. The role validates every value itself.
argument_specs:
  main:
    short_description: Take members out of their elections for maintenance, and back in
    description:
      - Acts on the play's hosts, for all of their addresses, and returns when it is safe to continue. It needs no cloud credential.
      - Maintenance is stored on the member. It survives reboots and runs of the other roles.
      - The outcome is published with C(set_stats) as C(failover_maintenance_result). It has C(state), C(hosts) (the members
        that it acted on) and C(masters) (the master of each address afterwards).
    version_added: 2.0.0
    author: cloudnet.failover maintainers
    options:
      failover_maintenance_hosts:
        description: All members of the group, as an inventory group or a list of hosts.
        type: list
        elements: str
        required: true
      failover_maintenance_state:
        description:
          - V(present) hands the addresses over and starts the maintenance. It fails if no other member can serve.
          - V(absent) ends it. It fails, and the host stays in maintenance, unless the host becomes a healthy standby.
        type: str
        default: present
      failover_maintenance_timeout:
        description: Seconds to wait for the handover, or for the host to become healthy.
        type: raw
        default: 120
      failover_maintenance_force:
        description: True starts the maintenance even if no other member can serve, which is an outage.
        type: raw
        default: false
      failover_maintenance_reach_timeout:
        description: Seconds after which a member that does not respond counts as unreachable.
        type: raw
        default: 20
