"""The DNS modules side by side with community.general, google.cloud, octoDNS and release 1.1.0."""

import json
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from tests.support.ansible import ROOT
from tests.support.release import extract_release
from tools.benchmarks.dns_workloads import TTL, ZONE, Workloads, build_hosts
from tools.benchmarks.timing import REPEATS, Row, is_selected

PEERS = ROOT / ".cache" / "peers"
COMMUNITY_GENERAL = "community.general.cloudflare_dns"
GOOGLE_CLOUD = "google.cloud.gcp_dns_resource_record_set"
# octodns-googlecloud has no option for the API's URL.
OCTODNS_GOOGLE_PROVIDER = """
import os
from octodns_googlecloud import GoogleCloudProvider

class Provider(GoogleCloudProvider):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.gcloud_client._connection.API_BASE_URL = os.environ["GCE_DNS_API_URL"].removesuffix("/dns/v1")
"""


class Peer(NamedTuple):
    name: str
    command: Callable
    # Points the peer at the running simulator; see Workloads.measure.
    configure: Callable
    # The slow peers run once.
    repeats: int = 1


def iter_rows(directory):
    yield from iter_cloudflare_rows(Workloads(directory, "cloudflare"))
    yield from iter_cloud_dns_rows(Workloads(directory, "gce"))


def iter_cloudflare_rows(workloads):
    compare = partial(iter_comparisons, workloads, "Cloudflare", None)
    general = partial(Peer, "community.general", configure=partial(configure_community_general, workloads))
    hosts = build_hosts(50)
    loop, peer = workloads.build_loop(hosts), general(workloads.build_loop(hosts, COMMUNITY_GENERAL))
    yield from compare({"loop of 50, create": loop}, peer, [])
    yield from compare({"loop of 50, rerun": loop}, peer, hosts)
    hosts = build_hosts(20)
    peer = general(workloads.build_separate_tasks(hosts, COMMUNITY_GENERAL))
    yield from compare({"20 separate tasks, rerun": workloads.build_separate_tasks(hosts)}, peer, hosts)

    provider = {"class": "octodns_cloudflare.CloudflareProvider", "pagerules": False}
    provider |= {"token": "env/CLOUDFLARE_API_TOKEN", "api_url": "env/CLOUDFLARE_BASE_URL"}
    octodns = partial(build_octodns, workloads, provider, lambda _simulator: {})
    hosts = build_hosts(1000)
    yield from compare(
        {"1,000 records from the playbook, create": workloads.build_list_task(hosts)}, octodns(hosts), []
    )
    sources = {"a zone file": workloads.build_zone_file_task, "JSON": workloads.build_json_file_task}
    sources |= {"`vars_files`": workloads.build_vars_file_task, "the playbook": workloads.build_list_task}
    for hosts in map(build_hosts, (1000, 3500)):
        commands = {f"{len(hosts):,} records from {name}, rerun": build(hosts) for name, build in sources.items()}
        yield from compare(commands, octodns(hosts, REPEATS), hosts)

    hosts = build_hosts(20_000)
    command = workloads.build_zone_file_task(hosts)
    release = Peer(
        "release 1.1.0", command, lambda _simulator: {"ANSIBLE_COLLECTIONS_PATH": extract_release()}, REPEATS
    )
    yield from compare({"20,000 records from a zone file, rerun": command}, release, hosts)


def iter_cloud_dns_rows(workloads):
    configure = partial(configure_google_clients, workloads)
    compare = partial(iter_comparisons, workloads, "Cloud DNS", configure)
    hosts = build_hosts(50)
    arguments = {"name": f"{{{{ item.name }}}}.{ZONE}.", "type": "A", "target": ["{{ item.value }}"]}
    arguments["managed_zone"] = {"name": ZONE.replace(".", "-"), "dnsName": f"{ZONE}."}
    peer = Peer("google.cloud", workloads.build_loop(hosts, GOOGLE_CLOUD, arguments), configure)
    yield from compare({"loop of 50, create": workloads.build_loop(hosts)}, peer, [])
    yield from compare({"loop of 50, rerun": workloads.build_loop(hosts)}, peer, hosts)

    workloads.ansible.write("octodns_simulator.py", OCTODNS_GOOGLE_PROVIDER)
    provider = {"class": "octodns_simulator.Provider", "project": "env/GCP_PROJECT"}
    provider["credentials_file"] = "env/GCP_SERVICE_ACCOUNT_FILE"
    octodns = partial(build_octodns, workloads, provider, configure)
    hosts = build_hosts(1000)
    yield from compare(
        {"1,000 records from a zone file, create": workloads.build_zone_file_task(hosts)}, octodns(hosts), []
    )

    def configure_pending_changes(simulator):
        """The real API reports a new change as pending, for an undocumented time. The other rows assume none."""
        simulator.change_seconds = 1.0
        return configure(simulator)

    commands = {"1,000 records from a zone file, create, pending for 1 s": workloads.build_zone_file_task(hosts)}
    peer = octodns(hosts)._replace(configure=configure_pending_changes)
    yield from iter_comparisons(workloads, "Cloud DNS", configure_pending_changes, commands, peer, [])
    hosts = build_hosts(3500)
    commands = {"3,500 records from a zone file, rerun": workloads.build_zone_file_task(hosts)}
    yield from compare(commands, octodns(hosts, REPEATS), hosts)


def iter_comparisons(workloads, provider_name, configure, commands, peer, initial_records):
    """Compare each of `commands`, by title, with one measurement of the peer. Both must leave the same records."""

    @cache
    def measure_peer():
        return workloads.measure(peer.command, initial_records, peer.repeats, peer.configure), workloads.final_records

    for work, command in commands.items():
        if is_selected(title := f"{provider_name}: {work}"):
            peer_timing, expected_records = measure_peer()
            timing = workloads.measure(command, initial_records, configure=configure)
            assert workloads.final_records == expected_records, f"{peer.name} left other records in {title}"
            yield Row(title, timing, peer_name=peer.name, peer=peer_timing)


def build_octodns(workloads, provider, configure, records, repeats=1):
    zone = {item["name"]: {"type": "A", "ttl": TTL, "value": item["value"]} for item in records}
    zone_directory = workloads.ansible.write(f"octodns{len(records)}/{ZONE}.yaml", zone).parent
    source = {"class": "octodns.provider.yaml.YamlProvider", "directory": str(zone_directory), "enforce_order": False}
    zones = {f"{ZONE}.": {"sources": ["files"], "targets": ["cloud"]}}
    config = workloads.write_file("yaml", {"providers": {"files": source, "cloud": provider}, "zones": zones})
    command = partial(workloads.ansible.run_command, PEERS / "bin" / "octodns-sync", "--config-file", config, "--doit")
    return Peer("octoDNS", partial(command, PYTHONPATH=str(workloads.ansible.directory)), configure, repeats)


def configure_community_general(workloads, simulator):
    variables = simulator.get_environment()
    urls = {"https://api.cloudflare.com/client/v4": variables["CLOUDFLARE_BASE_URL"]}
    copy_peer_file(workloads, "community/general/plugins/modules/cloudflare_dns.py", urls)
    return {"CLOUDFLARE_TOKEN": variables["CLOUDFLARE_API_TOKEN"]}


def configure_google_clients(workloads, simulator):
    """All clients, this collection included, authenticate with a service account's key."""
    urls = {"https://dns.googleapis.com/dns/v1": simulator.get_environment()["GCE_DNS_API_URL"]}
    copy_peer_file(workloads, "google/cloud/plugins/modules/gcp_dns_resource_record_set.py", urls)
    copy_peer_file(workloads, "google/cloud/plugins/module_utils/gcp_utils.py", {})
    return {
        "GCP_ACCESS_TOKEN": None,
        "GCP_AUTH_KIND": "serviceaccount",
        "GCP_SERVICE_ACCOUNT_FILE": str(workloads.write_file("json", json.dumps(simulator.create_key()))),
        # The simulator rejects CONNECT, so no request of Google's libraries can leave this machine.
        "HTTPS_PROXY": simulator.url,
    }


def copy_peer_file(workloads, path, urls):
    """Copy one file of a peer's collection next to the playbooks, replacing its hard-coded `urls`."""
    source = next(PEERS.glob(f"lib/*/site-packages/ansible_collections/{path}")).read_text()
    for url, simulator_url in urls.items():
        assert url in source
        source = source.replace(url, simulator_url)
    workloads.ansible.write(f"collections/ansible_collections/{path}", source)
