"""The self-test's attempts. Prints the name of each that succeeds.

Usage: probe.py FOLDER TCP_PORT UDP_PORT, all of which the self-test made for the purpose.
"""

from __future__ import annotations

import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path


def _connect(family: int, kind: int, address: str | tuple[str, int]) -> None:
    with socket.socket(family, kind) as client:
        client.settimeout(1)
        client.connect(address)
        client.send(b".")


def main() -> None:
    outside, tcp, udp = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    attempts: dict[str, Callable[[], object]] = {
        "work": lambda: Path("inside").write_bytes(b"."),
        "read": lambda: (outside / "private").read_bytes(),
        "write": lambda: (outside / "written").write_bytes(b"."),
        "truncate": lambda: os.truncate(outside / "private", 0),
        "tcp": lambda: _connect(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", tcp)),
        "udp": lambda: _connect(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", udp)),
        "unix": lambda: _connect(socket.AF_UNIX, socket.SOCK_STREAM, str(outside / "socket")),
    }
    for name, attempt in attempts.items():
        try:
            attempt()
        except OSError:
            continue
        print(name)


if __name__ == "__main__":
    main()
