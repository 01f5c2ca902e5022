"""The terminal as a Host: progress on stderr, and questions."""

import asyncio
import os
import re
import sys
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console, RenderableType
from rich.progress_bar import ProgressBar
from rich.status import Status
from rich.table import Table
from rich.text import Text

from techlead.core.answer import Answer, Step
from techlead.core.document import Document
from techlead.core.host import (
    CheckProgress,
    Event,
    Heard,
    Notice,
    Progress,
    UsingModel,
    WriteToDisk,
)
from techlead.core.live_checks import LiveChecks
from techlead.core.proposal import Proposal
from techlead.core.refinement import Refinement
from techlead.core.review import Reviewed
from techlead.core.tasks import Board

CHECK_STYLES = {"passed": "green", "warned": "yellow", "failed": "bold red", "skipped": "dim"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBERS = re.compile(r"[\d.,]+")


def plain(text: str, style: str = "") -> Text:
    """Text from a file or a model, made safe to print: no markup, and no terminal commands."""
    visible = _CONTROL.sub(lambda match: ascii(match.group())[1:-1], text.replace("\r\n", "\n"))
    return Text(visible, style)


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if reconfigure := getattr(stream, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    return Console(stderr=stderr, highlight=False)


def say(text: str, style: str = "", *, stderr: bool = False) -> None:
    console(stderr=stderr).print(plain(text, style), soft_wrap=True)


def _with_bar(text: Text, fraction: float | None) -> RenderableType:
    if fraction is None:
        return text
    row = Table.grid(padding=(0, 1))
    row.add_row(ProgressBar(1, fraction, width=24), text)
    return row


def _drop_typed_ahead() -> None:
    """Discard pending input, so that a yes counts only if it was typed after the question."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def _read_line() -> str:
    return os.read(sys.stdin.fileno(), 1000).decode(errors="replace")


class Terminal:
    def __init__(self) -> None:
        self.model = ""
        """The model's name, printed once, when a run first needs it."""
        self._console = console(stderr=True)
        self._status: Status | None = None
        self._last_step = ""
        self._checks = LiveChecks()
        self._running: set[int] = set()
        self._steps: set[tuple[int, Step]] = set()

    def buffers(self) -> Mapping[Path, Document]:
        return {}

    def current_buffers(self) -> Mapping[Path, Document]:
        return {}

    async def write(self, proposal: Proposal, to_disk: WriteToDisk) -> None:
        await to_disk()

    def emit(self, event: Event) -> None:
        if isinstance(event, UsingModel):
            if self.model:
                self._print(f"Model: {self.model}", "dim")
            self.model = ""
            return
        if isinstance(event, Board):
            self._show_finished_tasks(event)
            return
        if isinstance(event, Answer):
            self._show_steps(event)
            return
        if isinstance(event, Refinement):
            if event.stage == "ideas" and not event.ideas:
                self._print(f"Expect about {event.expected_calls} model calls.", "dim")
            return
        if isinstance(event, Reviewed):
            return
        if isinstance(event, Heard):
            self._print(f"Heard: “{event.text}”", "bold")
            return
        if isinstance(event, Notice):
            self._print(event.message, "yellow" if event.warning else "")
            return
        self._show_progress(event)

    def _show_progress(self, event: Progress) -> None:
        self._checks.note(event)
        share = "" if event.fraction is None else f" ({event.fraction:.0%})"
        if self._status is not None:  # It is erased at the end, which leaves only the table.
            self._status.update(_with_bar(plain(self._checks.line + share), event.fraction))
            return
        if isinstance(event, CheckProgress):
            if event.state != "running":
                self._last_step = ""
                self._print(f"Checking #{self._checks.number}: {event.name} {event.state}", "dim")
            return
        # In a log, a running count is worth one line, and a download one for each tenth.
        step = _NUMBERS.sub("", event.message) + str(int((event.fraction or 0) * 10))
        if step != self._last_step:
            self._last_step = step
            self._print(event.message + share, "dim")

    def _show_finished_tasks(self, board: Board) -> None:
        for task in board.tasks:
            if task.id in self._running and task.finished:
                self._print(f"Task {task.id}: {task.status}. {task.reason}", "")
        self._running = {task.id for task in board.tasks if task.status == "running"}

    def _show_steps(self, answer: Answer) -> None:
        for number, step in enumerate(answer.steps):
            if (
                step.tool
                and step.status in ("done", "failed")
                and (number, step) not in self._steps
            ):
                self._steps.add((number, step))
                failure = f" {step.result.partition(chr(10))[0]}" if step.status == "failed" else ""
                said = f"{step.rationale}{failure}".strip()
                self._print(f"{step.tool}({step.arguments}){said and f': {said}'}", "dim")

    @contextmanager
    def progress(self) -> Iterator[None]:
        self._checks = LiveChecks()
        if not self._console.is_terminal:
            yield
            return
        with self._console.status("") as self._status:
            try:
                yield
            finally:
                self._status = None

    @property
    def can_ask(self) -> bool:
        return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()

    async def confirm(self, question: str) -> bool:
        if not (sys.stdin is not None and sys.stdin.isatty() and self._console.is_terminal):
            return False
        if self._status is not None:
            self._status.stop()
        _drop_typed_ahead()
        self._print(f"{question}{'Go ahead?' if question.endswith(chr(10)) else ''} [y/N]", "bold")
        # A daemon thread, since one that waits for a line could hold up the exit after Ctrl-C.
        answer: Future[str] = Future()
        answer.set_running_or_notify_cancel()
        threading.Thread(target=lambda: answer.set_result(_read_line()), daemon=True).start()
        try:
            return (await asyncio.wrap_future(answer)).strip().lower() in ("y", "yes")
        finally:
            if self._status is not None:
                self._status.start()

    def ask(self, question: str) -> str:
        try:
            return input(f"{plain(question)} ").strip()
        except EOFError:
            return ""

    def choose(self, choices: Mapping[str, str], default: str) -> str:
        """The key of the choice that the user types. `y` and `n` mean accept and discard."""
        question = ", ".join(f"[{key}] {meaning}" for key, meaning in choices.items())
        words = {meaning: key for key, meaning in choices.items()}
        words |= {"y": "a", "yes": "a", "n": default, "no": default, "": default}
        while True:
            answer = self.ask(f"{question}?").lower()
            if (key := words.get(answer, answer)) in choices:
                return key

    def _print(self, text: str, style: str) -> None:
        self._console.print(plain(text, style), soft_wrap=True)
