"""Listens on the granted ports of a private network, hands the sockets out, and runs a command.

Usage: listen.py DESCRIPTOR PORT,PORT... COMMAND...
"""

from __future__ import annotations

import array
import os
import socket
import sys


def main() -> None:
    with socket.socket(fileno=int(sys.argv[1])) as channel:
        listeners = [socket.create_server(("127.0.0.1", int(n))) for n in sys.argv[2].split(",")]
        descriptors = array.array("i", [listener.fileno() for listener in listeners])
        channel.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, descriptors)])
    try:
        os.execvp(sys.argv[3], sys.argv[3:])
    except OSError as error:
        print(f"Cannot run {sys.argv[3]}: {error}", file=sys.stderr)
        sys.exit(127)


if __name__ == "__main__":
    main()
