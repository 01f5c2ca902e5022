"""One run: start it, watch what its tree of processes uses, and end all of that tree."""

import asyncio
import contextlib
import marshal
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

import psutil

from techlead.sandbox.backend import SCRIPTS, Launch
from techlead.sandbox.limits import Exceeded, Finished, Limits
from techlead.sandbox.output import Concealer, Output

_WATCH_SECONDS = 0.05
_CENSUS_SECONDS = 0.5 if sys.platform == "linux" else 0
"""Listing a tree reads every process of the machine. Only Linux loses no orphan in between."""
_GRACE_SECONDS = 3
_SUPERVISED = os.name == "posix"


class _Listener(asyncio.SubprocessProtocol):
    """Collects output, and signals its end apart from the exit: a stray child can hold the pipe."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self._output.add(data.encode() if isinstance(data, str) else data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()


class _Tree:
    def __init__(self, pid: int) -> None:
        # Remembered, since only Linux keeps an orphan in the tree.
        self._members: set[psutil.Process] = set()
        with contextlib.suppress(psutil.Error):
            self._members.add(psutil.Process(pid))
        self._top = set(self._members)
        self._started = self._next_census = time.monotonic()

    def exceeded(self, limits: Limits, own_processes: int) -> Exceeded | None:
        if time.monotonic() >= self._next_census:
            self._take_census()
        if len(self._members) - own_processes > limits.processes:
            return "processes"
        limit = limits.memory_mb * 2**20
        # The quick measure counts pages that forked workers share once for each of them.
        if self._memory(exact=False) > limit and self._memory(exact=True) > limit:
            return "memory"
        return None

    def _take_census(self) -> None:
        self._members = {member for member in self._members if member.is_running()}
        for top in self._top:
            with contextlib.suppress(psutil.Error):
                self._members.update(top.children(recursive=True))
        now = time.monotonic()
        self._next_census = now + min(now - self._started, _CENSUS_SECONDS)

    def _memory(self, *, exact: bool) -> int:
        total = 0
        for member in self._members:
            with contextlib.suppress(psutil.Error):
                size = member.memory_info().rss
                if exact:
                    with contextlib.suppress(psutil.AccessDenied):
                        size = getattr(member.memory_full_info(), "pss", size)
                total += size
        return total

    def kill(self) -> None:
        for member in self._members:
            with contextlib.suppress(psutil.Error):
                member.kill()


async def run_process(
    launch: Launch,
    folder: Path,
    environment: Mapping[str, str],
    limits: Limits,
    concealer: Concealer,
) -> Finished:
    command = list(launch.command)
    if _SUPERVISED:
        supervisor = [sys.executable, "-I", "-S", str(SCRIPTS / "supervisor.py")]
        command = [*supervisor, marshal.dumps(launch.orders).hex(), *command]
    output = Output(limits.output_bytes, concealer)
    started = time.monotonic()
    try:
        transport, listener = await asyncio.get_running_loop().subprocess_exec(
            lambda: _Listener(output),
            *command,
            # The supervisor ends the tree when this pipe closes, as it does if we are killed.
            stdin=subprocess.PIPE if _SUPERVISED else subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=environment,
            pass_fds=launch.descriptors,
            start_new_session=True,
        )
    except OSError as error:
        return Finished(127, f"Cannot run {launch.command[0]}: {error.strerror}\n", False, 0)
    tree = _Tree(transport.get_pid())
    exceeded: Exceeded | None = None
    try:
        while exceeded is None and not await _wait_for(listener.exited, _WATCH_SECONDS):
            if time.monotonic() - started > limits.seconds:
                exceeded = "time"
            else:
                exceeded = tree.exceeded(limits, launch.own_processes + _SUPERVISED)
    finally:
        try:
            if lifeline := transport.get_pipe_transport(0):
                lifeline.close()
                await _wait_for(listener.exited, _GRACE_SECONDS)
            tree.kill()
            await _wait_for(listener.exited, _GRACE_SECONDS)
            await _wait_for(listener.drained, 0.5)
        finally:
            # Closing kills the supervisor, which must be left to finish if we are cancelled twice.
            if listener.exited.is_set():
                transport.close()
            else:
                asyncio.get_running_loop().call_later(_GRACE_SECONDS, transport.close)
    text, seconds = output.finish(), time.monotonic() - started
    if exceeded is None:
        return Finished(transport.get_returncode(), text, False, seconds)
    text += f"\n[Stopped: {limits.describe(exceeded)}.]\n"
    return Finished(None, text, exceeded == "time", seconds, exceeded)


async def _wait_for(event: asyncio.Event, seconds: float) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
