---
# The `assets` of the module awx.awx.import. The organisation and the project named below must exist.
credential_types:
  - name: Linode
    kind: cloud
    natural_key: {type: credential_type, name: Linode, kind: cloud}
    inputs:
      fields:
        - {id: api_token, label: API token, type: string, secret: true}
      required: [api_token]
    injectors:
      env:
        LINODE_API_TOKEN: "{{ api_token }}"

  - name: Cloudflare
    kind: cloud
    natural_key: {type: credential_type, name: Cloudflare, kind: cloud}
    inputs:
      fields:
        - {id: api_token, label: API token, type: string, secret: true}
      required: [api_token]
    injectors:
      env:
        CLOUDFLARE_API_TOKEN: "{{ api_token }}"

# AWX skips a workflow node whose template has no inventory, even if the template prompts for one.
inventory:
  - name: cloudnet.failover default
    description: Has no hosts, which is enough for DNS sync. Select your own inventory for the other templates.
    organization: &organization {type: organization, name: Default}
    natural_key: &inventory {type: inventory, name: cloudnet.failover default, organization: *organization}

job_templates:
  - name: Failover set-up
    description: Set up a failover address, or remove it
    playbook: awx/failover_ip.yml
    natural_key: {type: job_template, name: Failover set-up, organization: *organization}
    <<: &template
      project: {type: project, name: cloudnet.failover, organization: *organization}
      inventory: *inventory
      job_type: run
      ask_job_type_on_launch: true
      ask_inventory_on_launch: true
      ask_limit_on_launch: true
      diff_mode: true
      allow_simultaneous: false
      survey_enabled: true
    related:
      survey_spec:
        name: ""
        description: ""
        spec:
          - variable: failover_ip_provider
            question_name: Cloud
            type: multiplechoice
            choices: [linode, gce]
            default: linode
            required: true
          - variable: failover_ip_address
            question_name: Address
            question_description: One address, or a comma-separated list
            type: text
            required: true
          - variable: failover_ip_hosts
            question_name: Members
            question_description: An inventory group, or a comma-separated list of hosts
            type: text
            required: true
          - variable: failover_ip_name
            question_name: DNS name
            type: text
            required: false
          - variable: failover_ip_zone
            question_name: DNS zone
            type: text
            required: false
          - variable: failover_ip_dns_provider
            question_name: DNS provider
            type: multiplechoice
            choices: [cloudflare, gce, linode]
            default: cloudflare
            required: false
          - variable: failover_ip_gce_method
            question_name: How the address moves on GCE
            type: multiplechoice
            choices: [interface, forwarding_rule]
            default: interface
            required: false
          - variable: failover_host_check_port
            question_name: TCP port of the health check
            type: text
            required: false
          - variable: failover_ip_configure_hosts
            question_name: Configure keepalived and FRR on the members
            type: multiplechoice
            choices: ["true", "false"]
            default: "true"
            required: false
          - variable: failover_ip_allow_interruption
            question_name: Interrupt an address that is in service
            type: multiplechoice
            choices: ["false", "true"]
            default: "false"
            required: false
          - variable: failover_ip_state
            question_name: State
            type: multiplechoice
            choices: [present, absent]
            default: present
            required: false

  - name: Failover switch-over
    description: Move the traffic to another host
    playbook: awx/failover_switch.yml
    natural_key: {type: job_template, name: Failover switch-over, organization: *organization}
    <<: *template
    related:
      survey_spec:
        name: ""
        description: ""
        spec:
          - variable: failover_switch_hosts
            question_name: Candidates
            question_description: An inventory group, or a comma-separated list of hosts
            type: text
            required: true
          - variable: failover_switch_to
            question_name: New host
            question_description: Leave empty for the first healthy one
            type: text
            required: false
          - variable: failover_switch_address
            question_name: Address to move
            question_description: Give this or a DNS name
            type: text
            required: false
          - variable: failover_switch_keepalived
            question_name: The hosts run keepalived
            question_description: With false, the address moves through the API of the cloud
            type: multiplechoice
            choices: ["true", "false"]
            default: "true"
            required: false
          - variable: failover_switch_provider
            question_name: Cloud, for a move through the API
            type: multiplechoice
            choices: [linode, gce]
            default: linode
            required: false
          - variable: failover_switch_name
            question_name: DNS name to repoint
            type: text
            required: false
          - variable: failover_switch_zone
            question_name: DNS zone
            type: text
            required: false
          - variable: failover_switch_dns_provider
            question_name: DNS provider
            type: multiplechoice
            choices: [cloudflare, gce, linode]
            default: cloudflare
            required: false
          - variable: failover_switch_sticky
            question_name: Stay on the current site while it is healthy
            type: multiplechoice
            choices: ["false", "true"]
            default: "false"
            required: false
          - variable: failover_switch_check_url
            question_name: URL to verify
            type: text
            required: false
          - variable: failover_switch_check_port
            question_name: TCP port to verify
            type: text
            required: false

  - name: Failover status
    description: Show the master and the state of every member
    playbook: awx/failover_status.yml
    natural_key: {type: job_template, name: Failover status, organization: *organization}
    <<: *template
    related:
      survey_spec:
        name: ""
        description: ""
        spec:
          - variable: failover_status_hosts
            question_name: Members
            question_description: An inventory group, or a comma-separated list of hosts
            type: text
            required: true
          - variable: failover_status_require_standby
            question_name: Fail if an address has no standby
            type: multiplechoice
            choices: ["false", "true"]
            default: "false"
            required: false

  - name: Failover maintenance
    description: Take the hosts in Limit out of the election, or return them
    playbook: awx/failover_maintenance.yml
    natural_key: {type: job_template, name: Failover maintenance, organization: *organization}
    <<: *template
    related:
      survey_spec:
        name: ""
        description: ""
        spec:
          - variable: failover_maintenance_hosts
            question_name: All members of the group
            question_description: An inventory group, or a comma-separated list of hosts
            type: text
            required: true
          - variable: failover_maintenance_state
            question_name: Maintenance
            type: multiplechoice
            choices: [present, absent]
            default: present
            required: false
          - variable: failover_maintenance_force
            question_name: Continue if no other member can take over
            type: multiplechoice
            choices: ["false", "true"]
            default: "false"
            required: false

  - name: Host DNS
    description: Give the inventory's hosts their records and reverse DNS
    playbook: awx/host_dns.yml
    natural_key: {type: job_template, name: Host DNS, organization: *organization}
    <<: *template
    related:
      survey_spec:
        name: ""
        description: ""
        spec:
          - variable: host_dns_zone
            question_name: DNS zone
            type: text
            required: true
          - variable: host_dns_hosts
            question_name: Hosts
            question_description: An inventory group, or a comma-separated list of hosts
            type: text
            required: true
          - variable: host_dns_dns_provider
            question_name: DNS provider
            type: multiplechoice
            choices: [cloudflare, gce, linode]
            default: cloudflare
            required: false
          - variable: host_dns_prune
            question_name: Delete the records of hosts that left the inventory
            type: multiplechoice
            choices: ["false", "true"]
            default: "false"
            required: false
          - variable: host_dns_rdns
            question_name: Set reverse DNS
            type: multiplechoice
            choices: ["true", "false"]
            default: "true"
            required: false

  - name: DNS sync
    description: Make a DNS zone match a zone file
    playbook: awx/dns_sync.yml
    natural_key: &dns_sync {type: job_template, name: DNS sync, organization: *organization}
    <<: *template
    related:
      survey_spec: &dns_survey
        name: ""
        description: ""
        spec:
          - variable: dns_sync_zone
            question_name: DNS zone
            type: text
            required: false
          - variable: dns_sync_dns_provider
            question_name: DNS provider
            type: multiplechoice
            choices: [cloudflare, gce, linode]
            default: cloudflare
            required: false
          - variable: dns_sync_file
            question_name: Zone file
            question_description: Its path in the project
            type: text
            required: false
          - variable: dns_sync_purge
            question_name: Delete the records that the file lacks
            type: multiplechoice
            choices: ["false", "true"]
            default: "false"
            required: false
          - variable: dns_sync_max_deletes
            question_name: Refuse above this many deletions
            question_description: 10 if left empty
            type: text
            required: false

workflow_job_templates:
  - name: DNS plan, approve, apply
    description: Apply exactly the DNS changes that someone has approved
    organization: *organization
    natural_key: &workflow {type: workflow_job_template, name: "DNS plan, approve, apply", organization: *organization}
    ask_inventory_on_launch: true
    allow_simultaneous: false
    survey_enabled: true
    related:
      survey_spec: *dns_survey
      workflow_nodes:
        - identifier: apply
          natural_key: &apply {type: workflow_job_template_node, identifier: apply, workflow_job_template: *workflow}
          workflow_job_template: *workflow
          unified_job_template: *dns_sync
        - identifier: approve
          natural_key: &approve {type: workflow_job_template_node, identifier: approve, workflow_job_template: *workflow}
          workflow_job_template: *workflow
          related:
            create_approval_template: {name: Apply the planned DNS changes, description: "", timeout: 86400}
            success_nodes: [*apply]
        - identifier: plan
          natural_key: {type: workflow_job_template_node, identifier: plan, workflow_job_template: *workflow}
          workflow_job_template: *workflow
          unified_job_template: *dns_sync
          job_type: check
          related:
            success_nodes: [*approve]
