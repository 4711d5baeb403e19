"""Runs the shipped job templates as AWX would: through ansible-runner, with what credentials and surveys inject."""

import json
import re
import shlex
import shutil
from dataclasses import dataclass

import jinja2
import pytest
import yaml

from tests.support.ansible import EXECUTION_MODES, ROOT, Ansible
from tests.support.clouds import Clouds

OBJECTS = yaml.safe_load((ROOT / "awx/objects.yml").read_text())
TEMPLATES = {template["name"]: template for template in OBJECTS["job_templates"]}
(WORKFLOW,) = OBJECTS["workflow_job_templates"]
RESULT_LIMIT = 700_000


class AwxDumper(yaml.SafeDumper):
    pass


AwxDumper.add_representer(str, lambda dumper, text: dumper.represent_scalar("!unsafe", text))


def encode_extra_vars(variables):
    """AWX tags every string value. Ansible then loads a blank answer as null, and "0" as the number 0."""
    return "".join(
        f"{name}: {yaml.dump([value], Dumper=AwxDumper, default_flow_style=True, width=10**6).strip()[1:-1]}\n"
        for name, value in variables.items()
    )


@dataclass
class Job:
    events: list

    @property
    def results(self):
        return [event["event_data"]["res"] for event in self.events if "res" in event.get("event_data", {})]

    @property
    def diff(self):
        return "".join(
            event["stdout"]
            for event in self.events
            if event["event"] == "runner_on_file_diff" or "diff" in event["event"]
        )

    @property
    def output(self):
        return "\n".join(event.get("stdout", "") for event in self.events)

    @property
    def artifacts(self):
        return next(event for event in self.events if event["event"] == "playbook_on_stats")["event_data"][
            "artifact_data"
        ]


class Awx:
    def __init__(self, directory, clouds):
        self.ansible, self.clouds, self.jobs = Ansible(directory, *clouds), clouds, 0
        self.variables = {}
        shutil.copytree(ROOT / "awx", directory / "project/awx")
        # AWX inventories often list localhost without a local connection.
        inventory = yaml.safe_load((ROOT / "demo/inventory.yml").read_text()) | {
            "ungrouped": {"hosts": {"localhost": None}}
        }
        self.ansible.write("inventory/hosts.yml", inventory)
        environment = self.ansible.environment
        self.secrets = [environment.pop(name) for name in ("LINODE_API_TOKEN", "CLOUDFLARE_API_TOKEN")]
        for credential_type, token in zip(OBJECTS["credential_types"], self.secrets, strict=True):
            injected = credential_type["injectors"]["env"].items()
            environment |= {name: jinja2.Template(value).render(api_token=token) for name, value in injected}

        # AWX's built-in GCE credential.
        key = {
            name: clouds.gce.create_key()[name]
            for name in ("type", "private_key", "client_email", "project_id", "token_uri")
        }
        key_file = str(self.ansible.write("key.json", json.dumps(key)))
        del environment["GCP_ACCESS_TOKEN"]
        environment |= dict.fromkeys(("GCP_SERVICE_ACCOUNT_FILE", "GOOGLE_APPLICATION_CREDENTIALS"), key_file)
        environment |= {"GCP_AUTH_KIND": "serviceaccount", "GCP_PROJECT": "", "GCP_ENV_TYPE": "tower"}
        self.secrets.append(key["private_key"].splitlines()[1])

    def launch(self, name, answers, *, job_type="run", limit=None, inherited=None, fails=False):
        template, self.jobs = TEMPLATES[name], self.jobs + 1
        questions = {
            question["variable"]: question.get("default", "") for question in template["related"]["survey_spec"]["spec"]
        }
        assert answers.keys() <= questions.keys()
        self.ansible.write("env/extravars", encode_extra_vars(self.variables | questions | answers | (inherited or {})))
        flags = ["-vvvv", *["--diff"] * template["diff_mode"], *["--check"] * (job_type == "check")]
        if limit and template["ask_limit_on_launch"]:
            flags.append(f"--limit={limit}")
        command = ["ansible-runner", "run", ".", "-p", template["playbook"], "--ident", self.jobs]
        self.ansible.run_command(*command, f"--cmdline={' '.join(flags)}", fails=fails)

        artifacts = self.ansible.directory / f"artifacts/{self.jobs}"
        texts = [path.read_text() for path in artifacts.glob("job_events/*.json")]
        # `command` is ansible-runner's own record of the environment that it was given.
        artifact_files = [path for path in artifacts.rglob("*") if path.is_file() and path.name != "command"]
        artifact_text = "".join(path.read_text() for path in artifact_files)
        assert not [secret for secret in (*self.secrets, *self.clouds.gce.tokens) if secret in artifact_text]
        return Job(list(map(json.loads, texts)))


@pytest.fixture
def awx(tmp_path):
    with Clouds(plan="pro") as clouds:
        yield Awx(tmp_path, clouds)


def test_templates_forbid_simultaneous_jobs():
    assert {template["allow_simultaneous"] for template in (*TEMPLATES.values(), WORKFLOW)} == {False}


def test_workflow_nodes_use_templates_with_shipped_inventory():
    nodes = WORKFLOW["related"]["workflow_nodes"]
    names = {node["unified_job_template"]["name"] for node in nodes if "unified_job_template" in node}
    assert names
    assert [TEMPLATES[name]["inventory"] for name in names] == [OBJECTS["inventory"][0]["natural_key"]]


def test_documented_import_command_passes_objects_as_assets(tmp_path):
    (command,) = re.findall(r"ansible localhost -m awx.awx.import .*", (ROOT / "docs/guides/awx.md").read_text())
    shutil.copytree(ROOT / "awx", tmp_path / "awx")
    run = Ansible(tmp_path).run_command(*shlex.split(command.replace("awx.awx.import", "set_fact")))
    assert run.results[0]["ansible_facts"]["assets"] == OBJECTS


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("Failover set-up", {"failover_ip_hosts": "linode_wbe", "failover_ip_address": "192.0.2.50"}),
        ("Failover switch-over", {"failover_switch_hosts": "linode_wbe", "failover_switch_address": "192.0.2.50"}),
        ("Failover status", {"failover_status_hosts": "linode_wbe"}),
        ("Failover maintenance", {"failover_maintenance_hosts": "linode_wbe"}),
        ("Host DNS", {"host_dns_hosts": "linode_wbe", "host_dns_zone": "example.com"}),
    ],
)
def test_template_with_misspelt_group_fails(awx, name, answers):
    assert "linode_wbe, which is neither a group nor a host" in awx.launch(name, answers, fails=True).output


def test_status_with_unreachable_members_lists_them_and_fails(awx):
    failing_ssh = awx.ansible.write("ssh", "#!/bin/sh\necho 'No route to host' >&2\nexit 255\n")
    failing_ssh.chmod(0o755)
    awx.ansible.environment["ANSIBLE_SSH_EXECUTABLE"] = str(failing_ssh)
    job = awx.launch("Failover status", {"failover_status_hosts": "linode_web"}, fails=True)
    members = job.artifacts["failover_status_result"]["members"]
    assert {member["host"]: member["state"] for member in members} == {"web-1": "unreachable", "web-2": "unreachable"}


def test_switch_through_api_moves_address(awx):
    answers = {
        "failover_switch_hosts": "linode_web",
        "failover_switch_to": "web-2",
        "failover_switch_keepalived": "false",
    }
    job = awx.launch("Failover switch-over", answers | {"failover_switch_address": "192.0.2.60"})
    assert job.artifacts["failover_switch_result"]["moves"] == [{"address": "192.0.2.60", "from": "web-1"}]
    assert awx.clouds.linode.writes


def test_dns_sync_with_max_deletes_zero_refuses_to_purge(awx):
    awx.clouds.cloudflare.add_record("old.example.com", "A", "192.0.2.9")
    awx.ansible.write("project/example.com.zone", "$TTL 300\nwww A 192.0.2.1\n")
    answers = {"dns_sync_zone": "example.com", "dns_sync_file": "example.com.zone", "dns_sync_purge": "true"}
    assert "max_deletes" in awx.launch("DNS sync", answers | {"dns_sync_max_deletes": "0"}, fails=True).output
    assert not awx.clouds.writes
    awx.launch("DNS sync", answers)
    assert not awx.clouds.cloudflare.resolve("old.example.com")


@pytest.mark.parametrize("path", EXECUTION_MODES)
def test_set_up_and_switch_over_in_each_execution_mode(awx, path):
    awx.variables = EXECUTION_MODES[path]
    answers = {"failover_ip_configure_hosts": "false", "failover_ip_name": "www", "failover_ip_zone": "example.com"}
    job = awx.launch(
        "Failover set-up", answers | {"failover_ip_address": "192.0.2.50", "failover_ip_hosts": "web-1, web-2"}
    )
    assert "+ www.example.com A value=192.0.2.50" in job.diff
    assert job.artifacts["failover_ip_result"]["published"] == ["192.0.2.50"]

    on_gce = {"failover_ip_provider": "gce", "failover_ip_address": "10.128.0.50", "failover_ip_hosts": "gce_web"}
    awx.launch("Failover set-up", on_gce | {"failover_ip_configure_hosts": "false"})
    assert awx.clouds.gce.get_holder("10.128.0.50") == "app-1"

    by_dns = {
        "failover_switch_hosts": "linode_web",
        "failover_switch_to": "web-2 ",
        "failover_switch_name": "www.example.com",
    }
    assert awx.launch("Failover switch-over", by_dns).artifacts["failover_switch_result"]["to"] == "web-2"
    assert awx.clouds.cloudflare.resolve("www.example.com") == {"192.0.2.12"}


def test_host_dns_with_limit_names_only_those_hosts(awx):
    job = awx.launch("Host DNS", {"host_dns_zone": "example.com", "host_dns_hosts": "linode_web"}, limit="web-2")
    assert job.artifacts["host_dns_result"]["rdns_changed"]
    assert awx.clouds.linode.rdns == {"192.0.2.12": "web-2.example.com"}


def test_workflow_with_3500_records_applies_only_approved_plan_within_result_limit(awx):
    nodes = {node["identifier"]: node for node in WORKFLOW["related"]["workflow_nodes"]}
    assert nodes["plan"]["related"]["success_nodes"] == [nodes["approve"]["natural_key"]]
    assert nodes["approve"]["related"]["success_nodes"] == [nodes["apply"]["natural_key"]]
    zone = "$TTL 300\n" + "".join(f"host-{number} A 198.18.{number // 256}.{number % 256}\n" for number in range(3500))
    awx.ansible.write("project/zones/example.com.zone", zone)
    answers = {"dns_sync_zone": "example.com", "dns_sync_file": "zones/example.com.zone", "dns_sync_purge": "true"}

    def launch_node(node, **options):
        name, job_type = nodes[node]["unified_job_template"]["name"], nodes[node].get("job_type", "run")
        return awx.launch(name, answers, job_type=job_type, **options)

    plan = launch_node("plan")
    assert "+ host-0.example.com A value=198.18.0.0" in plan.diff
    assert not awx.clouds.writes

    awx.ansible.write("project/zones/example.com.zone", zone.replace("198.18.0.0", "192.0.2.66"))
    launch_node("apply", inherited=plan.artifacts, fails=True)
    assert not awx.clouds.writes

    awx.ansible.write("project/zones/example.com.zone", zone)
    applied = launch_node("apply", inherited=plan.artifacts)
    assert len(awx.clouds.cloudflare.records()) == int(applied.artifacts["dns_sync_result"]["changes"]) == 3500
    assert any("plan_id" in result for result in applied.results)
    assert max(len(json.dumps(result)) for result in plan.results + applied.results) < RESULT_LIMIT
