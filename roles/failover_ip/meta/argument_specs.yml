---
# A variable with a default that is not text has the type raw, because Ansible would reject a blank survey answer for
# it. The role validates every value itself.
argument_specs:
  main:
    short_description: Set up a failover address on Linode or GCE
    description:
      - Checks everything, configures the members, shares or attaches the address, and then sets the DNS
        record and reverse DNS.
      - The health check and the timing are set with the variables of the role P(cloudnet.failover.failover_host#role).
      - The outcome is published with C(set_stats) as C(failover_ip_result). It has C(state), C(addresses), C(masters)
        (the master of each address; in check mode, the expected one), C(name), C(published) (the addresses that the name
        points to) and C(unreachable) (the members that were left as they were).
    author: cloudnet.failover maintainers
    options:
      failover_ip_provider:
        description: V(linode) or V(gce).
        type: str
        required: true
      failover_ip_address:
        description:
          - The failover address, or several. Each has its own election, unless O(failover_host_sync_group) is set.
          - On Linode, an IPv4 address of a member, or an address inside a member's routed IPv6 range.
          - On GCE, a reserved static external address, or else an internal address.
        type: list
        elements: str
        required: true
      failover_ip_hosts:
        description:
          - The members, as an inventory group or a list of hosts, in order of preference.
          - A member's Linode or instance has its inventory name, unless the inventory sets C(failover_host_instance)
            for it. On GCE, C(failover_host_gce_zone) saves a search.
        type: list
        elements: str
        required: true
      failover_ip_state:
        description: V(present), or V(absent) to take failover down and leave the address working on its owner.
        type: str
        default: present
      failover_ip_name:
        description: The DNS name, in full or relative to the zone. Without it, DNS is left alone.
        type: str
      failover_ip_zone:
        description: The DNS zone. A fully qualified name does not need it.
        type: str
      failover_ip_dns_provider:
        description: The DNS provider of the zone, V(cloudflare), V(gce) or V(linode).
        type: str
        default: cloudflare
        version_added: 2.0.0
      failover_ip_rdns:
        description: Whether to set reverse DNS to the name. By default true on Linode and false on GCE, where it
          follows a failover and needs the V(interface) method.
        type: raw
      failover_ip_repoint:
        description: Point the name to the address even if it points elsewhere now.
        type: raw
        default: false
      failover_ip_publish_internal:
        description: Create a public record for an internal address, such as a GCE alias.
        type: raw
        default: false
      failover_ip_allow_interruption:
        description: On Linode, share an address that is already in service, which cuts its traffic until BGP is
          up.
        type: raw
        default: false
      failover_ip_configure_hosts:
        description: False says that the hosts are set up by other means, so only the cloud and DNS are changed.
        type: raw
        default: true
      failover_ip_secondary_range:
        description: On GCE, the C(name) and C(cidr) of a secondary range to add for the alias.
        type: raw
      failover_ip_gce_method:
        description:
          - On GCE, how an address moves. V(interface) attaches it to the master as an alias or an access config.
          - V(forwarding_rule) points a forwarding rule at the master, which also works in an outage of the old master's zone.
        type: str
        default: interface
        version_added: 2.0.0
      failover_host_check_port: &passed_on
        description: As for the role P(cloudnet.failover.failover_host#role).
        type: raw
      failover_host_check_url: *passed_on
      failover_host_check_command: *passed_on
      failover_host_check_interval: *passed_on
      failover_host_check_timeout: *passed_on
      failover_host_check_fall: *passed_on
      failover_host_check_rise: *passed_on
      failover_host_sticky: *passed_on
      failover_host_advert_interval: *passed_on
      failover_host_bgp_hold_time: *passed_on
      failover_host_reach_timeout: *passed_on
      failover_host_timeout: *passed_on
      failover_host_datacenter_id: *passed_on
      failover_host_gce_interface: *passed_on
      failover_host_gce_cloud_nat: *passed_on
      failover_host_retired: *passed_on
      failover_host_instance: *passed_on
      failover_host_gce_zone: *passed_on
      failover_host_fail_open: *passed_on
      failover_host_sync_group: *passed_on
      failover_host_manage_firewall: *passed_on
      failover_host_notify_command: *passed_on
      failover_host_promote_command: *passed_on
      failover_host_promote_timeout: *passed_on
      failover_host_webhook_url: *passed_on
      failover_host_metrics_file: *passed_on
