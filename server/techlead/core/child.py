"""Starting a child process, reading its reports and ending it. `lifeline` is the other side."""

import asyncio
import json
import logging
import os
import subprocess
import sys
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from techlead.core.errors import ModelError

logger = logging.getLogger(__name__)

_LONGEST_LINE = 16_000_000

if sys.platform == "win32":
    _OWN_PROCESS_GROUP: dict[str, Any] = {
        "creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    }
    _DETACHED = _OWN_PROCESS_GROUP
else:
    # Out of reach of Ctrl-C, but not in a new session: Linux gives each session an equal share
    # of the processor, whatever its priority.
    _OWN_PROCESS_GROUP: dict[str, Any] = {"process_group": 0}
    _DETACHED = {"start_new_session": True}


def launch_options(module: str, *, outlives_us: bool = False) -> tuple[list[str], dict[str, Any]]:
    """The command and the options that run a module."""
    return [sys.executable, "-P", "-m", module], {
        # -P keeps the user's folder off sys.path, but not out of a relative PYTHONPATH or the
        # search for native libraries.
        "cwd": Path(__file__).parent,
        "env": {**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1", "ORT_DISABLE_TELEMETRY": "1"},
        **(_DETACHED if outlives_us else _OWN_PROCESS_GROUP),
    }


def cause_in(output: str, code: int) -> str:
    """A few words on why a process ended, from its output and exit code."""
    if code < 0:
        return f"stopped by signal {-code}"
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    # llama.cpp's first complaint is the cause; Python's last line is.
    causes = [line.partition("error loading model: ")[2] for line in lines]
    return next(filter(None, [*causes, *lines[-1:]]), f"exit code {code}")[:200]


class Child:
    """One module, run as a program that cannot outlive us."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._killed = False
        self._log_tail: deque[bytes] = deque(maxlen=8)
        self._log_reader = asyncio.create_task(self._read_log())

    @classmethod
    async def start(cls, module: str, arguments: Mapping[str, object], **variables: str) -> Self:
        """Start `module` and send it `arguments`.

        They go by pipe, because any user of the machine can read a command line.
        """
        words, options = launch_options(module)
        options |= dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options["env"] |= variables
        launch = asyncio.create_subprocess_exec(*words, limit=_LONGEST_LINE, **options)
        launching = asyncio.ensure_future(launch)
        try:
            child = cls(await asyncio.shield(launching))
        except asyncio.CancelledError:
            # Cancelled halfway, asyncio leaves the pipes open and complains at the exit.
            with suppress(OSError):
                await cls(await launching).stop()
            raise
        except OSError as error:
            raise ModelError(
                f"Cannot start {sys.executable} ({error.strerror}): "
                "restart Tech Lead, or reinstall it."
            ) from error
        child.send(arguments)
        return child

    def send(self, message: Mapping[str, object]) -> None:
        assert self._process.stdin is not None
        self._process.stdin.write(json.dumps(message).encode() + b"\n")

    @property
    def alive(self) -> bool:
        # Its pipes close a moment before its exit code is collected.
        return not (self._killed or self._log_reader.done())

    async def next_report(self) -> dict[str, Any] | None:
        """The child's next report, or None once it has ended."""
        assert self._process.stdout is not None
        while line := await self._process.stdout.readline():
            # A sitecustomize module may print before the child has claimed its output.
            if line.startswith(b'{"kind"') and line.endswith(b"\n"):
                return dict(json.loads(line))
        return None

    async def cause_of_death(self) -> str:
        """A few words on why it ended unexpectedly. Its last output goes to the log."""
        code = await self._process.wait()
        await asyncio.wait([self._log_reader])
        output = b"".join(self._log_tail).decode(errors="replace")
        logger.info("A child process ended with code %d after:\n%s", code, output)
        return cause_in(output, code)

    def kill(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
        if self.alive:
            with suppress(ProcessLookupError):
                self._process.kill()
        self._killed = True

    async def stop(self) -> None:
        assert self._process.stdout is not None
        self.kill()
        ending = asyncio.gather(self._process.stdout.read(), self._process.wait(), self._log_reader)
        try:
            await asyncio.shield(ending)
        finally:
            # Even when cancelled, so that its pipes are closed before the loop is.
            await ending

    async def _read_log(self) -> None:
        """Keep the pipe empty, since a full one would stall the child."""
        assert self._process.stderr is not None
        while chunk := await self._process.stderr.read(4096):
            self._log_tail.append(chunk)
