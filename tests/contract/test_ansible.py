"""Every provider's modules under real Ansible commands."""

import pytest

from tests.contract.provider import WWW, ZONE
from tests.support.ansible import EXECUTION_MODES, Ansible, build_task

ZONE_FILE = "$TTL 5m\n@ A 192.0.2.80\nftp CNAME @\n@ MX 10 mail\n"


@pytest.fixture
def ansible(tmp_path, provider):
    return Ansible(tmp_path, provider.simulator)


def test_playbook_gives_same_results_in_both_execution_modes(ansible, provider):
    module = provider.adapter.module
    records = "{{ lookup('file', 'example.com.zone') | cloudnet.failover.from_zone_file('example.com') }}"
    steps = [
        build_task("sync", module, ZONE | {"records": records, "purge": True}),
        build_task("read", f"{module}_info", ZONE, register="listing"),
        build_task("remove", module, {"records": "{{ listing.records }}", "state": "absent"}),
    ]
    ansible.write("example.com.zone", ZONE_FILE)
    run = ansible.run_tasks([{"block": steps, "vars": variables} for variables in EXECUTION_MODES.values()], "--diff")
    results = [[result.get(key) for key in ("changed", "changes", "records", "diff")] for result in run.results]
    assert results[:3] == results[3:]
    assert [record["value"] for record in run["read"]["records"]] == [
        "192.0.2.80",
        "10 mail.example.com",
        "example.com",
    ]
    assert not provider.list_stored_records()


def test_ad_hoc_command_previews_change(ansible, provider):
    provider.add_record_set(WWW, "A", "192.0.2.1")
    arguments = "name=www.example.com value=192.0.2.2,192.0.2.3 exclusive=yes ttl=1h"
    output = ansible.run_adhoc(provider.adapter.module, arguments, "--check", "--diff").output
    assert f"~ {WWW} A value=192.0.2.1 -> 192.0.2.2 ttl=300 -> 3600\n+ {WWW} A value=192.0.2.3" in output
    assert not provider.simulator.writes


def test_loop_shares_listing_but_not_across_tasks_or_retries(ansible, provider):
    module, names = provider.adapter.module, list("abcdef")
    item = ZONE | {"name": "{{ item }}", "value": "192.0.2.1"}
    poll_requests = []

    def add_record_after_several_polls(call):
        if provider.adapter.is_record_listing(call) and len(provider.simulator.writes) == 8:
            poll_requests.append(call)
            if len(poll_requests) == 8:
                provider.add_record_set("polled.example.com", "A", "192.0.2.1")

    provider.simulator.observers.append(add_record_after_several_polls)
    poll = {"register": "polled", "until": "polled.records != []", "retries": 10, "delay": 0}
    run = ansible.run_tasks(
        [
            build_task("create", module, item, loop=names),
            build_task("delete", module, item | {"name": "f", "state": "absent"}),
            build_task("recreate", module, item, loop=names),
            build_task("poll", f"{module}_info", ZONE | {"name": "{{ item }}"}, loop=["a", "b", "polled"], **poll),
        ]
    )
    assert [result["changed"] for result in run["recreate"]["results"]] == [False] * 5 + [True]
    assert run["poll"]["results"][-1]["attempts"] > 1
    first_write, last_write = (provider.simulator.log.index(provider.simulator.writes[index]) for index in (1, 5))
    has_listings = any(map(provider.adapter.is_record_listing, provider.simulator.log[first_write:last_write]))
    assert has_listings == provider.adapter.accepts_duplicates
