"""Comparing both versions on one live call and its variations. It runs in a fork of the test."""

from __future__ import annotations

import contextlib
import functools
import importlib
import re
import sys
from types import FrameType
from typing import Any, Callable, Iterator

from ..budget import FORK, Budget, charge
from ..effects.boundaries import replace_boundaries
from ..effects.database import Databases
from ..effects.locks import watch_locks
from ..effects.log import EFFECTS
from ..effects.orm import take_sent_mail
from ..effects.rows import compared_values
from ..effects.surroundings import surroundings
from ..execute import Executor
from ..samples import as_format, patterns_in
from ..search import Search
from ..sharing import shared_parts
from ..snapshot import Snapshotter, state_of
from ..subject import generator_for
from ..survey import Survey
from ..values import Node, from_json, render
from ..version import Run, Version
from ..worker import limit_memory, run_some
from .aims import Aims
from .amplify import TestCall
from .calls import Call, as_case
from .files import LiveIsolation, OpenFiles
from .forks import in_a_fork
from .heap import Heap
from .places import Place, Speller, entries_in, pairs_in, settings_in
from .subject import LiveSubject
from .swap import NotSwappableError, plan_swap


def swaps_for(orders: dict[str, Any], index: int) -> list[Any]:
    """What turns the loaded, old code into the version at `index`."""
    loaded, texts, others = (
        orders["loaded"],
        orders["versions"][index],
        orders["versions"][1 - index],
    )
    return [
        plan_swap(file, loaded[file], text, others[file])
        for file, text in texts.items()
        if text is not None and loaded.get(file) is not None and others[file] not in (None, text)
    ]


class Explorer:
    def __init__(self, orders: dict[str, Any], frame: FrameType, is_test: bool, pipe: int) -> None:
        self._open_files = OpenFiles(keep=pipe)
        _leave_event_loop()
        self._module = importlib.import_module(orders["module"])
        self._call = TestCall(frame) if is_test else Call(frame)
        snapshotter = Snapshotter(orders["root"], orders["reworked"])
        roots = dict(self._call.arguments)
        for owner in (self._module, *roots.values()):
            watch_locks(owner)
        roots.update({name: vars(self._module).get(name) for name in orders["variables"]})
        heap, speller = Heap(roots, snapshotter), Speller()
        snapshotter.known = heap.paths
        self.name = "its tests" if is_test else self._call.function.__qualname__
        self.is_fair = not any(
            base.__qualname__ in orders["reworked"] and state_of(value)
            for _, value in heap.objects()
            for base in type(value).__mro__
        )
        """False if the old code has built an object that the new would have built otherwise."""
        self._places = self._call.places(speller, orders["known"].get(self.name, {}))
        self._places += settings_in(heap, orders["mentions"], speller, snapshotter)
        self._places += entries_in(heap, orders["constants"], speller)
        self._places += pairs_in(heap, speller) if orders["optional_keys"] else ()
        self._generator = generator_for(orders, orders["constants"])
        self._generator.borrowed = orders["borrowed"]
        self._generator.learn_formats(patterns_in(self._module, orders["mentions"]))
        self._generator.learn_formats(
            as_format(value)
            for _, owner in list(heap.objects())[:3]
            for value in state_of(owner).values()
            if type(value) is re.Pattern
        )
        isolation = LiveIsolation(orders["scratch"], orders["root"])
        replace_boundaries()
        limit_memory()
        self._executor = _LiveExecutor(self._module, isolation, snapshotter, orders)
        self._executor.bind(self._call, heap, self._places, speller.scope)
        self._orders = {
            **orders,
            "uses_hashes": False,
            "executor": self._executor,
            "open_files": self._open_files,
        }
        self._versions = [_LiveVersion(self._orders, index) for index in (0, 1)]
        if failure := self._versions[1].loaded():
            raise NotSwappableError(failure["failure"])

    def as_it_is(self) -> Run:
        """What the old code does on the test's own input."""
        run = self._versions[0].run(as_case(()), LiveSubject.steps, _LiveSearch.seconds)
        events = (from_json(event) for _, event in run.effects[-1].get("events", ()))
        sent = (str(event.items[0]) for event in events if event.name == "execute" and event.items)
        EFFECTS.hints["compared"] = compared_values(sent)
        return run

    def explore(self, test: str, inputs: int, budget: Budget, luck: int) -> dict[str, Any]:
        self._generator.random.seed(luck)
        subject = LiveSubject(self.name, self._places, self._generator, Aims(self._orders))
        kind = _LiveSurvey if self._orders["surveys"] else _LiveSearch
        search = kind(self._orders, subject, *self._versions)
        search.tell, search.place = functools.partial(self._tell, test), test
        found = search.run(inputs, budget)
        told = {"found": found, "doubtful": search.doubtful, "rows": self._orders["rows"]}
        return {"summary": search.summary(), "is_cut_short": search.is_cut_short, **told}

    def _tell(self, test: str, case: Node) -> str:
        changes = {change.name: render(change.items[0])[:200] for change in case.items[0].items}
        values = {place.name: render(place.value)[:80] for place in self._places}
        return f"In {test}, {self._call.tell(changes, values)}"


class _LiveExecutor(Executor):
    def bind(self, call: Call, heap: Heap, places: list[Place], scope: dict[str, Any]) -> None:
        self._call, self._heap, self._live = call, heap, scope
        self._places = {place.name: place for place in places}

    @contextlib.contextmanager
    def _scene(self, case: Node) -> Iterator[None]:
        self._databases = Databases(more_rows=True)
        take_sent_mail()
        self._call.overrides.clear()
        self._call.asserted = []
        with surroundings(case, makes_files=False):
            yield
        self._heap.restore()
        self.can_go_on = self.can_go_on and self._heap.is_restorable and not self._databases

    def _scope(self) -> dict[str, Any]:
        return dict(self._live)

    def _apply(self, _call: Node, arguments: list[tuple[str, Any]], _subject: Any) -> Any:
        for name, value in arguments:
            self._places[name].put(value)
        return self._call.make()

    def _state(
        self, scope: dict[str, Any], arguments: list[tuple[str, Any]], result: Any, has_failed: bool
    ) -> dict[str, Any]:
        if isinstance(self._call, TestCall):
            return {**super()._state(scope, [], None, has_failed), "asserted": self._call.asserted}
        state = super()._state(scope, [], None, has_failed)
        varied = {name: self._snapshotter.take(value) for name, value in arguments}
        given = {**self._call.arguments, **self._call.overrides}
        shared = shared_parts(result, given, self._snapshotter)
        return {**state, "variables": {**self._heap.changes(), **varied}, "shared": shared}


class _LiveVersion(Version):
    """Each request is answered by a new fork, so there is no process to keep."""

    def loaded(self) -> dict[str, Any]:
        return self._loaded or {}

    def close(self) -> None:
        """There is nothing to end."""

    def _start(self) -> None:
        try:
            self._swaps = [swap.prepare() for swap in swaps_for(self._orders, self._index)]
        except (NotSwappableError, SyntaxError) as error:
            self._loaded = {"failure": str(error)}

    def twin(self, hash_seed: int = 0) -> Version:
        return self

    def _ask(self, seconds: float, *request: Any) -> Any:
        def answer(_pipe: int) -> Any:
            for swap in self._swaps:
                swap()
            return run_some(self._orders["executor"], *request[1:])

        charge(FORK)
        answers, self._is_overdue = in_a_fork(answer, seconds)
        self._orders["open_files"].restore()
        return answers

    def _ending(self) -> tuple[str, Any]:
        return ("slow", "killed") if self._is_overdue else ("died", 1)


class _LiveSearch(Search):
    seconds, shrinks, work_an_input = 0.6, 40, 10**6
    tell: Callable[[Node], str]
    place: str

    def _is_relevant(self, old: Run) -> bool:
        return reaches_the_change(old, self._orders)

    def _is_slow(self, _run: Run) -> bool:
        return True

    def _pursue(self, case: Node, old: Run, new: Run) -> dict[str, Any] | None:
        """Earlier inputs of the batch may have left state that was not put back."""
        old = self._old.run(case, self._subject.steps, self.seconds)
        new = self._new.run(case, self._subject.steps * 5, self.seconds * 2)
        if self._takes(old) and new.how != "died" and self._find(old, new):
            return super()._pursue(case, old, new)
        self._orders["executor"].can_go_on = False
        return None

    def _call_in_words(self, case: Node) -> str:
        return self.tell(case)


class _LiveSurvey(_LiveSearch, Survey):
    """The survey, at a call that a test makes."""


def reaches_the_change(run: Run, orders: dict[str, Any]) -> bool:
    return any(start <= line <= end for start, end in orders["spans"] for line in run.lines)


def _leave_event_loop() -> None:
    """The test's loop stands still in the fork, and a coroutine is run in a new one."""
    if "asyncio" in sys.modules:
        sys.modules["asyncio"].events._set_running_loop(None)
