"""The guides' inventories and playbooks, as printed. The host side is in tests/lab."""

import re

import pytest

from tests.support.ansible import ROOT
from tests.support.docs import get_yaml_blocks


@pytest.fixture
def run_guide(ansible):
    def run_guide(page, *flags):
        (inventory,) = re.findall(r"^```ini\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
        (playbook,) = get_yaml_blocks(f"../{page}")
        return ansible.run_playbook(
            "-i", ansible.write("inventory.ini", inventory), ansible.write("play.yml", playbook), *flags
        )

    return run_guide


def test_linode_and_then_between_clouds(clouds, run_guide):
    run_guide("docs/guides/failover-linode.md", "-e", "failover_ip_configure_hosts=false")
    assert clouds.cloudflare.resolve("www.example.com") == {"192.0.2.50", "2001:db8:50::1"}
    run_guide("docs/guides/failover-between-clouds.md")
    assert clouds.cloudflare.resolve("www.example.com") == {"203.0.113.10"}


def test_gce(clouds, run_guide):
    run_guide("docs/guides/failover-gce.md", "-e", "failover_ip_configure_hosts=false")
    assert clouds.gce.get_holder("10.20.0.5") == "app-1"


def test_host_dns(clouds, run_guide):
    run_guide("docs/guides/host-dns.md")
    assert clouds.linode.rdns["192.0.2.12"] == "standby.example.com"
    assert clouds.cloudflare.resolve("web-1.example.com") == {"192.0.2.11", "2001:db8:50::11"}


def test_readme(clouds, ansible):
    (playbook,) = get_yaml_blocks("../README.md")
    inventory = ansible.write("inventory.ini", "[web]\nweb-1\nweb-2\n")
    ansible.run_playbook(
        "-i", inventory, ansible.write("play.yml", playbook), "-e", "failover_ip_configure_hosts=false"
    )
    assert clouds.linode.rdns == {"192.0.2.50": "www.example.com"}


def test_every_link_has_target():
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("roles/*/README.md")):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            text = (page.parent / (target or page.name)).read_text()
            titles = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
            headings = {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}
            assert not anchor or anchor in headings, f"{page.name}: {target}#{anchor}"
