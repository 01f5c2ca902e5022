"""The record of one run's effects, and the source of what its surroundings answer.

An answer depends on the input's seed and on what was asked, never on the order of asking. So two
versions that ask the same get the same.
"""

from __future__ import annotations

import contextlib
import hashlib
import itertools
from typing import Any, Callable, Iterable, Iterator, Sequence

from ..values import Node, keyword

COMMAND = "command"
"""An act whose every repetition and place in the order counts."""
CALL = "call"
"""A call whose result is used. It may be an act, or only a question."""
QUERY = "query"
"""A question, which shows in what is done with its answer."""
REMARK = "remark"
"""A log record, or other words for people."""
_MOST_EVENTS = 300
_MOST_HANDED = 10


class Effects:
    def __init__(self) -> None:
        self.take: Callable[[Any], Any] = repr
        self.is_ours: Callable[[str], bool] = lambda _file: False
        self.hints: dict[str, Any] = {}
        """What the code's text says about its surroundings."""
        self.errors: list[type[BaseException]] = []
        """What a collaborator may raise. Empty if the code has no `try` or `with` to show it."""
        self.is_on = False
        self.begin(0)

    def begin(self, seed: int) -> None:
        self.seed = seed
        self.was_asked = False
        """Whether another seed could have made the run go otherwise."""
        self.given: list[str] = []
        """What the surroundings did that a reader has to know, in words."""
        self.members: set[str] = set()
        """The members of stand-ins that were used. Those used for a command end in `!`."""
        self.injected: list[BaseException] = []
        self.memory: dict[Any, Any] = {}
        self._events: list[tuple[str, Node]] = []
        self._handed: list[tuple[str, Any, Node]] = []

    @contextlib.contextmanager
    def recording(self, is_on: bool = True) -> Iterator[None]:
        before, self.is_on = self.is_on, is_on
        try:
            yield
        finally:
            self.is_on = before

    def call(self, name: str, /, *given: Any, **named: Any) -> Node:
        with self.recording(False):
            keywords = (keyword(key, self.take(named[key])) for key in sorted(named))
            return Node("event", name, (*map(self.take, given), *keywords))

    def note(self, weight: str, event: Node) -> None:
        if not self.is_on or len(self._events) >= _MOST_EVENTS:
            return
        if event.name == "sleep" and self._events and self._events[-1][1].name == "sleep":
            event = event._replace(items=(self._events.pop()[1].items[0] + event.items[0],))
        self._events.append((weight, event))

    def hand_over(self, event: Node, values: Iterable[Any]) -> None:
        """Note the containers that a collaborator is given. It may keep them."""
        for value in values:
            if type(value) in (list, dict, set) and len(self._handed) < _MOST_HANDED:
                self._handed.append((event.name, value, self.call("", value)))

    def drain(self) -> list[tuple[str, Node]]:
        """The events since last time. Assignments in a row have no order."""
        events, self._events = self._events, []
        for name, value, then in self._handed:
            if repr(self.call("", value)) != repr(then):
                events.append((REMARK, Node("raw", f"{name}() with a value that it alters later")))
        self._handed = []
        runs = itertools.groupby(events, lambda event: event[1].kind == "assign")
        return [
            event
            for assigns, run in runs
            for event in (sorted(run, key=lambda event: event[1].name) if assigns else run)
        ]

    def tell(self, circumstance: str) -> None:
        if circumstance not in self.given:
            self.given.append(circumstance)

    def number(self, question: str) -> int:
        self.was_asked = True
        text = f"{self.seed}:{question}".encode("utf-8", "replace")
        return int.from_bytes(hashlib.blake2b(text, digest_size=6).digest(), "big")

    def pick(self, question: str, options: Sequence[Any]) -> Any:
        """One of `options`. With the seed 0 it is the first, which should be the ordinary one."""
        index = self.number(question) % len(options)
        return options[index if self.seed else 0]

    def repeats(self, question: str) -> int:
        """How often `question` was put before in this run."""
        count: int = self.memory.get(("repeats", question), 0)
        self.memory["repeats", question] = count + 1
        return count

    def fails(self, question: str, repeat: int) -> bool:
        """Whether this attempt fails. What has worked once goes on working."""
        return bool(repeat < self.pick(f"fails {question}", (0, 0, 0, 0, 0, 0, 1, 1, 2, 99)))

    def inject(self, kind: type[BaseException], where: str) -> BaseException:
        try:
            error = kind("made up")
        except Exception:
            error = kind.__new__(kind)
        self.injected.append(error)
        self.tell(f"{where} raises {kind.__name__}")
        return error


EFFECTS = Effects()
