import json
import subprocess
import sys

import pytest

from tests.simulator.linode import ALTERNATE_BEHAVIOR, TOKEN
from tests.simulator.linode.sample import RANGE, VIP, create_sample_account
from tests.support.ansible import EXECUTION_MODES, ROOT, build_task
from tests.support.docs import get_examples, get_yaml_blocks
from tests.support.module_contract import assert_module_contract
from tests.support.module_runner import run_module_ok

AD_HOC = {
    "linode_rdns": (f"address={VIP},2001:db8:1::80 rdns=www.example.com", "~ 2001:db8:1::80 rdns=null -> www.example"),
    "ip_share": (f"linode=web-2 ips={VIP}", f"+ {VIP} on web-2"),
    "linode_ip": ("linode=102 count=2", "+ public IPv4 2 of web-2"),
    "linode_ip_assign": (f"address={VIP} linode=web-2", f"~ {VIP} linode=web-1 -> web-2"),
    "linode_ipv6_range": ("linode=web-2 prefix_length=56", "+ /56 range of web-2"),
    "linode_network_helper": ("linode=web-2 state=absent", "~ web-2 profile 1020 network_helper=true -> false"),
    "linode_ip_info": (f"address={VIP} sharing=yes", '"linode_id": 101'),
}


@pytest.fixture
def linode():
    with create_sample_account() as linode:
        yield linode


@pytest.mark.parametrize("module", AD_HOC)
def test_ad_hoc_check_mode_shows_diff(linode, ansible_for, module):
    arguments, line = AD_HOC[module]
    output = ansible_for(linode).run_adhoc(module, arguments, "--check", "--diff").output
    assert line in output
    assert len(output.splitlines()) < 50
    assert not linode.writes


def test_documented_examples_run_and_report_changes(ansible_for):
    """Each module's examples, and each block of the manual, get a fresh account."""
    blocks = [
        *map(get_examples, [*AD_HOC, "linode_dns_record", "linode_dns_record_info"]),
        *get_yaml_blocks("guides/linode-addresses.md"),
        *get_yaml_blocks("migration.md#From linode.cloud"),
    ]
    accounts = [create_sample_account().start() for _ in blocks]
    for account in accounts:
        account.add_domain("example.com")
    try:
        play = [
            {"block": block, "environment": account.get_environment()}
            for block, account in zip(blocks, accounts, strict=True)
        ]
        run = ansible_for().run_tasks(play)
    finally:
        for account in accounts:
            account.stop()
    assert run.changed == [item["name"] for block in blocks for item in block if "_info'" not in str(item)]


def test_execution_modes_agree_and_mask_token(ansible_for):
    reset = {"address": VIP, "rdns": None}
    tasks = [
        build_task("share", "ip_share", {"linode": [101, "web-2"], "ips": [VIP, RANGE]}),
        build_task("name", "linode_rdns", {"entries": [{"address": VIP}], "rdns": "www.example.com"}),
        build_task("rejected", "linode_ip_assign", {"address": RANGE, "linode": 103}, ignore_errors=True),
        build_task("null", "ip_share", {"linode": 102, "ips": None, "exclusive": True}, ignore_errors=True),
        build_task("null entry", "linode_rdns", {"entries": [reset], "state": "absent"}, ignore_errors=True),
        build_task("null name", "linode_rdns", reset | {"state": "absent"}, ignore_errors=True),
    ]
    results = []
    for variables in EXECUTION_MODES.values():
        with create_sample_account() as linode:
            ansible = ansible_for(linode)
            defaults = {"group/cloudnet.failover.linode": {"api_token": ansible.environment.pop("LINODE_API_TOKEN")}}
            run = ansible.run_tasks(tasks, "--diff", "-vvvv", vars=variables, module_defaults=defaults)
        assert TOKEN not in run.output
        assert run.changed == ["share", "name"]
        results.append([[item.get(key) for key in ("changes", "linodes", "addresses", "msg")] for item in run.results])
    assert results[0] == results[1]


def test_twenty_parallel_hosts_retain_all_shares(linode, ansible_for):
    addresses = [linode.add_ipv4("web-1") for _ in range(20)]
    linode.latency = 0.02
    ansible = ansible_for(linode)
    hosts = {f"host-{index}": {"vip": address} for index, address in enumerate(addresses)}
    share = build_task("share", "ip_share", {"linode": "web-2", "ips": "{{ vip }}"}, delegate_to="localhost")
    ansible.run_tasks([share], "-i", ansible.write("hosts.yml", {"all": {"hosts": hosts}}), "-f", 20, hosts="all")
    assert linode.get_shares("web-2") == set(addresses)
    assert [len(write.body["ips"]) for write in linode.writes] == list(range(1, 21))


def test_parallel_hosts_create_one_dns_record_without_duplicates(linode, ansible_for):
    linode.add_domain("example.com")
    linode.latency = 0.02
    ansible = ansible_for(linode)
    arguments = {"zone": "example.com", "name": "{{ item }}", "value": "192.0.2.1"}
    task = build_task("create", "linode_dns_record", arguments, delegate_to="localhost", loop=["a", "b", "c", "d"])
    inventory = ansible.write("hosts.yml", {"all": {"hosts": {f"host-{index}": {} for index in range(5)}}})
    ansible.run_tasks([task], "-i", inventory, hosts="all")
    assert sorted(call.body["name"] for call in linode.writes) == ["a", "b", "c", "d"]


@pytest.mark.parametrize("behavior_flags", [{}, ALTERNATE_BEHAVIOR], ids=["default", "alternate"])
@pytest.mark.parametrize(
    ("module", "arguments"),
    [("ip_share", {"linode": "web-2", "ips": RANGE}), ("linode_ip_assign", {"address": VIP, "linode": "web-2"})],
)
def test_rerun_completes_task_of_killed_worker(ansible_for, tmp_path, behavior_flags, module, arguments):
    arguments = arguments | {"wait_timeout": 5, "lock_dir": str(tmp_path / "locks")}
    with create_sample_account(**behavior_flags) as reference, create_sample_account(**behavior_flags) as linode:
        reference.rdns[VIP] = linode.rdns[VIP] = "www.example.com"
        run_module_ok(reference, module, arguments)
        kill_at_first_write(linode, ansible_for(linode), module, arguments)
        assert_module_contract(linode, module, arguments)
        assert linode.get_snapshot() == reference.get_snapshot()
        assert linode.rdns == {VIP: "www.example.com"}
    assert not list(tmp_path.glob("locks/cloudnet-*"))


def kill_at_first_write(linode, ansible, module, arguments):
    command = [
        sys.executable,
        "-m",
        f"ansible_collections.cloudnet.failover.plugins.modules.{module}",
        ansible.write("arguments.json", json.dumps({"ANSIBLE_MODULE_ARGS": arguments})),
    ]
    environment = ansible.environment | {"PYTHONPATH": str(ROOT / ".cache")}
    linode.observers.append(lambda call: linode.is_write(call) and worker.kill())
    worker = subprocess.Popen(command, env=environment)
    assert worker.wait() < 0
    assert len(linode.writes) == 1
    linode.observers.clear()
