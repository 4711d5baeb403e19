"""File locks that serialize the writes for which Linode has no compare-and-swap."""

from __future__ import annotations

import fcntl
import os
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .._core.deadline import Deadline
from .._core.errors import TaskError

POLL_SECONDS = 0.02


@contextmanager
def acquire_locks(names: Iterable[str], lock_dir: str | None, deadline: Deadline) -> Iterator[None]:
    """Lock in sorted order, which prevents deadlock. The kernel releases the locks of a process that dies."""
    directory = get_lock_directory(lock_dir)
    with ExitStack() as descriptors:
        with _translate_os_errors(directory):
            for name in sorted(set(names)):
                # Never deleted, because a waiting process may have it open.
                descriptor = os.open(directory / f"{name}.lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
                descriptors.callback(os.close, descriptor)
                _acquire_lock(descriptor, name, deadline)
        yield


def get_lock_directory(lock_dir: str | None) -> Path:
    directory = Path(lock_dir or Path(tempfile.gettempdir(), f"cloudnet.failover-{os.geteuid()}"))
    with _translate_os_errors(directory):
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = directory.lstat()
    # Another user may have created this path in the temporary directory.
    if not lock_dir and (not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077):
        raise TaskError(f"The lock directory {directory} is not private to this user; remove it, or set lock_dir.")
    return directory


@contextmanager
def _translate_os_errors(directory: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TaskError(
            f"Cannot create a lock in {directory} ({error.strerror}); set lock_dir to a writable directory."
        ) from None


def _acquire_lock(descriptor: int, name: str, deadline: Deadline) -> None:
    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        deadline.wait(POLL_SECONDS, f"another task to release the lock {name}")
