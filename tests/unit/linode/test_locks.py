import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._core.deadline import Deadline
from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from ansible_collections.cloudnet.failover.plugins.module_utils._linode.locks import acquire_locks
from tests.simulator.linode.sample import RANGE, VIP
from tests.support.module_runner import run_module, run_module_ok


@pytest.fixture
def default_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"cloudnet.failover-{os.geteuid()}"


def try_locks(*names, directory=None, seconds=0):
    with acquire_locks(names, directory, Deadline(seconds)):
        return True


@pytest.mark.parametrize(
    ("lock", "module", "arguments"),
    [
        ("linode-102", "ip_share", {"linode": "web-2", "ips": VIP}),
        ("linode-101", "ip_share", {"linode": "web-2", "ips": RANGE}),
        ("linode-102", "linode_ip", {"linode": "web-2", "count": 2}),
        ("ipv4", "linode_ip", {"tag": "shop-vip", "region": "us-east"}),
        ("linode-102", "linode_ipv6_range", {"linode": "web-2"}),
    ],
)
def test_lock_wait_ends_at_wait_timeout(linode, tmp_path, lock, module, arguments):
    arguments = arguments | {"lock_dir": str(tmp_path), "wait_timeout": 1}
    with acquire_locks([lock], str(tmp_path), Deadline(0)):
        assert f"release the lock {lock}" in run_module(linode, module, arguments)["msg"]
        assert run_module_ok(linode, module, arguments, check=True)["changed"]
    assert run_module_ok(linode, module, arguments)["changed"]


def test_locks_are_acquired_in_sorted_order(default_directory):
    with ThreadPoolExecutor(1) as pool:
        with acquire_locks(["a"], None, Deadline(0)):
            deadline = Deadline(30)
            waiter = pool.submit(acquire_locks(["b", "a"], None, deadline)(lambda: True))
            while "lock a" not in deadline.wait_reason:
                assert not waiter.done()
            assert try_locks("b")
        assert waiter.result()


def test_lock_timeout_releases_acquired_locks(default_directory):
    with acquire_locks(["b"], None, Deadline(0)), pytest.raises(TaskError, match="lock b"):
        try_locks("a", "b")
    assert try_locks("a", "b")
    assert default_directory.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("create_path", [lambda directory: directory.symlink_to(directory.parent), Path.mkdir])
def test_default_directory_must_be_private(default_directory, create_path):
    create_path(default_directory)
    default_directory.chmod(0o777)
    with pytest.raises(TaskError, match="not private"):
        try_locks("a")


def test_symlinked_lock_file_is_not_followed(tmp_path):
    (tmp_path / "a.lock").symlink_to(tmp_path / "victim")
    with pytest.raises(TaskError, match="set lock_dir"):
        try_locks("a", directory=str(tmp_path))
    assert not (tmp_path / "victim").exists()
