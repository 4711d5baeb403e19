"""On random states of a zone, the roles' check mode shows what their run does."""

import random

import pytest

from tests.support.dns_providers import RECORD_MODULES, ZONE, DnsProvider

ADDRESSES = ["192.0.2.11", "192.0.2.12", "192.0.2.50", "2001:db8:50::1"]
SCENARIO_COUNT = 2


def build_random_records(generator, name):
    """Only the names of hosts can be pruned, so that no scenario changes the records of another."""
    if generator.random() < 0.15:
        return [{"name": name, "type": "CNAME", "value": "other.example.net"}]
    owners = ["", "failover_ip", f"host_dns {name}"]
    owners += [f"host_dns v2 test {name}"] * 2 if name.startswith(("host", "removed")) else []
    return [
        {"name": name, "value": address, "owner": generator.choice(owners), "switched": generator.random() < 0.2}
        for address in generator.sample(ADDRESSES, generator.randint(0, 3))
    ]


def build_role_task(role, **variables):
    named = {f"{role}_{name}": value for name, value in variables.items()}
    include = {"ansible.builtin.include_role": {"name": f"cloudnet.failover.{role}"}, "vars": named}
    return {"block": [include], "rescue": [{"ansible.builtin.meta": "noop"}]}


def list_outcomes(run):
    outcomes = [(result["task"], change) for result in run.results for change in result.get("changes") or ()]
    return [*outcomes, *(result["ansible_stats"] for result in run.results if "ansible_stats" in result), *run.errors]


@pytest.mark.parametrize("provider", RECORD_MODULES)
def test_check_mode_equals_run_on_random_states(clouds, ansible, provider):
    generator, dns = random.Random(provider), DnsProvider(clouds, provider)
    hosts = {f"host{index}": {"host_dns_addresses": generator.sample(ADDRESSES, 2)} for index in range(20)}
    hosts |= {f"site{index}": {"failover_switch_host_addresses": ADDRESSES[index:]} for index in (1, 3)}
    hosts |= {"web-1": {}, "web-2": {}}
    names = [*hosts, *(f"{prefix}{index}" for prefix in ("vip", "www", "removed") for index in range(SCENARIO_COUNT))]
    dns.write_records(*(record for name in names for record in build_random_records(generator, name)))
    common, tasks = {"zone": ZONE, "dns_provider": provider}, []
    for index in range(SCENARIO_COUNT):
        state, flag = ("present", "absent")[index % 2], generator.random() < 0.7
        selected = [f"host{number}" for number in range(index, 20, SCENARIO_COUNT)]
        host_variables = {"replace": True, "prune": not index, "max_deletes": 99, "inventory_id": "test", "rdns": False}
        ip_variables = {"provider": "linode", "hosts": "web-1,web-2", "configure_hosts": False}
        tasks += [
            build_role_task(
                "failover_switch", **common, name=f"www{index}", hosts="site1,site3", to=f"site{1 + 2 * flag}"
            ),
            build_role_task(
                "failover_ip",
                **common,
                **ip_variables,
                address=("192.0.2.50", "192.0.2.60")[index],
                name=f"vip{index}",
                repoint=flag,
                rdns=False,
            ),
            build_role_task("host_dns", **common, **host_variables, hosts=selected, state=state),
        ]
    ansible.environment["ANSIBLE_INVENTORY"] = str(ansible.write("hosts.yml", {"all": {"hosts": hosts}}))
    write_count = len(clouds.writes)
    preview = ansible.run_tasks(tasks, "--check")
    assert len(clouds.writes) == write_count
    run = ansible.run_tasks(tasks)
    assert run.changed
    assert list_outcomes(preview) == list_outcomes(run)
