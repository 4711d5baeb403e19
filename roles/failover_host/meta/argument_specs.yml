---
# A variable with a default that is not text has the type raw, because Ansible would reject a blank survey answer for
# it. The role validates every value itself.
argument_specs:
  main:
    short_description: Configure keepalived, and FRR on Linode, for a failover address
    description:
      - The host side alone, for Debian 12+, Ubuntu 22.04+ and the RHEL 9+ family. It reads the cloud's API, but
        only the members' agents write to it.
      - On GCE it uses the method that the address already has, or C(failover_ip_gce_method) if that is set.
      - The outcome is published with C(set_stats) as C(failover_host_result). It has C(state), C(masters) (the master
        of each address) and C(unreachable) (the members that were left as they were).
    author: cloudnet.failover maintainers
    options:
      failover_host_provider:
        description: V(linode) or V(gce).
        type: str
        required: true
      failover_host_address:
        description:
          - The failover address, or several. Each has its own election, unless O(failover_host_sync_group) is set.
          - On Linode, an IPv4 address of a member, or an address inside a member's routed IPv6 range.
          - On GCE, a reserved static external address, or else an internal address to use as an alias.
        type: list
        elements: str
        required: true
      failover_host_hosts:
        description: The members, as an inventory group or a list of hosts, in order of preference.
        type: list
        elements: str
        required: true
      failover_host_state:
        description: V(present), or V(absent) to take failover down and leave the address working on its owner.
        type: str
        default: present
      failover_host_check_port:
        description: A TCP port that a healthy member accepts connections on.
        type: str
      failover_host_check_url:
        description: A URL for which a healthy member answers below 400. Each member asks itself, wherever the URL's
          name points. The certificate is not checked.
        type: str
      failover_host_check_command:
        description: A command that exits with 0 on a healthy member, as a string or a list. It runs as root, without
          a shell.
        type: raw
      failover_host_check_interval:
        description: Seconds between health checks. By default 0.3 if only a port is checked, and otherwise 1.
        type: raw
      failover_host_check_timeout:
        description: Seconds that a health check may take.
        type: raw
        default: 2
      failover_host_check_fall:
        description: The number of consecutive failed checks that make a member unhealthy.
        type: raw
        default: 2
      failover_host_check_rise:
        description: The number of consecutive passed checks that make it healthy again.
        type: raw
        default: 2
      failover_host_sticky:
        description: False returns the address to the first healthy member in the list, except after a switch.
        type: raw
        default: true
      failover_host_advert_interval:
        description: Seconds between VRRP adverts. A silent master is replaced after a little over three of them.
        type: raw
        default: 0.2
      failover_host_bgp_hold_time:
        description: On Linode, the BGP hold time in seconds.
        type: raw
        default: 9
      failover_host_reach_timeout:
        description: Seconds after which a member that does not answer Ansible counts as unreachable.
        type: raw
        default: 45
      failover_host_timeout:
        description: Seconds to wait for BGP on Linode, or for the address on GCE.
        type: raw
        default: 90
      failover_host_datacenter_id:
        description: On Linode, the number in the route servers' addresses, for a region that the role does not
          know.
        type: str
      failover_host_gce_interface:
        description: On GCE, the members' network interface.
        type: str
        default: nic0
      failover_host_gce_cloud_nat:
        description: On GCE, confirms that members without an external address reach the API through Cloud NAT.
        type: raw
        default: false
      failover_host_retired:
        description:
          - Former members to remove, as a list of names. The role refuses to drop any other member.
          - If such a host is in the inventory and responds, failover is removed from it. On Linode,
            P(cloudnet.failover.failover_ip#role) also removes its shares, and moves the addresses that it owns to the master.
        type: raw
        default: []
      failover_host_instance:
        description: Set for a host in the inventory. The label of its Linode, or the name of its instance, if that is
          not its inventory name.
        type: str
      failover_host_gce_zone:
        description: Set for a host in the inventory. On GCE, the zone of its instance, which saves a search.
        type: str
      failover_host_fail_open:
        description: True keeps the address where it is when every member fails its check. With false, no healthy member
          means no master.
        type: raw
        default: true
        version_added: 2.0.0
      failover_host_sync_group:
        description: A name. Its addresses share one election, one check and one master. Existing addresses can be
          joined under traffic.
        type: str
        version_added: 2.0.0
      failover_host_manage_firewall:
        description: True allows VRRP from the other members in an active ufw or firewalld. No firewall is ever enabled.
        type: raw
        default: true
        version_added: 2.0.0
      failover_host_notify_command:
        description:
          - A command that runs after each transition, in order, as a string or a list. It runs as root, without a shell.
          - Its environment has C(FAILOVER_STATE) (V(master), V(standby), V(fault) or V(maintenance)),
            C(FAILOVER_PREVIOUS_STATE), C(FAILOVER_ADDRESSES) and C(FAILOVER_REASON).
        type: raw
        version_added: 2.0.0
      failover_host_promote_command:
        description: A command that must exit with 0 before a new master takes the traffic; otherwise that member hands
          over. A string or a list. It runs as root, without a shell.
        type: raw
        version_added: 2.0.0
      failover_host_promote_timeout:
        description: Seconds that O(failover_host_promote_command) may take.
        type: raw
        default: 30
        version_added: 2.0.0
      failover_host_webhook_url:
        description: A URL that receives a JSON POST for each transition, with a C(text) field that chat webhooks show.
          It is treated as a secret.
        type: str
        version_added: 2.0.0
      failover_host_metrics_file:
        description: The absolute path of a file for node_exporter's textfile collector. It must end in C(.prom).
        type: str
        version_added: 2.0.0
