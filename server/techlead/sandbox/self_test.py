"""Testing a backend before it is used, against files and listeners made for the purpose."""

import contextlib
import select
import socket
import tempfile
from pathlib import Path

from techlead.core.trust import Trust
from techlead.sandbox.backend import SCRIPTS, Backend
from techlead.sandbox.limits import Finished, Limits
from techlead.sandbox.stage import Sandbox
from techlead.workspace.interpreter import own_interpreter

STARTUP_LIMITS = Limits(seconds=30)


async def find_fault(backend: Backend) -> str | None:
    """What is wrong with the backend on this machine, if anything."""
    with contextlib.ExitStack() as stack:
        outside = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="techlead-")))
        (outside / "private").write_bytes(b"private")
        (outside / "project").mkdir()
        tcp = stack.enter_context(socket.socket())
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX))
        tcp.bind(("127.0.0.1", 0))
        udp.bind(("127.0.0.1", 0))
        tcp.listen()
        listeners = [tcp, udp]
        # The temporary folder's path may be too long for a socket.
        with contextlib.suppress(OSError):
            unix.bind(str(outside / "socket"))
            unix.listen()
            listeners.append(unix)
        probe = (SCRIPTS / "probe.py").read_text("utf-8")
        targets = [str(outside), str(tcp.getsockname()[1]), str(udp.getsockname()[1])]
        sandbox = Sandbox(outside / "project", own_interpreter(), backend, Trust())
        async with sandbox.stage({}) as stage:
            finished = await stage.run(
                ["python", "-I", "-S", "-c", probe, *targets], STARTUP_LIMITS
            )
        # The probe's own word is taken only where there is nothing to see from outside.
        succeeded = finished.output.split()
        if finished.exit_code != 0 or "work" not in succeeded:
            return f"it could not run Python: {last_line(finished)}"
        if (outside / "written").exists() or (outside / "private").read_bytes() != b"private":
            return "it let a write through"
        if "read" in succeeded:
            return "it let a private file be read"
        if select.select(listeners, [], [], 0)[0]:
            return "it let a connection through"
    return None


def last_line(finished: Finished) -> str:
    lines = finished.output.strip().splitlines() or [f"exit status {finished.exit_code}"]
    return lines[-1][:200].rstrip(".")
