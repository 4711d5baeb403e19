"""Imports follow the layers, and every module has its action plugin and action group."""

import ast
from importlib import import_module
from importlib.util import resolve_name

from ansible_collections.cloudnet.failover.plugins.plugin_utils._action.credentials import SECRET_VARIABLES
from tests.support.ansible import ROOT
from tools import generate_action_plugins, generate_role_reference

PLUGINS = ROOT / "plugins"
# A package may import itself and any package in a lower layer.
LAYERS = [
    {"module_utils._core"},
    {"module_utils._dns"},
    {"module_utils._cloudflare", "module_utils._gce", "module_utils._linode"},
    {"module_utils._agent"},
    {"modules", "plugin_utils._action"},
    {"plugin_utils._failover", "plugin_utils._filters"},
    {"action", "doc_fragments", "filter"},
]
LAYER_INDEX = {package: index for index, packages in enumerate(LAYERS) for package in packages}


def get_package(dotted_name):
    """Map `plugins.module_utils._gce.client` to `module_utils._gce`, and `plugins.modules.x` to `modules`."""
    parts = dotted_name.split(".")[1:]
    return ".".join(parts[: 2 if parts[0].endswith("_utils") else 1])


def iter_imported_packages(path):
    parent = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = resolve_name("." * node.level + (node.module or ""), parent)
            yield from (get_package(f"{module}.{alias.name}") for alias in node.names)


def test_imports_in_every_package_follow_layers():
    edges = {
        (get_package(".".join(path.relative_to(ROOT).with_suffix("").parts)), imported, path.name)
        for path in PLUGINS.rglob("*.py")
        for imported in iter_imported_packages(path)
    }
    assert edges
    assert not [
        f"{package}/{name} imports {imported}"
        for package, imported, name in sorted(edges)
        if package != imported and LAYER_INDEX[imported] >= LAYER_INDEX[package]
    ]


def test_secret_variables_match_no_log_options():
    names = generate_action_plugins.get_providers()
    modules = [import_module(f"ansible_collections.cloudnet.failover.plugins.modules.{name}") for name in names]
    secrets = [option for module in modules for option in module.MODULE.options.values() if option.get("no_log")]
    assert {variable for option in secrets for variable in option["fallback"][1]} == set(SECRET_VARIABLES)


def test_generated_files_are_current():
    files = generate_action_plugins.render_files() | {
        generate_role_reference.PAGE: generate_role_reference.render_page()
    }
    stale = [path.name for path, text in files.items() if not path.exists() or path.read_text() != text]
    assert not stale, "Run make generate."
