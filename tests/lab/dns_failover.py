"""Two HTTPS sites, and the shipped examples running in the real monitoring programs and ansible-rulebook.

The controller and the sites each have a network namespace, so the examples' addresses and ports are used unchanged.
"""

import json
import os
import random
import shutil
import signal
import socket
import ssl
import subprocess
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from contextlib import ExitStack, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import trustme

from tests.lab.machine import Namespace, wait_until
from tests.support.ansible import ROOT, Ansible
from tests.support.clouds import Clouds
from tests.support.dns_providers import RECORD_MODULES, DnsProvider

EXAMPLES = ROOT / "extensions/eda/examples"
SITES = {"linode": {"192.0.2.50", "2001:db8:50::1"}, "gce": {"203.0.113.10"}}
TOKEN = "webhook-token-of-the-lab"
WEBHOOK_URL = "http://127.0.0.1:5000/alerts"
STARTUP_TIMEOUT = 180


class DnsFailoverLab:
    def __init__(self, directory, latency=0.0):
        self.directory = directory
        self._clouds = Clouds(latency)
        self.providers = {name: DnsProvider(self._clouds, name) for name in RECORD_MODULES}
        self.dns = self.providers["cloudflare"]

    def __enter__(self):
        with ExitStack() as stack:
            self._create_network(stack)
            with self._sites.enter_network():
                self.server = stack.enter_context(SiteServer())
            threading.Thread(target=self.server.serve_forever, daemon=True).start()
            stack.callback(self.server.shutdown)
            with self.controller.enter_network():
                stack.enter_context(self._clouds)
            self.ansible = Ansible(self.directory, *self._clouds)
            shutil.copytree(EXAMPLES, self.directory, dirs_exist_ok=True)
            self.select_provider("cloudflare")
            self._start_programs(stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()

    def select_provider(self, name):
        """Point the name to the first site at that provider. The rulebook reads the inventory for each run."""
        self.dns = self.providers[name]
        with self.controller.enter_network():
            self.dns.write_records({"name": "www", "value": sorted(SITES["linode"])}, exclusive=True)
        inventory = (EXAMPLES / "inventory.ini").read_text().replace("provider=cloudflare", f"provider={name}")
        self.ansible.write("inventory.new", inventory).replace(self.directory / "inventory.ini")

    def set_dead_sites(self, *sites):
        """Drop every packet to these sites, and restore the others."""
        addresses = [address for site in sites for address in SITES[site]]
        rules = "".join(f"{'ip6' if ':' in address else 'ip'} daddr {address} drop\n" for address in addresses)
        ruleset = f"flush ruleset\ntable inet lab {{ chain input {{ type filter hook input priority 0\n{rules} }}\n}}"
        self._sites.run_in_network("nft", "-f", "-", input=ruleset)

    def get_current_site(self):
        """Return the site whose complete record set the name has, or None."""
        addresses = self.dns.resolve("www")
        return next((site for site in SITES if SITES[site] == addresses), None)

    def wait_for_site(self, site):
        wait_until(lambda: self.get_current_site() == site, 90)

    def count_finished_runs(self):
        return self.read_log("ansible-rulebook").count("PLAY RECAP")

    def query_prometheus(self, expression):
        url = f"http://127.0.0.1:9090/api/v1/query?query={urllib.parse.quote(expression)}"
        status, body = self.send_request(url)
        assert status == 200
        return [float(series["value"][1]) for series in json.loads(body)["data"]["result"]]

    def wait_for_healthy_sites(self):
        wait_until(lambda: self.query_prometheus("probe_success") == [1, 1, 1], STARTUP_TIMEOUT)

    def wait_until_idle(self):
        """Wait until no alert fires and the rulebook has handled every notification."""
        self.wait_for_healthy_sites()
        wait_until(lambda: not self.query_prometheus("ALERTS"))
        # Alertmanager's group_interval.
        time.sleep(1.5)
        wait_until(lambda: self.count_finished_runs() >= self._count_notifications() + self._posted_count, 90)

    def post_notification(self, payload, token=TOKEN):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        status, _body = self.send_request(WEBHOOK_URL, json.dumps(payload).encode(), headers)
        self._posted_count += status == 200
        return status

    def send_request(self, url, body=None, headers=None):
        """Return the status and the body. The status is None if nothing listens."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with (
                self.controller.enter_network(),
                opener.open(urllib.request.Request(url, body, headers or {})) as reply,
            ):
                return reply.status, reply.read().decode()
        except urllib.error.URLError as error:
            return getattr(error, "code", None), ""

    def read_log(self, program):
        return (self.directory / f"{program}.log").read_text()

    def _count_notifications(self):
        _status, metrics = self.send_request("http://127.0.0.1:9093/metrics")
        values = dict(line.rsplit(" ", 1) for line in metrics.splitlines() if 'integration="webhook"}' in line)
        return int(values['alertmanager_notifications_total{integration="webhook"}'])

    def _create_network(self, stack):
        self.controller, self._sites = Namespace("controller", stack), Namespace("sites", stack)
        self.controller.run_ip(
            f"link add eth0 type veth peer name eth0 netns {self._sites.netns}",
            *(
                "address add 198.51.100.1/24 dev eth0",
                "address add 2001:db8:1::1/64 dev eth0 nodad",
                "link set eth0 up",
            ),
        )
        self._sites.run_ip(
            *(
                "address add 198.51.100.2/24 dev eth0",
                "address add 2001:db8:1::2/64 dev eth0 nodad",
                "link set eth0 up",
            ),
            *(f"address add {address} dev lo" for addresses in SITES.values() for address in addresses),
        )
        self.controller.run_ip("route add default via 198.51.100.2", "route add default via 2001:db8:1::2")

    def _start_programs(self, stack):
        token_file, config_file = self.ansible.write("token", TOKEN), self.directory / "alertmanager.yml"
        config_file.write_text(config_file.read_text().replace("/etc/prometheus/dns_failover.token", str(token_file)))
        self._posted_count = 0
        commands = [
            "ansible-rulebook --rulebook cloudnet.failover.dns_failover --inventory inventory.ini "
            "--env-vars DNS_FAILOVER_TOKEN",
            "prometheus-blackbox-exporter --config.file=blackbox.yml",
            "prometheus-alertmanager --config.file=alertmanager.yml --storage.path=alerts --cluster.listen-address=",
            "prometheus --config.file=prometheus.yml --storage.tsdb.path=metrics",
        ]
        environment = self.ansible.environment | {"DNS_FAILOVER_TOKEN": TOKEN, "PYTHONUNBUFFERED": "1"}
        del environment["ANSIBLE_CALLBACK_PLUGINS"]
        for command in map(str.split, commands):
            process = subprocess.Popen(
                [*self.controller.command_prefix, *command],
                cwd=self.directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stack.enter_context((self.directory / f"{command[0]}.log").open("w")),
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            stack.callback(_kill_process_group, process)
        wait_until(lambda: self.post_notification({}, token=None), STARTUP_TIMEOUT)
        self.wait_for_healthy_sites()


def _kill_process_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class SiteServer(ThreadingTCPServer):
    """Serves HTTPS on every address. It never answers a share of the connections, `loss_rate`."""

    address_family = socket.AF_INET6
    daemon_threads = True

    def __init__(self):
        super().__init__(("::", 443), _SiteHandler)
        self.loss_rate = 0.0
        self.probe_count = self.lost_count = 0
        self.random = random.Random(0)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        trustme.CA().issue_cert("www.example.com").configure_cert(self.tls)


class _SiteHandler(BaseRequestHandler):
    def handle(self):
        self.server.probe_count += 1
        self.request.settimeout(10)
        with suppress(OSError):
            if self.server.random.random() < self.server.loss_rate:
                self.server.lost_count += 1
                while self.request.recv(4096):
                    pass
                return
            with self.server.tls.wrap_socket(self.request, server_side=True) as connection:
                request = connection.recv(4096)
                is_expected = request.startswith(b"GET /health ") and b"Host: www.example.com\r\n" in request
                connection.sendall(b"HTTP/1.0 %d -\r\nContent-Length: 0\r\n\r\n" % (200 if is_expected else 404))
