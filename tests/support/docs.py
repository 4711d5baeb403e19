"""Loads the YAML examples of the modules and of the manual."""

import re
from importlib import import_module

import yaml

from tests.support.ansible import ROOT


def get_examples(module_name):
    return yaml.safe_load(
        import_module(f"ansible_collections.cloudnet.failover.plugins.modules.{module_name}").EXAMPLES
    )


def get_yaml_blocks(location):
    """`location` is a path under docs/, optionally followed by `#` and the title of a level-2 section."""
    page, _, section = location.partition("#")
    text = (ROOT / "docs" / page).read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].partition("\n## ")[0]
    return [yaml.safe_load(block) for block in re.findall(r"^```yaml\n(.*?)^```", text, re.MULTILINE | re.DOTALL)]
