---
- name: A and AAAA records for regions times hosts, in one Cloud DNS zone for each region
  hosts: localhost
  gather_facts: false
  vars:
    servers:
      eu:
        web1: [192.0.2.21, "2001:db8:e::21"]
        web2: [192.0.2.22, "2001:db8:e::22"]
      us:
        web1: [198.51.100.21, "2001:db8:a::21"]
        web2: [198.51.100.22, "2001:db8:a::22"]
  tasks:
    # Each name belongs to the closest zone, here eu.example.net or us.example.net.
    - name: Name every server
      cloudnet.failover.gce_dns_record:
        records: "{{ servers | cloudnet.failover.dns_records('{1}.{0}.example.net') }}"
        exclusive: true
