"""The Cloudflare modules and filters under real Ansible."""

import pytest
import yaml

from tests.simulator.cloud_dns import CloudDns
from tests.simulator.cloudflare import PROXY_ADDRESSES, TOKEN, Cloudflare
from tests.support.ansible import EXECUTION_MODES, ROOT, build_task
from tests.support.docs import get_examples, get_yaml_blocks

ZONE = {"zone": "example.com"}
WINDOWS_ZONE_FILE = "\ufeff$TTL 5m\r\n@ A 192.0.2.80\r\nftp CNAME @ ; {{ 6 * 7 }}\r\n"


@pytest.fixture
def cloudflare():
    with Cloudflare("example.com", "example.org") as cloudflare:
        yield cloudflare


@pytest.fixture
def ansible(ansible_for, cloudflare):
    ansible = ansible_for(cloudflare)
    (ansible.directory / "example.com.zone").write_bytes(WINDOWS_ZONE_FILE.encode())
    return ansible


def get_filter_examples(name):
    return yaml.safe_load(yaml.safe_load((ROOT / "plugins" / "filter" / f"{name}.yml").read_text())["EXAMPLES"])


def test_module_and_filter_examples_run(ansible, cloudflare):
    run = ansible.run_tasks(
        [
            *get_filter_examples("from_zone_file"),
            *get_filter_examples("dns_records"),
            *get_examples("cf_record"),
            *get_examples("cf_record_info"),
        ]
    )
    assert len(run.changed) == 6
    addresses = [record["value"] for record in run["Read the addresses of two names"]["records"]]
    assert addresses == ["192.0.2.80", "192.0.2.1", "2001:db8::1"]
    assert cloudflare.resolve("web1.eu.example.com") == {"192.0.2.1", "2001:db8::1"}
    assert cloudflare.resolve("app.example.com") == PROXY_ADDRESSES
    assert cloudflare.records("ftp.example.com")[0]["comment"] == "{{ 6 * 7 }}"


def test_guide_and_migration_examples_run(ansible_for, cloudflare):
    tasks = [
        task
        for page in ("guides/dns.md", "migration.md#From community.general")
        for block in get_yaml_blocks(page)
        for task in block
    ]
    with CloudDns("example.com") as cloud_dns:
        run = ansible_for(cloudflare, cloud_dns).run_tasks(tasks)
    assert set(cloud_dns.get_values("web2.eu.example.com", "A")) == {"192.0.2.12"}
    assert [task["name"] for task in tasks if task["name"] not in run.changed] == [
        "Save the zone",
        "Restore it",
    ]
    assert {record["type"] for record in cloudflare.records()} == {
        "A",
        "AAAA",
        "CNAME",
        "MX",
        "SRV",
        "SSHFP",
        "CAA",
        "TXT",
    }


def test_ad_hoc_commands_preview_and_list(ansible, cloudflare):
    cloudflare.add_record("www.example.com", "A", "192.0.2.1")
    arguments = "name=www.example.com value=192.0.2.2,192.0.2.3 exclusive=yes ttl=60"
    preview = ansible.run_adhoc("cf_record", arguments, "--check", "--diff").output
    assert (
        "~ www.example.com A value=192.0.2.1 -> 192.0.2.2 ttl=1 -> 60\n+ www.example.com A value=192.0.2.3" in preview
    )
    assert not cloudflare.writes
    listing = ansible.run_adhoc("cf_record_info", "zone=example.com name=www,ftp type=a", "--check", "--diff")
    assert [record["value"] for record in listing.results[0]["records"]] == ["192.0.2.1"]


def test_execution_modes_give_same_results_and_mask_token(ansible):
    def build_block(mode):
        text = {"name": "_dmarc", "type": "TXT", "content": "rua=mailto:a@example.com,mailto:b@example.com"}
        steps = [
            build_task("set", "cf_record", {"records": [text, {"name": "www", "value": "192.0.2.1"}]}),
            build_task("read", "cf_record_info", {"type": "TXT"}),
            build_task("bad", "cf_record", {"name": "www", "value": "192.0.2"}, ignore_errors=True),
            build_task("remove", "cf_record", {"records": text, "name": "unused", "state": "absent"}),
            build_task("remove", "cf_record", {"name": "www", "type": "A", "state": "absent"}),
        ]
        return {"block": steps, "vars": EXECUTION_MODES[mode]}

    defaults = {"group/cloudnet.failover.cloudflare": ZONE}
    run = ansible.run_tasks(
        [build_block(mode) for mode in EXECUTION_MODES], "--diff", "-vvvv", module_defaults=defaults
    )
    keys = ("status", "changed", "changes", "records", "plan_id", "diff", "msg")
    results = [{key: result.get(key) for key in keys} for result in run.results]
    assert results[:5] == results[5:]
    assert [result["changed"] for result in results[:5]] == [True, False, False, True, True]
    assert len(results[1]["records"]) == 1
    assert TOKEN not in run.output


def test_loop_uses_one_zone_lookup_and_one_connection(ansible, cloudflare):
    ansible.run_tasks(
        [build_task("loop", "cf_record", ZONE | {"name": "{{ item }}", "value": "192.0.2.1"}, loop=list("abc"))]
    )
    assert [request.path.endswith("/zones") for request in cloudflare.log] == [True] + [False] * 5
    assert len({request.client_port for request in cloudflare.log}) == 1


def test_invalid_zone_file_fails_without_traceback(ansible, cloudflare):
    records = "{{ '$INCLUDE other.zone' | cloudnet.failover.from_zone_file }}"
    run = ansible.run_tasks([build_task("bad", "cf_record", ZONE | {"records": records})], fails=True)
    assert "from_zone_file: line 1: $INCLUDE is refused" in run.errors[0]
    assert "Traceback" not in run.output
    assert not cloudflare.log


def test_records_are_templated_as_any_other_argument(ansible):
    """The action templates `records` itself. `debug` shows what Ansible would have passed."""
    item = "{'name': 'www', 'type': 'TXT', 'value': VALUE}"
    sources = [
        [{"name": "www", "type": "TXT", "value": "{{ 6 * 7 }}", "ttl": "{{ omit }}"}, "{{ omit }}"],
        "{{ templated_items }}",
        "{{ templated_items | map('combine', {'ttl': 300}) }}",
        "{{ [" + item.replace("VALUE", "lookup('file', 'value.txt')") + "] }}",
        "{{ [" + item.replace("VALUE", "'{{ 6 * 7 }}'") + "] }}",
        "{{ [" + item.replace("VALUE", "'static'") + "] }}",
    ]
    ansible.write("value.txt", "{{ 6 * 7 }}")
    tasks = [
        task
        for records in sources
        for task in (
            {"name": "expected", "ansible.builtin.debug": {"msg": records}},
            build_task("actual", "cf_record", ZONE | {"records": records}, check_mode=True),
        )
    ]
    undefined = build_task("undefined", "cf_record", ZONE | {"records": "{{ [{'value': missing}] }}"})
    variables = {"templated_items": [{"name": "www", "type": "TXT", "value": "{{ 'a' ~ 'b' }}"}]}
    run = ansible.run_tasks([*tasks, undefined], vars=variables, fails=True)
    expected = [str(result["msg"][0]["value"]) for result in run.results if result["task"] == "expected"]
    assert [result["records"][0]["value"] for result in run.results if result["task"] == "actual"] == expected
    assert expected[:4] == ["42", "ab", "ab", "{{ 6 * 7 }}"]
    assert "'missing' is undefined" in run.errors[0]
