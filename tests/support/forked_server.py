"""`techlead serve`, forked from a process that has done its imports.

They are most of what a server costs in a test. Each server is still a process of its own, with
nothing left from another test, and starts at `main` with the test's variables and folder.
"""

import multiprocessing
import os
import subprocess
import sys
from multiprocessing.connection import Connection
from pathlib import Path

CAN_FORK = sys.platform == "linux"
_PRELOADED = [
    "techlead.cli.main",
    "techlead.lsp.server",
    "techlead.lsp.dispatch",
    "techlead.engine.facade",
    "techlead.analyzers.ty.client",
    "techlead.llm.connection",
    "techlead.llm.structured",
    "httpcore2",
    "instructor.v2.providers.openai.handlers",
]
"""A name that cannot be imported is passed over, and only costs time."""


class ForkedServer:
    """A running server, with the part of `subprocess.Popen` that a client needs."""

    def __init__(self, log: Path) -> None:
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(_PRELOADED)
        its_input, our_output = context.Pipe(duplex=False)
        our_input, its_output = context.Pipe(duplex=False)
        with its_input, our_output, our_input, its_output:
            arguments = (its_input, its_output, log, dict(os.environ))
            self._process = context.Process(target=_serve, args=arguments, daemon=True)
            self._process.start()
            self.stdin = os.fdopen(os.dup(our_output.fileno()), "wb")
            self.stdout = os.fdopen(os.dup(our_input.fileno()), "rb")
        self.pid = self._process.pid

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self, timeout: float | None = None) -> int:
        self._process.join(timeout)
        if (status := self.poll()) is None:
            raise subprocess.TimeoutExpired("techlead serve", timeout)
        return status

    def kill(self) -> None:
        if self.poll() is None:
            self._process.kill()


def _serve(stdin: Connection, stdout: Connection, log: Path, variables: dict[str, str]) -> None:
    from techlead.cli.main import main
    from tests.support.economies import economize

    with stdin, stdout, log.open("ab") as stderr:
        for number, stream in enumerate((stdin, stdout, stderr)):
            os.dup2(stream.fileno(), number)
    os.environ.clear()
    os.environ.update(variables)
    economize(setattr)
    sys.exit(main(["serve"]))
