"""Starting a worker, and talking to it in lines, with a deadline."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import sys
from typing import IO, Any

from .worker import serve


class Process:
    def __init__(self, hash_seed: int) -> None:
        self.status: int | None = None
        """How it ended, once it has."""
        self.overdue = False
        self._spawned: Any = None
        self._requests: IO[bytes]
        self._replies: IO[bytes]
        # A fork saves starting Python, most of the cost of a check, but keeps the seed of hashes.
        if sys.platform == "linux" and not hash_seed:
            self._fork()
        else:
            self._spawn(hash_seed)

    def write(self, line: str) -> None:
        # A worker that has died is noticed when its answer is read.
        with contextlib.suppress(OSError, ValueError):
            self._requests.write(f"{line}\n".encode())
            self._requests.flush()

    def read(self, seconds: float) -> bytes:
        """The answer to the last request. Empty if the worker ended, or took too long."""
        if os.name == "posix":
            if select.select([self._replies], [], [], seconds)[0]:
                return self._replies.readline()
            self._give_up()
            return b""
        import threading

        timer = threading.Timer(seconds, self._give_up)
        timer.start()
        try:
            return self._replies.readline()
        finally:
            timer.cancel()

    def close(self) -> None:
        if self.status is not None:
            return
        self._kill()
        if self._spawned:
            self.status = self._spawned.wait()
        else:
            code = os.waitpid(self._id, 0)[1]
            self.status = os.WEXITSTATUS(code) if os.WIFEXITED(code) else -os.WTERMSIG(code)
        for pipe in (self._requests, self._replies):
            with contextlib.suppress(OSError):
                pipe.close()

    def _give_up(self) -> None:
        self.overdue = True
        self._kill()

    def _kill(self) -> None:
        if self._spawned:
            self._spawned.kill()
        else:
            os.kill(self._id, signal.SIGKILL)

    def _fork(self) -> None:
        (inward, requests), (replies, outward) = os.pipe(), os.pipe()
        self._id = os.fork()
        if not self._id:
            try:
                os.dup2(inward, 0)
                os.dup2(outward, 1)
                os.closerange(3, 256)
                serve()
            finally:
                os._exit(1)
        os.close(inward)
        os.close(outward)
        self._requests, self._replies = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")

    def _spawn(self, hash_seed: int) -> None:
        import subprocess

        self._spawned = subprocess.Popen(
            [sys.executable, sys.argv[0], "--worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONHASHSEED": str(hash_seed)},
        )
        self._requests, self._replies = self._spawned.stdin, self._spawned.stdout
