"""A module behaves the same in Ansible's worker as in a subprocess."""

import json
import re
import socket

import pytest

from tests.simulator.cloudflare import TOKEN as CLOUDFLARE_TOKEN
from tests.simulator.server import Response
from tests.support.ansible import EXECUTION_MODES, Ansible, build_task
from tests.support.clouds import Clouds

WWW = {"name": "www", "value": "192.0.2.50"}
RANGE = {"region": "us-central1", "subnetwork": "default", "name": "vips", "cidr": "10.20.0.0/24"}
# Each fails, with this in its message.
BAD_INPUT = {
    "unknown option": ("cf_record", {**WWW, "colour": "red"}, "Unsupported parameters"),
    "missing option": ("ip_share", {"ips": "192.0.2.50"}, "missing required arguments: linode"),
    "wrong type": ("cf_record", {**WWW, "max_deletes": "many"}, "max_deletes"),
    "missing token": (
        "linode_rdns",
        {"address": "192.0.2.50", "rdns": "a.example", "api_token": ""},
        "LINODE_API_TOKEN",
    ),
    "unknown zone": ("cf_record", {**WWW, "zone": "example.org"}, "example.org"),
    "unknown Linode": ("ip_share", {"linode": "web-9", "ips": "192.0.2.50"}, "web-9"),
    "malformed address": ("linode_rdns", {"address": "192.0.2.300", "rdns": "a.example"}, "192.0.2.300"),
    "blank expect_plan": ("cf_record", {**WWW, "expect_plan": None}, "expect_plan is null"),
    "null interface": ("gce_alias_ip", {"instance": "app-1", "aliases": [], "interface": None}, "interface is null"),
    "other plan": ("gce_secondary_range", {**RANGE, "state": "absent", "expect_plan": "plan-1"}, "not the expected"),
    "unreachable API": ("cf_record", {**WWW, "api_url": "{{ closed_url }}", "wait_timeout": 0}, "Cannot reach"),
    "HTML page": ("cf_record", {**WWW, "api_url": "{{ cloudflare_url }}/html", "wait_timeout": 0}, "an HTML page"),
    "echoed token": ("cf_record", {**WWW, "api_url": "{{ cloudflare_url }}/echo"}, "Bearer ********"),
}
TASKS = [
    build_task("check", "cf_record", WWW, check_mode=True),
    build_task("create", "cf_record", WWW),
    build_task("rerun", "cf_record", {**WWW, "state": " Present"}),
    build_task("rdns", "linode_rdns", {"address": "192.0.2.50"}),
    {"name": "short name", "linode_rdns": {"address": "192.0.2.50"}},
    build_task("share", "ip_share", {"linode": "web-2", "ips": '["192.0.2.50"]'}),
    build_task("range", "gce_secondary_range", RANGE),
    build_task(
        "relative path", "gce_secondary_range", {**RANGE, "access_token": "", "service_account_file": "key.json"}
    ),
    build_task(
        "key as a mapping",
        "gce_alias_ip_info",
        {"instances": "app-1", "access_token": "", "service_account_contents": "{{ key }}"},
    ),
    build_task(
        "key in the environment",
        "gce_alias_ip_info",
        {"instances": "app-1", "access_token": "", "project": None},
        environment={"GCP_SERVICE_ACCOUNT_CONTENTS": "{{ key }}"},
    ),
    build_task("text", "cf_record_info", {"name": "note"}, register="note"),
    {"name": "text stays text", "ansible.builtin.debug": {"msg": "{{ note.records[0].value }}"}},
    build_task(
        "environment",
        "cf_record_info",
        {"name": "www", "type": "TXT"},
        environment={"CLOUDFLARE_API_TOKEN": "{{ lookup('env', 'CLOUDFLARE_API_TOKEN') if item else 'w' * 40 }}"},
        loop=[True, False, True],
        ignore_errors=True,
    ),
    build_task(
        "other's token", "linode_ip_info", {"linode": "web-1"}, environment={"CLOUDFLARE_TOKEN": CLOUDFLARE_TOKEN}
    ),
    build_task("loop", "linode_ip_info", {"address": "192.0.2.12"}, loop=[1, 2, 3]),
    *(
        build_task(name, module, arguments, ignore_errors=True)
        for name, (module, arguments, _text) in BAD_INPUT.items()
    ),
]
PLAY = {
    "hosts": "localhost",
    "gather_facts": False,
    "collections": ["cloudnet.failover"],
    "module_defaults": {
        "group/cloudnet.failover.cloudflare": {"zone": "example.com"},
        "cloudnet.failover.linode_rdns": {"rdns": "www.example.com"},
    },
    "tasks": TASKS,
}
SYSLOG = """
LOG_USER = LOG_INFO = 0
def openlog(*arguments): pass
def syslog(priority, text): print(text, file=open(__file__ + ".log", "a"))
"""


def inject_fault(call):
    if call.path.startswith("/html"):
        return "html"
    errors = [{"code": 1, "message": f"Bad header {call.headers['Authorization']}"}]
    return call.path.startswith("/echo") and Response(400, {"success": False, "errors": errors})


def run_playbook_in_mode(path, directory):
    with Clouds() as clouds, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        clouds.cloudflare.interceptors.append(inject_fault)
        clouds.cloudflare.add_record("note.example.com", "TXT", '"{{ 6 * 7 }}"')
        ansible, key = Ansible(directory, *clouds), clouds.gce.create_key()
        ansible.write("project/key.json", json.dumps(key))
        ansible.environment["PYTHONPATH"] = str(ansible.write("spy/syslog.py", SYSLOG).parent)
        urls = {"closed_url": f"http://127.0.0.1:{closed.getsockname()[1]}", "cloudflare_url": clouds.cloudflare.url}
        playbook = ansible.write("project/play.yml", [{**PLAY, "vars": {**EXECUTION_MODES[path], **urls, "key": key}}])
        run = ansible.run_playbook(playbook, "--diff", "-vvvv")
    run.clouds, run.syslog = clouds, "".join(log.read_text() for log in directory.glob("spy/*.log"))
    run.secrets = [ansible.environment[name] for name in ("CLOUDFLARE_API_TOKEN", "LINODE_API_TOKEN")]
    run.secrets += [*clouds.gce.tokens, key["private_key"].splitlines()[1]]
    return run


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return {path: run_playbook_in_mode(path, tmp_path_factory.mktemp(path)) for path in EXECUTION_MODES}


@pytest.fixture(params=EXECUTION_MODES)
def run(runs, request):
    return runs[request.param]


def normalize_result(result):
    """Remove port numbers and the keys that Ansible adds."""
    if isinstance(result, list):
        return list(map(normalize_result, result))
    if isinstance(result, dict):
        own = {key: value for key, value in result.items() if not key.startswith("_ansible") and key != "exception"}
        return {key: normalize_result(value) for key, value in own.items()}
    return re.sub(r"127\.0\.0\.1:\d+", "PORT", result) if isinstance(result, str) else result


@pytest.mark.parametrize("name", [item["name"] for item in TASKS])
def test_results_are_equal_in_both_modes(runs, name):
    assert normalize_result(runs["in-process"][name]) == normalize_result(runs["subprocess"][name])


def test_loop_reuses_connection_only_in_process(runs):
    calls = {path: [item for item in run.clouds.linode.log if item.path.endswith(".12")] for path, run in runs.items()}
    connections = {path: len({call.client_port for call in calls[path]}) for path in EXECUTION_MODES}
    assert connections == {"in-process": 1, "subprocess": 3}


def test_module_defaults_apply_and_changes_are_reported(run):
    assert run.changed == ["check", "create", "rdns", "share", "range"]
    assert run["check"]["diff"] == run["create"]["diff"]
    assert run.clouds.linode.rdns == {"192.0.2.50": "www.example.com"}
    assert len(run.clouds.writes) == 4


def test_environment_applies_to_one_loop_item(run):
    refused = ["Invalid access token" in result.get("msg", "") for result in run["environment"]["results"]]
    assert refused == [False, True, False]


def test_api_text_is_not_templated(run):
    assert "{{ 6 * 7 }}" in run["text stays text"]["msg"]


@pytest.mark.parametrize("name", BAD_INPUT)
def test_bad_input_fails_with_one_line_message(run, name):
    assert run[name]["status"] == "ignored"
    assert BAD_INPUT[name][2] in run[name]["msg"]
    assert "\n" not in run[name]["msg"]
    assert "Traceback" not in str(run[name])


def test_secrets_are_absent_from_output_and_syslog(runs, run):
    assert "Invoked with" in runs["subprocess"].syslog
    assert not [secret for secret in run.secrets if secret in run.output + run.syslog + str(run.results)]
