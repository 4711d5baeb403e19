---
# A variable with a default that is not text has the type raw, because Ansible would reject a blank survey answer for
# it. The role validates every value itself.
argument_specs:
  main:
    short_description: Show the master and the members of every failover address
    description:
      - Reads every member and prints one table. It needs no cloud credential and no root, and changes nothing.
      - It fails unless each address has exactly one master, which is healthy and serves it. An unreachable member is a
        row of the table; it fails the role only if no other member lists it, as when a whole group is down.
      - The outcome is published with C(set_stats) as C(failover_status_result). C(masters) has the master of each address,
        or null unless there is exactly one. C(members) has one entry for each row, with C(host), C(addresses), C(state)
        (V(master), V(standby), V(fault), V(maintenance), V(unreachable), or V(unknown) if the host was reached but could not
        be read), C(reason), C(serving), C(seconds_since_change) and C(version).
    version_added: 2.0.0
    author: cloudnet.failover maintainers
    options:
      failover_status_hosts:
        description: The members, as inventory groups or hosts. They may belong to several failover groups.
        type: list
        elements: str
        required: true
      failover_status_require_standby:
        description: True also fails if an address has no standby.
        type: raw
        default: false
      failover_status_reach_timeout:
        description: Seconds after which a member that does not respond counts as unreachable. Once each address has a
          healthy master, the role waits only a few seconds for the other members.
        type: raw
        default: 20
