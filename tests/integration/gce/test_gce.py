import json
import os
import re
import shlex
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from tests.simulator.cloud_dns import CloudDns
from tests.simulator.gce import ACCESS_TOKEN, Gce
from tests.support.ansible import EXECUTION_MODES, ROOT, build_task
from tests.support.docs import get_examples, get_yaml_blocks
from tests.unit.gce.sample_project import (
    DEFAULT,
    STATIC,
    VIP,
    WEB_1,
    WEB_2,
    A,
    B,
    create_gce_project,
    parametrize_variants,
)

NO_TOKEN = {"GCP_ACCESS_TOKEN": "", "GCP_PROJECT": ""}


@pytest.fixture
def behavior_flags():
    return {}


@pytest.fixture
def gce(behavior_flags):
    with create_gce_project(**behavior_flags) as gce:
        yield gce


def test_module_examples_run(ansible_for):
    with Gce() as gce:
        gce.reserve_address(STATIC)
        gce.add_instance("web-1", zone=A)
        gce.add_instance("web-2", zone=B)
        modules = ["secondary_range", "secondary_range_info", "alias_ip", "alias_ip_info", "external_ip"]
        run = ansible_for(gce).run_tasks([example for module in modules for example in get_examples(f"gce_{module}")])
        assert run["Show the holder of the alias"]["msg"] == "web-2"
        assert len(run.changed) == 11
        assert gce.get_snapshot() == {
            ("range", "default", "pods", "10.4.0.0/14"),
            ("range", "default", "vips", "10.20.0.0/24"),
            ("alias", "web-1", "nic0", "10.4.0.0/28"),
            ("alias", "web-2", "nic0", f"{VIP}/32"),
        }


def test_forwarding_rule_and_dns_examples_run(ansible_for):
    with Gce() as gce, CloudDns("example.com") as dns:
        gce.reserve_address(STATIC)
        gce.add_instance("web-1", zone=A, external_ipv6="2001:db8:10::")
        gce.add_instance("web-2", zone=B)
        gce.forward_records["mail.example.com"] = [STATIC, "2001:db8:10::"]
        tasks = [
            *get_examples("gce_forwarding_rule"),
            get_examples("gce_external_ip")[0],
            *(task for module in ("rdns", "dns_record", "dns_record_info") for task in get_examples(f"gce_{module}")),
            *get_yaml_blocks("migration.md#From google.cloud")[0],
        ]
        defaults = {"group/cloudnet.failover.gce": {"api_url": gce.api_url, "dns_api_url": dns.api_url}}
        run = ansible_for(gce).run_tasks(tasks, module_defaults=defaults)
        assert len(run.changed) == len(tasks) - 2
        assert [record["value"] for record in run["Read the public addresses of a name"]["records"]] == ["192.0.2.10"]
        assert dns.get_values("www.example.com") == {"192.0.2.10", "192.0.2.11"}
        assert gce.get_snapshot() == {
            ("external", "web-1", "nic0", STATIC),
            ("rdns", "web-1", "nic0", "2001:db8:10::", "mail.example.com."),
        }


def test_manual_examples_run(gce, ansible_for):
    gce.forward_records["mail.example.com"] = [STATIC]
    ansible = ansible_for(gce)
    ansible.write("key.json", json.dumps(gce.create_key()))
    outputs = {
        "subnetwork_self_link": {"value": gce.find_subnetwork("default")["selfLink"]},
        "instance_self_link": {"value": gce.find_instance("web-1")["selfLink"]},
    }
    tasks = [
        task
        for page in ("migration.md#From Terraform", "guides/gce-ranges.md")
        for block in get_yaml_blocks(page)
        for task in block
    ]
    play = {"hosts": "localhost", "gather_facts": False, "vars": {"terraform_outputs": outputs}}
    [[with_key]] = get_yaml_blocks("reference/credentials.md")
    ansible.run_playbook(ansible.write("manual.yml", [play | {"tasks": tasks}, with_key | {"environment": NO_TOKEN}]))
    assert (gce.get_holder("10.20.0.5"), gce.get_holder(STATIC), gce.tokens_issued) == ("web-2", "web-2", 1)


def test_manual_command_prints_documented_diff(gce, ansible_for):
    gce.add_range("vips", "10.20.0.0/24")
    gce.find_instance("web-1")["networkInterfaces"][0]["aliasIpRanges"].append({"ipCidrRange": "10.20.0.5"})
    blocks = dict(
        re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/guides/gce-ranges.md").read_text(), re.MULTILINE | re.DOTALL)
    )
    assert blocks["diff"] in ansible_for(gce).run_command(*shlex.split(blocks["sh"])).output
    assert not gce.writes


@pytest.mark.parametrize(
    ("module", "arguments", "expected_text"),
    [
        (
            "gce_secondary_range",
            "region=us-central1 subnetwork=default name=a cidr=/13 pool=10.0.0.0/8",
            "+ range a cidr=10.8.0.0/13",
        ),
        ("gce_secondary_range_info", "network=default cidr=10.4.9.1", "us-central1/default/pods"),
        ("gce_alias_ip_info", f"alias={VIP},10.128.0.60", "web-2"),
        ("gce_forwarding_rule", "instance=web-2 address=10.128.0.70", "+ forwarded address 10.128.0.70 instance=web-2"),
        ("gce_rdns", f"address={STATIC} rdns=mail.example.com", f"~ {STATIC} rdns=null -> mail.example.com"),
        ("gce_external_ip", f"instance=web-2 address={STATIC} move=yes", f"+ external address {STATIC} instance=web-2"),
    ],
)
def test_ad_hoc_command_in_check_mode_prints_result(gce, ansible_for, module, arguments, expected_text):
    output = ansible_for(gce).run_adhoc(module, arguments, "--check", "--diff").output
    assert expected_text in output
    assert len(output.splitlines()) < 60
    assert not gce.writes


def test_execution_modes_agree_on_results_and_credentials(ansible_for):
    def run_with(variables):
        with create_gce_project() as gce, create_gce_project(project="other-project") as other:
            key = gce.create_key()
            ansible = ansible_for(gce)
            key_file = str(ansible.write("key.json", json.dumps(key)))
            on_vms = [NO_TOKEN | simulator.get_vm_environment() for simulator in (gce, other)]
            tasks = [
                build_task(
                    "range",
                    "gce_secondary_range",
                    DEFAULT | {"name": "a", "cidr": "10.1.0.0/24", "service_account_file": key_file},
                    environment=NO_TOKEN,
                ),
                build_task("rejected", "gce_external_ip", WEB_2 | {"address": STATIC}, ignore_errors=True),
                build_task(
                    "move",
                    "gce_alias_ip",
                    WEB_2 | {"aliases": VIP, "move": True},
                    environment="{{ item }}",
                    loop=on_vms,
                ),
                build_task(
                    "contents",
                    "gce_alias_ip_info",
                    WEB_1 | {"service_account_contents": key},
                    environment=NO_TOKEN,
                ),
            ]
            run = ansible.run_tasks(tasks, "--diff", "-vvvv", vars=variables)
            assert (gce.get_holder(VIP), other.get_holder(VIP)) == ("web-2", "web-2")
            assert (gce.tokens_issued, other.tokens_issued) == (3, 1)
            for secret in (ACCESS_TOKEN, "issued-token", key["private_key"].splitlines()[1]):
                assert secret not in run.output
            results = [run["range"], run["rejected"], *run["move"]["results"], run["contents"]]
            keys = ("changed", "changes", "plan_id", "msg", "ranges", "aliases", "instances")
            return [{key: result.get(key) for key in keys} for result in results]

    in_process, subprocess_results = map(run_with, EXECUTION_MODES.values())
    assert in_process == subprocess_results
    assert in_process[-1]["instances"][0]["project"] == "demo-project"


def test_loop_uses_one_token_and_one_connection(gce, ansible_for):
    ansible = ansible_for(gce)
    ansible.environment |= NO_TOKEN | {
        "GCP_SERVICE_ACCOUNT_FILE": str(ansible.write("key.json", json.dumps(gce.create_key())))
    }
    ansible.run_tasks(
        [build_task("loop", "gce_alias_ip", WEB_1 | {"aliases": "{{ item }}"}, loop=[VIP, "10.4.9.0/24"] * 3)]
    )
    assert (gce.tokens_issued, len(gce.compute_calls)) == (1, 6)
    assert len({call.client_port for call in gce.compute_calls}) == 1


@parametrize_variants
@pytest.mark.parametrize(
    ("module", "arguments", "address"),
    [("gce_alias_ip", {"aliases": VIP}, VIP), ("gce_external_ip", {"address": STATIC}, STATIC)],
)
def test_rerun_completes_move_after_worker_is_killed(gce, ansible_for, module, arguments, address):
    ansible, killed = ansible_for(gce), threading.Event()
    tasks = [build_task("move", module, WEB_2 | arguments | {"move": True})]
    playbook = ansible.write("move.yml", [{"hosts": "localhost", "gather_facts": False, "tasks": tasks}])

    def kill_once_removed(_call):
        if not killed.is_set() and gce.get_holder(address) is None:
            [worker] = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            os.kill(int(worker), signal.SIGKILL)
            killed.set()

    gce.observers.append(kill_once_removed)
    null_streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(["ansible-playbook", playbook], env=ansible.environment, **null_streams) as process:
        assert process.wait(60) != 0
    assert killed.is_set()
    assert gce.get_holder(address) is None
    assert ansible.run_playbook(playbook).changed == ["move"]
    assert (gce.get_holder(address), gce.get_holder("10.4.9.0/24")) == ("web-2", "web-1")
