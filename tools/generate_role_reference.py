"""`python -m tools.generate_role_reference` writes docs/reference/roles.md from the roles' argument specs."""

import json
import re

import yaml

from tests.support.ansible import ROOT

PAGE = ROOT / "docs/reference/roles.md"
HEADER = """\
# Role variables and results

Generated from the roles' argument specs by `make generate`. Each role has a playbook of the same name, which takes
these as extra variables. A blank value counts as unset, and a near miss of a name is an error.
"""


def convert_markup(description):
    """Convert Ansible's documentation markup to Markdown."""
    text = description if isinstance(description, str) else " ".join(description)
    text = re.sub(r"\b[MP]\(cloudnet\.failover\.(\w+)(?:#\w+)?\)", r"`\1`", text)
    return re.sub(r"\b[CVOE]\(([^)]*)\)", r"`\1`", " ".join(text.split())).replace("|", r"\|")


def format_default(option):
    if option.get("required"):
        return "required"
    default = option.get("default")
    return "" if default in (None, []) else f"`{default if isinstance(default, str) else json.dumps(default)}`"


def render_role(spec_path):
    role, spec = spec_path.parts[-3], yaml.safe_load(spec_path.read_text())["argument_specs"]["main"]
    rows = [
        f"| `{name}` | {format_default(option)} | {convert_markup(option['description'])} |"
        for name, option in spec["options"].items()
        # The variables that a role passes on to another role are listed there.
        if name.startswith(f"{role}_")
    ]
    description = "\n\n".join(map(convert_markup, spec["description"]))
    table = ["| Variable | Default | Meaning |", "|---|---|---|", *rows]
    return "\n".join([f"## {role}", "", description, "", *table, ""])


def render_page():
    return "\n".join([HEADER, *map(render_role, sorted(ROOT.glob("roles/*/meta/argument_specs.yml")))])


if __name__ == "__main__":
    PAGE.write_text(render_page())
