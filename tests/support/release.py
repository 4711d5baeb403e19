"""Provides an earlier release of the collection, for upgrade tests and side-by-side benchmarks."""

import io
import subprocess
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.support.ansible import ROOT

RELEASE_COMMITS = {"1.1.0": "053ce1d"}


def extract_release(version="1.1.0"):
    """Extract the release from git, once. Returns the value for ANSIBLE_COLLECTIONS_PATH."""
    collections_path = ROOT / f".cache/releases/{version}"
    if not collections_path.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE_COMMITS[version]], cwd=ROOT)
        collections_path.parent.mkdir(exist_ok=True)
        with (
            tempfile.TemporaryDirectory(dir=collections_path.parent) as directory,
            tarfile.open(fileobj=io.BytesIO(archive)) as tar,
        ):
            tar.extractall(Path(directory, "root/ansible_collections/cloudnet/failover"))
            # Parallel test workers may extract at the same time; the first rename wins.
            with suppress(OSError):
                Path(directory, "root").rename(collections_path)
    return str(collections_path)
