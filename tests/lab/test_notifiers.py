"""Hooks and metrics on real members, with the real node_exporter."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.lab.gce import ALIAS, SECONDARY_RANGE, GceLab
from tests.lab.linode import IPV4, LinodeLab
from tests.lab.machine import wait_until

SECRET = "s3cret-webhook-token"
METRICS_FILE = "/var/lib/prometheus/node-exporter/failover.prom"
# The notify command logs its call, then behaves as /run/hook-mode says.
HOOK = """#!/bin/sh
echo "$FAILOVER_PREVIOUS_STATE>$FAILOVER_STATE $FAILOVER_ADDRESSES $1" >> /var/log/hook
case $(cat /run/hook-mode) in
    hang) sleep 1000 ;;
    fail) exit 1 ;;
    flood) timeout 3 yes ;;
esac
"""
ARGUMENT = "$(reboot); two words"


class WebhookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.mode == "hang":
            self.rfile.read()
            return
        if self.server.mode == "pass":
            self.server.payloads.append(body)
        self.wfile.write(b"HTTP/1.1 204 -\r\n\r\n" if self.server.mode == "pass" else b"HTTP/1.1 503 -\r\n\r\n")


@pytest.fixture(scope="module", params=[LinodeLab, GceLab], ids=["linode", "gce"])
def lab(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("lab")) as lab:
        is_gce = lab.provider == "gce"
        lab.address = lab.variables["failover_ip_address"] = ALIAS if is_gce else IPV4
        lab.variables |= {"failover_ip_secondary_range": SECONDARY_RANGE} if is_gce else {}
        with lab.client.enter_network():
            lab.webhook = lab.stack.enter_context(ThreadingHTTPServer((lab.get_ipv4("client"), 80), WebhookHandler))
        lab.webhook.mode, lab.webhook.payloads = "pass", []
        threading.Thread(target=lab.webhook.serve_forever, daemon=True).start()
        lab.stack.callback(lab.webhook.shutdown)
        for host in lab.hosts.values():
            host.write_file("/opt/hook", HOOK)
            host.run_shell("chmod +x /opt/hook; systemctl start prometheus-node-exporter")
        lab.variables |= {
            "failover_host_notify_command": ["/opt/hook", ARGUMENT],
            "failover_host_webhook_url": f"http://{lab.get_ipv4('client')}/{SECRET}",
            "failover_host_metrics_file": METRICS_FILE,
        }
        lab.setup_output = lab.run_role("failover_ip", "--diff", "-vvv").output
        yield lab


def fetch_metrics(lab, name):
    with lab.client.enter_network():
        url = f"http://{lab.get_ipv4(name)}:9100/metrics?collect[]=textfile"
        text = build_opener(ProxyHandler({})).open(url, timeout=30).read().decode()
    assert "node_textfile_scrape_error 0" in text
    samples = re.findall(r"(?m)^cloudnet_failover_(\S+) (\S+)$", text)
    return {name.replace(f'{{address="{lab.address}"}}', ""): float(value) for name, value in samples}


def take_address(lab, name):
    lab.hosts[name].run("cloudnet-failover", "take", "--timeout=15")
    assert lab.wait_for_single_master(lab.address) == name


def test_takeover_runs_hooks_and_updates_metrics(lab):
    master, standby = lab.restore_all_hosts(lab.address)
    before = wait_until(lambda: (metrics := fetch_metrics(lab, standby))["healthy"] and metrics)
    assert (before["master"], before["maintenance"]) == (0, 0)
    take_address(lab, standby)
    for name, change in ((standby, "standby>master"), (master, "master>standby")):
        line = f"{change} {lab.address} {ARGUMENT}\n"
        wait_until(lambda name=name, line=line: lab.hosts[name].read_file("/var/log/hook").endswith(line))
    text = f"{standby}: standby -> master for {lab.address}"
    wait_until(lambda: any(payload["text"].startswith(text) for payload in lab.webhook.payloads))
    after = wait_until(lambda: (metrics := fetch_metrics(lab, standby))["serving"] and metrics)
    assert (after["master"], after["transitions_total"]) == (1, before["transitions_total"] + 1)
    assert after["last_takeover_duration_seconds"] > 0
    assert after.get("bgp_sessions") == (1 if lab.provider == "linode" else None)
    heartbeat = after["heartbeat_timestamp_seconds"]
    wait_until(lambda: fetch_metrics(lab, standby)["heartbeat_timestamp_seconds"] > heartbeat)
    assert fetch_metrics(lab, master)["master"] == 0


def test_webhook_is_retried_until_success(lab):
    _master, standby = lab.restore_all_hosts(lab.address)
    lab.webhook.mode, lab.webhook.payloads = "fail", []
    take_address(lab, standby)
    lab.webhook.mode = "pass"
    wait_until(lambda: (standby, "master") in [(entry["member"], entry["state"]) for entry in lab.webhook.payloads])


@pytest.mark.parametrize("mode", ["fail", "flood", "hang"])
def test_faulty_hooks_do_not_delay_takeover_or_stop_agent(lab, mode):
    def list_agent_pids():
        return [host.run("systemctl", "show", "-p", "MainPID", "cloudnet-failover") for host in lab.hosts.values()]

    master, standby = lab.restore_all_hosts(lab.address)
    pids, lab.webhook.mode = list_agent_pids(), mode
    for host in lab.hosts.values():
        host.write_file("/run/hook-mode", mode)
    # The second takeover starts while the hooks of the first still run. Both time out before a hanging hook does.
    take_address(lab, standby)
    take_address(lab, master)
    assert list_agent_pids() == pids
    if mode == "fail":
        wait_until(lambda: fetch_metrics(lab, master)['notifier_errors_total{notifier="command"}'] >= 2)


def test_webhook_url_stays_out_of_output_logs_and_readable_files(lab):
    lab.variables["failover_host_webhook_url"] += "-changed"
    result = lab.run_role("failover_ip", "--diff", "-vvv")
    assert result.changed
    assert SECRET not in lab.setup_output + result.output
    for host in lab.hosts.values():
        assert SECRET not in host.run("journalctl", "--no-pager")
        directories = "/etc/cloudnet-failover /run/cloudnet-failover /var/lib/cloudnet-failover /var/lib/prometheus"
        assert host.run_shell(f"grep -rl {SECRET} {directories} | xargs stat -c %a") == "600\n"


def test_teardown_removes_metrics_file(lab):
    lab.run_role("failover_ip", failover_ip_state="absent")
    assert fetch_metrics(lab, "web-1") == {}
