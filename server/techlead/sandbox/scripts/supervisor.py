"""Runs one command, confined as ordered, and ends everything that it leaves behind.

Usage: supervisor.py ORDERS COMMAND...

This runs in Tech Lead's own interpreter and stays outside the sandbox. It ends the tree when the
command exits or standard input closes. Every run waits for its imports, so they are few:
ORDERS is marshalled, in hexadecimal, since json would bring in re.
"""

from __future__ import annotations

import contextlib
import ctypes
import marshal
import os
import resource
import select
import signal
import struct
import sys
import warnings  # noqa: F401  # os.execvp imports it, by when our own library cannot be read.

_LARGEST_FILE = 2**30
_SPARE_TASKS = 4096
_SET_PDEATHSIG, _SET_SECCOMP, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 1, 22, 36, 38
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_LINUX = sys.platform == "linux"
_libc = ctypes.CDLL(None, use_errno=True)


def main() -> None:
    orders, command = marshal.loads(bytes.fromhex(sys.argv[1])), sys.argv[2:]
    if _LINUX:
        # Orphans then become our children, so a daemon cannot leave the tree.
        _call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    child = os.fork()
    if child == 0:
        try:
            _prepare()
            if "landlock" in orders:
                _enter_landlock(**orders["landlock"])
            os.execvp(command[0], command)
        except Exception as error:
            print(f"Cannot run {command[0]}: {error}", file=sys.stderr, flush=True)
        finally:
            os._exit(127)
    code = _wait(child, woken)
    _end_tree(child)
    os._exit(code)


def _prepare() -> None:
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_FSIZE, _LARGEST_FILE)
    if _LINUX:
        _call("prctl", _SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        # Two backstops for the moments between the watchdog's looks.
        with contextlib.suppress(OSError):
            os.write(os.open("/proc/self/oom_score_adj", os.O_WRONLY), b"1000")
        with contextlib.suppress(OSError, ValueError, IndexError):
            tasks = int(_read("/proc/loadavg").split()[3].split(b"/")[1])
            _lower(resource.RLIMIT_NPROC, tasks + _SPARE_TASKS)


def _lower(kind: int, value: int) -> None:
    current = resource.getrlimit(kind)[0]
    if current == resource.RLIM_INFINITY or value < current:
        resource.setrlimit(kind, (value, value))


def _enter_landlock(
    handled: list[int], paths: list[tuple[str, int]], ports: list[tuple[int, int]], seccomp: bytes
) -> None:
    attributes = struct.pack("=3Q", *handled)
    ruleset = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path, access in paths:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue
        _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", access, descriptor), 0)
        os.close(descriptor)
    for port, access in ports:
        _call("syscall", _ADD_RULE, ruleset, 2, struct.pack("=2Q", access, port), 0)
    _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    # Root gives up its capabilities, and no_new_privs keeps exec from handing them back.
    _call("capset", struct.pack("=Ii", 0x20080522, 0), bytes(24))
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    program = ctypes.create_string_buffer(seccomp)
    _call("prctl", _SET_SECCOMP, 2, struct.pack("HP", len(seccomp) // 8, ctypes.addressof(program)))


def _call(function: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function} {arguments[0]!r} failed")
    return result


def _wait(child: int, woken: int) -> int:
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == child:
            return os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
        if pid == 0:
            if 0 in select.select([0, woken], [], [])[0]:
                return 128 + signal.SIGKILL
            os.read(woken, 4096)


def _end_tree(child: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] != 0:
                continue
            # Each death hands us the next generation, until there is no child left to wait for.
            for pid in _children() if _LINUX else [child]:
                with contextlib.suppress(OSError):
                    if os.getpgid(pid) != os.getpgrp():
                        os.killpg(os.getpgid(pid), signal.SIGKILL)
                    os.kill(pid, signal.SIGKILL)
            os.waitpid(-1, 0)


def _children() -> list[int]:
    children = []
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with contextlib.suppress(OSError, IndexError):
            if int(_read(f"/proc/{name}/stat").rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(name))
    return children


def _read(path: str) -> bytes:
    with open(path, "rb") as file:  # noqa: PTH123
        return file.read()


if __name__ == "__main__":
    main()
