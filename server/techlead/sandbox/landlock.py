"""Landlock with a seccomp filter, which needs nothing installed. The supervisor applies both."""

import contextlib
import ctypes
import functools
import os
import sys
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from techlead.sandbox import seccomp
from techlead.sandbox.backend import Launch, Policy

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER = 1, 2, 4, 8
_MAKE_DEVICES = 1 << 6 | 1 << 11
_REFER, _TRUNCATE, _DEVICE_IOCTL, _UNIX_SOCKET = 1 << 13, 1 << 14, 1 << 15, 1 << 16
_FIRST_RIGHTS = _REFER - 1
_SINCE_VERSION = {_REFER: 2, _TRUNCATE: 3, _DEVICE_IOCTL: 5, _UNIX_SOCKET: 9}
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _DEVICE_IOCTL | _UNIX_SOCKET
_BIND_TCP, _CONNECT_TCP, _TCP_SINCE = 1, 2, 4
_ABSTRACT_SOCKETS_AND_SIGNALS, _SCOPES_SINCE = 3, 6
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


class Landlock:
    name = "Landlock"
    description = "under Landlock"
    protects_files = True
    has_own_network = False

    def is_present(self) -> bool:
        return kernel_version() > 0 and seccomp.is_supported()

    @contextlib.asynccontextmanager
    async def launch(self, command: Sequence[str], policy: Policy) -> AsyncIterator[Launch]:
        yield Launch(command, {"landlock": _rules(policy, kernel_version())})


@functools.cache
def kernel_version() -> int:
    """The version of Landlock's interface that this kernel offers, or 0."""
    if sys.platform != "linux":
        return 0
    create_ruleset_asking_version = map(ctypes.c_long, (444, 0, 0, 1))
    return max(0, int(ctypes.CDLL(None).syscall(*create_ruleset_asking_version)))


def _rules(policy: Policy, version: int) -> dict[str, object]:
    handled = _FIRST_RIGHTS | sum(bit for bit, since in _SINCE_VERSION.items() if version >= since)
    # As in bubblewrap, a socket in a granted folder answers, such as PostgreSQL's.
    read = _EXECUTE | _READ_FILE | _READ_FOLDER | _UNIX_SOCKET
    rights = dict.fromkeys((*policy.readable, *policy.linked_files.values()), read)
    rights[Path("/proc")] = _READ_FILE | _READ_FOLDER
    rights |= {Path(name): _READ_FILE | _WRITE_FILE | _TRUNCATE for name in _DEVICES}
    rights |= dict.fromkeys(policy.writable, handled & ~_MAKE_DEVICES)
    # A kernel that cannot tell one port from another gets no TCP at all.
    ports = policy.ports if version >= _TCP_SINCE else ()
    return {
        "handled": [
            handled,
            _BIND_TCP | _CONNECT_TCP if version >= _TCP_SINCE else 0,
            _ABSTRACT_SOCKETS_AND_SIGNALS if version >= _SCOPES_SINCE else 0,
        ],
        "paths": [
            (str(path), access & handled & (handled if os.path.isdir(path) else _OF_FILES))  # noqa: PTH112
            for path, access in rights.items()
        ],
        "ports": [(port, _CONNECT_TCP) for port in ports],
        "seccomp": seccomp.build_filter(
            tcp=bool(ports), unix=bool(handled & _UNIX_SOCKET), truncate=bool(handled & _TRUNCATE)
        ),
    }
