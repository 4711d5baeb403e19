"""The roles' work on the controller. The suite `hosts` adds the members."""

from dataclasses import dataclass
from functools import partial

from tests.support.ansible import ROOT
from tests.support.clouds import Clouds
from tools.benchmarks.timing import LATENCY, REPEATS, Row, create_runner, is_selected, measure

DEMO_INVENTORY = ROOT / "demo/inventory.yml"


@dataclass(frozen=True)
class Case:
    role: str
    work: str
    sequential_call_count: int
    variables: dict
    is_rerun: bool = False
    # The pattern of an ad-hoc command that includes the role, in place of its playbook.
    ad_hoc_pattern: str | None = None

    @property
    def title(self):
        return f"`{self.role}`, {self.work}{', ad hoc' * bool(self.ad_hoc_pattern)}{', rerun' * self.is_rerun}"


def list_failover_cases(clouds, address_count):
    size = f"{address_count} address{'es' * (address_count > 1)}"
    linode = {"provider": "linode", "hosts": "linode_web"}
    linode["address"] = [clouds.linode.add_ipv4("web-1") for _ in range(address_count)]
    gce = {
        "provider": "gce",
        "hosts": "gce_web",
        "address": [f"10.128.0.{50 + index}" for index in range(address_count)],
    }
    linode_setup = linode | {"name": "www.example.com", "configure_hosts": False}
    gce_setup = gce | {"configure_hosts": False}
    dns_switch = {"hosts": "linode_web", "to": "web-2", "name": "www.example.com"}
    return [
        Case("failover_switch", f"Linode, {size}", 6, linode | {"to": "web-2", "keepalived": False}),
        Case("failover_ip", f"Linode, {size}", 14, linode_setup),
        Case("failover_ip", f"Linode, {size}", 5, linode_setup, is_rerun=True),
        Case("failover_ip", f"GCE, {size}", 8, gce_setup),
        Case("failover_ip", f"GCE, {size}", 4, gce_setup, is_rerun=True),
        Case("failover_switch", f"GCE, {size}", 12, gce | {"to": "app-2", "keepalived": False}),
        Case("failover_ip", f"GCE, {size}", 4, gce_setup, is_rerun=True, ad_hoc_pattern="gce_web"),
        Case("failover_switch", f"DNS, from {size}", 3, dns_switch),
        Case("failover_switch", f"DNS, from {size}", 2, dns_switch, is_rerun=True, ad_hoc_pattern="localhost"),
    ]


def list_host_dns_cases(host_count):
    create_case = partial(Case, "host_dns", f"{host_count} hosts", variables={"zone": "example.com"})
    return [
        # Reverse DNS is one call for each address, sixteen at a time.
        create_case(4 + -(-host_count // 16)),
        create_case(3, is_rerun=True),
        create_case(3, is_rerun=True, ad_hoc_pattern="localhost"),
    ]


def measure_cases(directory, clouds, inventory, cases):
    """Each case starts from the state that the previous one left, so all run if one is selected."""
    ansible = create_runner(directory, *clouds)
    for case in cases if any(is_selected(case.title) for case in cases) else ():
        extra = ansible.write("extra.yml", {f"{case.role}_{name}": value for name, value in case.variables.items()})
        name = f"cloudnet.failover.{case.role}"
        command = ["ansible-playbook", name]
        if case.ad_hoc_pattern:
            command = ["ansible", case.ad_hoc_pattern, "-m", "include_role", "-a", f"name={name}"]
        run = partial(ansible.run_command, *command, "-i", inventory, "-e", f"@{extra}")
        timing = measure(run, *clouds, repeats=REPEATS if case.is_rerun else 1)
        if is_selected(case.title):
            yield Row(case.title, timing, case.sequential_call_count * LATENCY)


def iter_rows(directory):
    for address_count in (1, 10):
        with Clouds(LATENCY, plan="pro") as clouds:
            yield from measure_cases(directory, clouds, DEMO_INVENTORY, list_failover_cases(clouds, address_count))
    for host_count in (50, 500):
        with Clouds(LATENCY, plan="pro") as clouds:
            linodes = [clouds.linode.add_linode(f"node-{index}") for index in range(host_count)]
            hosts = {linode.label: {"ansible_host": linode.ipv4[0]} for linode in linodes}
            inventory = create_runner(directory).write("hosts.yml", {"all": {"hosts": hosts}})
            yield from measure_cases(directory, clouds, inventory, list_host_dns_cases(host_count))
