"""Runs the DNS steps of the roles in the order of their task files, without Ansible."""

from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover import dns_records, host_dns
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover.dns_modules import Record, WriteResult
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover.serialization import decode
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover.variables import RoleContext, Variables
from tests.support.dns_providers import ZONE


def create_context(prefix, hosts, /, **variables):
    """`hosts` maps each host to its variables. Role variables are given without the prefix."""
    named = {
        name if name.startswith(("_", "ansible_", "awx_")) else f"{prefix}_{name}": value
        for name, value in ({"zone": ZONE} | variables).items()
    }
    return RoleContext(named.get, list(named), {"all": list(hosts)}, lambda host: Variables(hosts[host].get), [])


def read_records(dns, names=None):
    return [decode(Record, record) for record in dns.list_records(names)]


def run_host_dns(dns, hosts, /, **variables):
    """`hosts` maps each host to its addresses or its variables. Return the spec, and whether a record changed."""
    hosts = {host: value if isinstance(value, dict) else {"host_dns_addresses": value} for host, value in hosts.items()}
    variables = {"dns_provider": dns.name, "ansible_inventory_sources": ["/etc/production.ini"]} | variables
    context = create_context("host_dns", hosts, **variables)
    spec = host_dns.parse_host_dns_spec(context)
    checks = [WriteResult() for _task in spec.rdns_tasks]
    plan = host_dns.plan_host_dns(context, spec, read_records(dns, spec.query_names), checks)
    return spec, bool(plan.records) and dns.write_records(*plan.records)["changed"]


def run_failover_dns(dns, address="192.0.2.50", **variables):
    variables = {"provider": "linode", "name": "www", "dns_provider": dns.name} | variables
    context = create_context("failover_ip", {}, address=address, **variables)
    target = dns_records.parse_failover_name(context)
    plan = dns_records.plan_failover_dns(context, target, read_records(dns, target.name))
    if plan.records:
        dns.write_records(*plan.records)
    return plan
