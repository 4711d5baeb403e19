"""Marks every socket that the agent's service creates, including those of a check command's descendants."""

from __future__ import annotations

import ctypes
import os
import struct
from pathlib import Path

from .. import paths

_BPF_SYSCALL_NUMBERS = {"x86_64": 321, "aarch64": 280}
_BPF_PROG_LOAD, _BPF_PROG_ATTACH = 5, 8
_BPF_PROG_TYPE_CGROUP_SOCK, _BPF_CGROUP_INET_SOCK_CREATE = 9, 2
_BPF_SOCK_MARK_OFFSET = 16


def mark_service_sockets(mark: int) -> None:
    """Attach a BPF program to the service's cgroup. It ends with the cgroup, and replaces that of a reloaded agent."""
    # Each is an opcode, the registers, an offset and a constant: r2 = mark; socket.mark = r2; r0 = 1 (allow); exit.
    instructions = [(0xB7, 0x02, 0, mark), (0x63, 0x21, _BPF_SOCK_MARK_OFFSET, 0), (0xB7, 0x00, 0, 1), (0x95, 0, 0, 0)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("BBhi", *instruction) for instruction in instructions))
    license_name = ctypes.create_string_buffer(b"GPL")
    addresses = ctypes.addressof(code), ctypes.addressof(license_name)
    cgroup = os.open(_find_cgroup(), os.O_RDONLY)
    try:
        program = _call_bpf(
            _BPF_PROG_LOAD, struct.pack("IIQQ", _BPF_PROG_TYPE_CGROUP_SOCK, len(instructions), *addresses)
        )
        _call_bpf(_BPF_PROG_ATTACH, struct.pack("IIII", cgroup, program, _BPF_CGROUP_INET_SOCK_CREATE, 0))
        os.close(program)
    finally:
        os.close(cgroup)


def _find_cgroup() -> Path:
    relative_path = Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip()
    # The second root is that of systemd's hybrid hierarchy.
    for root in ("/sys/fs/cgroup", "/sys/fs/cgroup/unified"):
        if relative_path.endswith(paths.AGENT_UNIT) and Path(root, relative_path, "cgroup.controllers").exists():
            return Path(root, relative_path)
    raise OSError(f"the agent is not in a version 2 cgroup of {paths.AGENT_UNIT}")


def _call_bpf(command: int, attributes: bytes) -> int:
    if (number := _BPF_SYSCALL_NUMBERS.get(os.uname().machine)) is None:
        raise OSError(f"the architecture {os.uname().machine} is not supported")
    result: int = ctypes.CDLL(None, use_errno=True).syscall(number, command, attributes, len(attributes))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
