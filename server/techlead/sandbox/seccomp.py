"""A seccomp filter for what Landlock leaves open, above all every socket that is not TCP."""

import errno
import platform
import struct
import sys

_MACHINES = ("x86_64", "aarch64")
_ARCHITECTURES = (0xC000003E, 0xC00000B7)
_NUMBERS = {
    "socket": (41, 198),
    "socketpair": (53, 199),
    "listen": (50, 201),
    "sendto": (44, 206),
    "sendmsg": (46, 211),
    "sendmmsg": (307, 269),
    "truncate": (76, 45),
    "prlimit64": (302, 261),
    "io_uring_setup": (425, 425),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "shmget": (29, 194),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "msgget": (68, 186),
    "msgsnd": (69, 189),
    "msgrcv": (70, 188),
    "msgctl": (71, 187),
    "semget": (64, 190),
    "semop": (65, 193),
    "semtimedop": (220, 192),
    "semctl": (66, 191),
}
# io_uring makes sockets without a system call. The rest reach keyrings and other programs' memory.
_ALWAYS_DENIED = ("io_uring", "add_key", "request_key", "keyctl", "shm", "msg", "sem")
_FIRST_X32_NUMBER = 0x40000000
_UNIX, _INET, _STREAM, _TYPE_BITS, _TCP, _FAST_OPEN = 1, 2, 1, 0xF, 6, 0x20000000

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
_Step = tuple[int, int, int, int]
"""An operation, how many steps to skip if true and if false, and an operand."""
_ALLOW: _Step = (_RETURN, 0, 0, 0x7FFF0000)
_DENY: _Step = (_RETURN, 0, 0, 0x00050000 | errno.EACCES)


def is_supported() -> bool:
    return platform.machine() in _MACHINES and sys.maxsize > 2**32


def build_filter(*, tcp: bool, unix: bool, truncate: bool) -> bytes:
    """Build the BPF program. Each flag lets through something that Landlock then checks."""
    machine = _MACHINES.index(platform.machine())
    is_stream = [_argument(1), (_AND, 0, 0, _TYPE_BITS), *_deny_unless(_STREAM)]
    sockets = [_argument(0), *(_when(_UNIX, [_ALLOW]) if unix else [])]
    if tcp:
        # Protocols such as MPTCP are streams too, but Landlock's port rules do not cover them.
        plain_tcp = [*is_stream, _argument(2), *_when(0, [_ALLOW]), *_deny_unless(_TCP), _ALLOW]
        sockets += _when(_INET, plain_tcp)
    rules = {name: [_DENY] for name in _NUMBERS if name.startswith(_ALWAYS_DENIED)}
    rules["socket"] = [*sockets, _DENY]
    # Only its own limits, not those of the user's other processes.
    rules["prlimit64"] = [_argument(0), *_deny_unless(0), _ALLOW]
    if not unix:
        # One of a pair of datagram sockets can still send to any path.
        rules["socketpair"] = [*is_stream, _ALLOW]
    if not truncate:
        rules["truncate"] = [_DENY]
    if tcp:
        # These bind and connect without the calls that Landlock watches.
        rules["listen"] = [_DENY]
        for name, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
            rules[name] = [_argument(flags), (_IF_ANY_BIT, 0, 1, _FAST_OPEN), _DENY, _ALLOW]
    steps = [(_LOAD, 0, 0, 4), *_deny_unless(_ARCHITECTURES[machine])]
    steps += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _FIRST_X32_NUMBER), _DENY]
    for name, rule in rules.items():
        steps += _when(_NUMBERS[name][machine], rule)
    return b"".join(struct.pack("=HBBI", *step) for step in (*steps, _ALLOW))


def _argument(index: int) -> _Step:
    return (_LOAD, 0, 0, 16 + 8 * index)


def _when(value: int, steps: list[_Step]) -> list[_Step]:
    return [(_IF_EQUAL, 0, len(steps), value), *steps]


def _deny_unless(value: int) -> list[_Step]:
    return [(_IF_EQUAL, 1, 0, value), _DENY]
