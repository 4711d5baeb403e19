"""`python -m tools.generate_action_plugins` writes each module's action plugin and action group entry."""

import re

from tests.support.ansible import ROOT

ACTION = """\
from __future__ import annotations

from ..modules.{name} import MODULE
from ..plugin_utils._action.in_process import InProcessAction


class ActionModule(InProcessAction):
    module = MODULE
"""
RUNTIME, GROUPS = ROOT / "meta/runtime.yml", "action_groups:\n"


def get_providers():
    """Map each public module's name to its provider."""
    return {
        path.stem: re.search(r"module_utils\._(\w+)\.provider import", path.read_text())[1]
        for path in sorted(ROOT.glob("plugins/modules/*.py"))
        if not path.stem.startswith("internal_")
    }


def render_files():
    modules = get_providers()
    groups = "".join(
        f"  {group}:\n" + "".join(f"    - {name}\n" for name in modules if modules[name] == group)
        for group in sorted(set(modules.values()))
    )
    actions = {ROOT / f"plugins/action/{name}.py": ACTION.format(name=name) for name in modules}
    return actions | {RUNTIME: RUNTIME.read_text().partition(GROUPS)[0] + GROUPS + groups}


if __name__ == "__main__":
    for path, text in render_files().items():
        path.write_text(text)
