"""Runs the playbooks in this directory against the simulators, and shows their diffs."""

import re
import tempfile
from pathlib import Path

from tests.support.ansible import Ansible
from tests.support.clouds import Clouds

DEMO_DIRECTORY = Path(__file__).parent
STEPS = [
    ("Preview", "site.yml --check --diff"),
    ("Set up", "site.yml --diff"),
    ("Run it again", "site.yml --diff"),
    ("Switch over, on each cloud", "switch.yml --diff"),
    ("Name the servers of two regions on Cloud DNS", "regions.yml --diff"),
]
NEXT_STEPS = """
All of that ran against simulators on this machine. For real accounts, install the collection as the README says,
put your own hosts and addresses in demo/inventory.yml and demo/site.yml, and run:

  export LINODE_API_TOKEN=... CLOUDFLARE_API_TOKEN=... GCP_SERVICE_ACCOUNT_FILE=...
  ansible-playbook -i demo/inventory.yml demo/site.yml --check --diff"""

with tempfile.TemporaryDirectory() as directory, Clouds() as clouds:
    for region in ("eu", "us"):
        clouds.cloud_dns.add_zone(f"{region}.example.net")
    ansible = Ansible(directory, *clouds)
    for title, command in STEPS:
        playbook, *flags = command.split()
        print(f"\n{title}: ansible-playbook -i demo/inventory.yml demo/{command}", flush=True)
        writes = len(clouds.writes)
        run = ansible.run_playbook("-i", DEMO_DIRECTORY / "inventory.yml", DEMO_DIRECTORY / playbook, *flags)
        for line in re.findall(r"^[-+~] .*", run.output, re.MULTILINE):
            print(f"  {line}")
        print(f"  changed={len(run.changed)}, API writes: {len(clouds.writes) - writes}")
print(NEXT_STEPS)
