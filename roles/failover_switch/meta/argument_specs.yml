---
# A variable with a default that is not text has the type raw, because Ansible would reject a blank survey answer for
# it. The role validates every value itself.
argument_specs:
  main:
    short_description: Move traffic to a chosen host, or to the first healthy one
    description:
      - Moves an address within a cloud, or repoints a DNS name between clouds. It then verifies, and rolls back
        if that fails.
      - All addresses of a sync group move together.
      - The outcome is published with C(set_stats) as C(failover_switch_result). It has C(to) (the chosen host), C(moves)
        (each with C(address) or C(name), and C(from)) and C(went_back) (whether a failed switch was undone).
    author: cloudnet.failover maintainers
    options:
      failover_switch_hosts:
        description: The candidates, as an inventory group or a list of hosts, in order of preference.
        type: list
        elements: str
        required: true
      failover_switch_to:
        description: The host that gets the traffic. By default, the first healthy one.
        type: str
      failover_switch_sticky:
        description: Without O(failover_switch_to), true stays on the current host or site while it is healthy.
        type: raw
        default: false
        version_added: 2.0.0
      failover_switch_host_addresses:
        description: Set for a host in the inventory. Its addresses for DNS and for probes. By default, its C(ansible_host).
        type: raw
      failover_switch_address:
        description: The address, or addresses, to move. Give this or a name.
        type: raw
      failover_switch_name:
        description: The DNS name to repoint. Its A and AAAA records are replaced together.
        type: str
      failover_switch_zone:
        description: The DNS zone. A fully qualified name does not need it.
        type: str
      failover_switch_dns_provider:
        description: The DNS provider of the zone, V(cloudflare), V(gce) or V(linode).
        type: str
        default: cloudflare
        version_added: 2.0.0
      failover_switch_check_port:
        description: A TCP port to probe from the controller.
        type: str
      failover_switch_check_url:
        description: A URL to probe from the controller, at the address in question. The certificate is not checked.
        type: str
      failover_switch_check_timeout:
        description: Seconds that one probe may take.
        type: raw
        default: 2
      failover_switch_check_fall:
        description: The number of failed probes after which an address counts as down.
        type: raw
        default: 3
        version_added: 2.0.0
      failover_switch_check_interval:
        description: Seconds between the starts of those probes.
        type: raw
        default: 0.5
        version_added: 2.0.0
      failover_switch_reach_timeout:
        description: Seconds after which a member that does not respond counts as unreachable. Once the new master is
          known, the role waits only a few seconds for the others.
        type: raw
        default: 20
      failover_switch_timeout:
        description: Seconds that the new master has to get the address.
        type: raw
        default: 120
      failover_switch_verify_timeout:
        description: Seconds that the probe then has to pass.
        type: raw
        default: 30
      failover_switch_keepalived:
        description: False says that the hosts run no keepalived, and moves the address through the cloud's API.
        type: raw
        default: true
      failover_switch_provider:
        description: V(linode) or V(gce), for a move through the API.
        type: str
