---
ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: 'The first release: modules for Cloudflare DNS, Linode addresses
        and Compute Engine ranges, two DNS filters, and the roles ``failover_ip``,
        ``failover_host``, ``failover_switch`` and ``host_dns``.'
    release_date: '2027-01-02'
  1.1.0:
    changes:
      bugfixes:
        - cf_record - check mode, and a task of several batches, refuse before any
          write to take a zone past its record quota.
        - failover_switch - a failed switch of an address that nobody held no longer
          claims to have been undone.
        - from_zone_file - ``$GENERATE`` lines that give no record count against the
          limit too.
        - linode_ip, linode_ip_assign - check mode finds an address's share on any
          Linode, also in a region of more than 25.
        - linode_ip_assign - a rerun restores a reverse DNS name that Linode reset
          in a move whose worker was killed.
      minor_changes:
        - On GCE, the aliases of a member that dies move in two operations in all,
          instead of two for each.
        - cf_record - takes less time for each record.
        - failover_ip, failover_host - look at the members in parallel, and only once
          when a rerun changes nothing.
        - ip_share - shares an IPv6 range with fewer requests, so that a long loop
          stays within Linode's rate limit.
      release_summary: Quicker reruns and GCE takeovers, and fewer places where a
        secret shows. Run ``failover_ip`` or ``failover_host`` once to give the members
        the new agent; it loads without dropping traffic.
      security_fixes:
        - Cloud credentials in a play's ``environment:`` no longer reach the members'
          command lines, or ``-vvv`` output through another provider's module. If
          you ran the roles that way, replace the credential, since sudo may have
          logged it.
        - '``failover_host_check_command`` no longer shows in task results, with ``-v``,
          or in a member''s syslog.'
    fragments:
      - 1.1.0.yml
    release_date: '2027-01-05'
  2.0.0:
    changes:
      breaking_changes:
        - A variable whose name is a near miss of a role's variable, such as ``failover_ip_check_port``,
          is an error. Use the name that the error gives, or rename the variable if
          it is unrelated.
        - If every member fails its check, the address now stays where it is. Set
          ``failover_host_fail_open=false`` for the old behaviour.
        - On Linode, a standby's own connections to a failover address now reach the
          master. Use the host's own address to reach the local service. Health checks
          are not affected.
        - The controller needs Python 3.15 and ansible-core 2.22. Install those, then
          ``requirements.txt``. Members and remote hosts still need Python 3.10. AWX's
          stock images are too old, so build ``awx/execution-environment.yml`` and
          select that image.
        - '``cloudnet-failover leave`` now starts maintenance, which a run of the
          role no longer ends; end it with ``join``. ``leave`` fails on the last healthy
          member without ``--force``, and ``join`` fails on an unhealthy one. Release
          1.1.0 did not store maintenance, so the upgrade rejoins a host that has
          left. Upgrade such a host after its maintenance, using ``--limit`` until
          then.'
        - failover_host - members get ``ip_nonlocal_bind=1`` for IPv4 and IPv6. Remove
          any setting of yours that turns it off.
        - failover_host - the election runs in ``cloudnet-failover-keepalived.service``,
          so a member can run its own keepalived too. The first run moves a group
          there without an election, and disables ``keepalived.service``. Change any
          monitoring that names that unit.
        - failover_ip, failover_host - a host in ``failover_host_retired`` that is
          still in the inventory has failover removed from it, even if it is outside
          the play. Remove it from the inventory first to leave it untouched.
        - from_zone_file - a relative name that looks like a full name, and an unquoted
          TXT value that a semicolon cuts, are errors. Add the final dot or the quotes.
        - host_dns - a private ``ansible_host`` is no longer published, though an
          existing record stays. List the address in ``host_dns_addresses`` to publish
          it.
        - linode_ip - ``count`` fails, in check mode too, if it would allocate for
          a Linode that uses Linode interfaces, for which Linode does not support
          that request. Use ``tag``.
        - linode_network_helper - changing the setting of a running Linode that uses
          Linode interfaces fails, in check mode too, because Linode requires it to
          be offline. Power it off, or set ``force=true`` to send the request as before.
      bugfixes:
        - A check's timeout now covers the whole check, and kills a command's child
          processes.
        - A missing sudo password is no longer reported as an unreachable member,
          and a connection timeout leaves no ``ssh`` process.
        - A standby now takes over after its own address arrived late or its link
          restarted, and a full ``/run`` no longer stops the agent.
        - AWX - the import creates the whole workflow, and templates accept a limit.
          The documented import works on Python 3.15.
        - After SIGINT or SIGTERM, a move is completed or rolled back, instead of
          leaving the address without a holder.
        - On GCE, a demoted member no longer retries a write, and an unanswered request
          delays a takeover by 3 s instead of 30 s or more.
        - On Linode, a takeover uses the negotiated BGP hold time, and an address
          that is deleted from ``lo`` is restored.
        - The roles treat a blank or null variable as unset, and work with an inventory
          ``localhost`` that has no local connection.
        - The roles' playbooks fail on a misspelt member group, instead of matching
          no host.
        - cf_record, cf_record_info - a response with a missing or mistyped field
          gives an error that names the request and the field.
        - failover_host - FRR restarts after any number of crashes, ``systemctl reload
          frr`` keeps the announcements, and bgpd no longer listens on port 179 once
          FRR has been restarted.
        - failover_host - adding an address to a running group works on keepalived
          2.2.8 and later.
        - failover_host - set-up fails, with the blocked direction and the rule to
          add, when only connection tracking lets VRRP through a firewall. Such a
          group could later have two masters.
        - failover_switch - one lost probe, or a controller without a route, no longer
          makes a site count as down. Two switches at once end with one site's complete
          record set.
        - from_zone_file - ``\052`` is the wildcard, and the SOA minimum is the default
          TTL of a file that gives no TTL.
        - gce_external_ip - a moved address keeps its reverse DNS name. Grant ``compute.instances.updateAccessConfig``
          for this.
        - ip_share - read the share list immediately before each write, so that a
          share from another controller is retained.
        - ip_share - warn that ``ips=[]`` with ``state=absent`` removes nothing, and
          name the options that remove every share.
      major_changes:
        - Add the role and playbook ``failover_status``, which shows every master
          and standby, and ``failover_maintenance``, for safe rolling reboots.
        - The members' agent is rebuilt so that an address is served whenever any
          member could serve it. A master that cannot get the address hands over,
          an isolated standby never takes it, and a dead or frozen agent loses its
          announcements.
        - failover_ip - ``failover_ip_gce_method=forwarding_rule`` survives the outage
          of a GCE zone.
        - failover_ip, failover_host - a set-up runs two modules on each member and
          a rerun none, for any number of addresses. Every role ends with a summary.
        - failover_switch - automatic failover between clouds, with an Event-Driven
          Ansible rulebook, examples for Prometheus, blackbox_exporter and Alertmanager,
          and ``failover_switch_sticky``.
      minor_changes:
        - A failed task returns ``error``, with the HTTP ``status``, the provider's
          ``codes`` and the ``resource``.
        - AWX - add templates for status and maintenance, and survey questions for
          the DNS provider and for a move through the API. Import ``awx/objects.yml``
          again to get them.
        - DNS modules - the items of a loop share one listing of the zone, and large
          ``records`` lists are applied faster.
        - DNS modules - the output of any ``_info`` module is valid ``records`` for
          every provider, so two tasks move a zone.
        - On GCE, a lost master is confirmed for 1.5 s, so a short loss of VRRP no
          longer moves the address.
        - The roles and ``dns_sync`` take ``<prefix>_dns_provider``, for Cloudflare,
          Cloud DNS or Linode DNS, and end with a summary.
        - cf_record - ``exclusive`` and ``purge`` also delete duplicate records, such
          as one TXT value stored with and without quotes.
        - cf_record - the error for the per-type options of ``community.general.cloudflare_dns``
          shows the equivalent ``name`` and ``value``.
        - cf_record - the options ``owner`` and ``switched`` set the marks that the
          roles use. Returned records also have these fields, ``provider`` and ``served_ttl``.
        - cloudnet-failover - add ``status --json``, ``status --check``, ``history``,
          ``wait`` and ``--version``. Reading needs no root.
        - failover_host - GCE members no longer need a virtual environment or access
          to PyPI, and keep working when the distribution's Python is upgraded.
        - failover_host - a port check runs every 0.3 s by default, so a dead service
          on Linode costs under a second.
        - failover_host - add ``failover_host_notify_command``, ``failover_host_webhook_url``
          and ``failover_host_metrics_file``, and Prometheus alert rules in ``extensions/prometheus/alerts.yml``.
        - failover_host - add ``failover_host_promote_command``, which must succeed
          before a new master takes the traffic.
        - failover_host - add ``failover_host_sync_group``, for addresses that must
          have one master.
        - failover_host - allow VRRP from the other members in an active ufw or firewalld.
          Set ``failover_host_manage_firewall=false`` to manage the rules yourself.
        - failover_ip - one run removes a member that is named in ``failover_host_retired``.
          On Linode it also removes the member's shares, and moves the addresses that
          it owns to the master.
        - failover_switch, failover_status - members are read in parallel, and a dead
          member delays neither by more than a few seconds.
        - from_zone_file - reads signed zones, zone transfers, glue, and the exports
          of Route 53, GoDaddy and Cloudflare. Errors name the line. TTLs and remarks
          are adapted to the provider's limits, and ``dns_sync_comments`` turns remarks
          off.
        - gce_alias_ip_info - add ``forwarded_addresses``, and ``ignore_unreachable``
          to read during a zone outage.
        - gce_external_ip - ``address`` also accepts the name or link of a reserved
          address.
        - host_dns - ``host_dns_prune`` deletes the records of hosts that left the
          inventory, and ``host_dns_rdns_provider`` sets reverse DNS on GCE. New records
          have mark format 2, which names the inventory. Format 1 is still read.
        - linode_dns_record, linode_dns_record_info - new modules for Linode's DNS.
          The token needs the Domains scope.
        - linode_ip_assign - ``shared_with`` moves a shared address and shares it
          again, for example to replace a dead owner.
        - linode_ip_info - ``ignore_missing`` lists deleted Linodes and unknown addresses
          instead of failing.
      release_summary: 'Failover that an SRE can operate: a rebuilt agent, status,
        maintenance, hooks, metrics and sync groups; Google Cloud DNS and Linode DNS;
        and failover after the loss of a zone or a cloud. To upgrade, update the controller,
        then run ``failover_ip`` or ``failover_host`` once for each group, on all
        members or with ``serial``. That causes no election and drops no traffic.'
      security_fixes:
        - failover_host - ``--diff`` no longer shows the check URL, which can contain
          a token.
    fragments:
      - agent.yml
      - dns-roles.yml
      - dns.yml
      - gce.yml
      - linode.yml
      - members.yml
      - release.yml
      - roles.yml
    modules:
      - description: Manage Google Cloud DNS records
        name: gce_dns_record
        namespace: ''
      - description: Read Google Cloud DNS records
        name: gce_dns_record_info
        namespace: ''
      - description: Forward an internal or external address to one Compute Engine
          instance
        name: gce_forwarding_rule
        namespace: ''
      - description: Set or reset the reverse DNS of Compute Engine addresses
        name: gce_rdns
        namespace: ''
      - description: Manage records in Linode's DNS
        name: linode_dns_record
        namespace: ''
      - description: Read records in Linode's DNS
        name: linode_dns_record_info
        namespace: ''
    objects:
      role:
        - description: Take members out of their elections for maintenance, and back
            in
          name: failover_maintenance
          namespace: null
        - description: Show the master and the members of every failover address
          name: failover_status
          namespace: null
    release_date: '2027-01-07'
