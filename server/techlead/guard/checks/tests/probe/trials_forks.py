"""Running tests that are already collected, in a fork, so that a trial costs no start-up."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import select
import signal
import warnings
from time import monotonic
from typing import Any, Callable, Generator, Iterator, Sequence

from .watch import watcher

Run = Callable[["list[Any]"], object]
on_error: list[Callable[[], object]] = []
"""What a runner calls as soon as a test raises, before it spends time on describing that."""


class OutOfTimeError(Exception):
    pass


def report(**facts: Any) -> None:
    watcher().emit("calls", calls=[facts])


def id_of(case: Any) -> str:
    return str(getattr(case, "nodeid", None) or case.id())


class Trial:
    """What a fork does besides running the tests."""

    ends_at_an_error = False
    is_observed_when_stopped = False

    def prepare(self) -> None:
        """Called in the fork, before the first test."""

    def run(self, run: Run, cases: list[Any]) -> None:
        run(cases)

    def observe(self) -> Any:
        """Called in the fork after each test. What it returns is sent back as JSON."""


class Forks:
    def __init__(self, run: Run, deadline: float) -> None:
        self._run, self.deadline = run, deadline

    def results(
        self, cases: list[Any], trial: Trial, patience: float | None, busy: Sequence[float]
    ) -> Generator[tuple[int, str, Any], None, None]:
        """Each case's index, its status, and what was observed. Closing this ends the fork.

        A case is stopped after `patience` seconds, or once it has computed for its `busy` seconds.
        """
        inward, outward = os.pipe()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python warns of forking a process that has threads.
            child = os.fork()
        if not child:
            try:
                self._be_the_fork(cases, trial, [*busy, 0], outward)
            finally:
                os._exit(0)
        os.close(outward)
        try:
            done = 0
            for event in self._events(inward, patience):
                # Unittest passes over the cases of a class whose set-up has failed.
                index = event.get("index", len(cases))
                yield from ((missed, "failed", None) for missed in range(done, index))
                if index == len(cases):
                    return
                yield index, event["status"], event["seen"]
                done = index + 1
            yield min(done, len(cases) - 1), "stopped", None
        finally:
            os.close(inward)
            with contextlib.suppress(OSError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)

    def _events(self, pipe: int, patience: float | None) -> Iterator[Any]:
        """What a fork writes, until it ends or is silent for too long."""
        rest = b""
        while True:
            left = self.deadline - monotonic()
            if left <= 0 or not select.select([pipe], [], [], min(left, patience or left))[0]:
                if left <= (patience or left):
                    raise OutOfTimeError
                return
            chunk = os.read(pipe, 1 << 16)
            if not chunk:
                return
            *rows, rest = (rest + chunk).split(b"\n")
            yield from map(json.loads, rows)

    def _be_the_fork(self, cases: list[Any], trial: Trial, busy: list[float], pipe: int) -> None:
        dumps, write, leave = json.dumps, os.write, os._exit  # Tests may patch these.
        ids, current = [id_of(case) for case in cases], 0

        def send(index: int, status: str) -> None:
            row = {"index": index, "status": status, "seen": trial.observe()}
            write(pipe, f"{dumps(row)}\n".encode())

        def end_as(status: str) -> None:
            send(current, status)
            leave(0)

        def emit(event: str, **fields: Any) -> None:
            nonlocal current
            if event == "result" and fields["test"] in ids[current:]:
                current = ids.index(fields["test"], current) + 1
                send(current - 1, fields["status"])
                signal.setitimer(signal.ITIMER_PROF, busy[current])

        if hasattr(gc, "freeze"):  # Collecting would touch, and so copy, every page.
            gc.freeze()
        watcher().emit = emit  # type: ignore[method-assign]
        if trial.ends_at_an_error:
            on_error.append(lambda: end_as("failed"))
        if trial.is_observed_when_stopped:
            signal.signal(signal.SIGPROF, lambda *_: end_as("stopped"))
        trial.prepare()
        signal.setitimer(signal.ITIMER_PROF, busy[0])  # Unhandled, its signal ends the process.
        trial.run(self._run, cases)
        write(pipe, b"{}\n")
