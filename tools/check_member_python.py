"""Compiles and imports the code that runs on members. Run it with the oldest Python that members may have."""

import sys
from importlib import import_module
from pathlib import Path

MEMBER_VERSION = (3, 10)
ROOT = Path(__file__).resolve().parents[1]

if sys.version_info[:2] != MEMBER_VERSION:
    raise SystemExit("Set MEMBER_PYTHON to a Python {}.{}.".format(*MEMBER_VERSION))

paths = sorted(path for package in ("module_utils", "modules") for path in (ROOT / "plugins" / package).rglob("*.py"))
for path in paths:
    import_module(".".join(("ansible_collections.cloudnet.failover", *path.relative_to(ROOT).with_suffix("").parts)))
print(f"Imported {len(paths)} files with Python {sys.version.split()[0]}.")
