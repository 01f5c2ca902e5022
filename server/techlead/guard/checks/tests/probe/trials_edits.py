"""Trials for the search for a fix: each test on the code as it is, and then on each edit of it."""

from __future__ import annotations

import contextlib
import sys
import warnings
from itertools import islice
from time import monotonic, process_time
from typing import Any, Iterator

from .spectrum import Spectrum
from .trials_forks import Forks, Run, Trial, id_of, report
from .trials_swap import Swap, live_functions
from .watch import watcher

_BUSY_AT_FIRST, _PATIENCE_AT_FIRST = 2, 8
_LEAST_BUSY, _SLOWDOWN = 0.03, 2
"""A test hangs once it computes for these seconds, plus this many times its traced time."""
_BUSY_IF_IT_HUNG = 0.15
_SLOWDOWN_OF_TRACING = 10
_LEAST_PATIENCE, _PATIENCE_BY_BUSY = 1.5, 10
_TRIED_ALONE, _SCREENED_AT_ONCE = 60, 50
"""The likeliest edits each get a fork. The others must first pass a test in a shared one."""


class _Edited(Trial):
    ends_at_an_error = True

    def __init__(self, number: int, swap: Swap, text: str) -> None:
        self.number, self.swap, self.text = number, swap, text
        with warnings.catch_warnings():
            warnings.simplefilter("error", SyntaxWarning)
            self.code = swap.compiled(text)

    def prepare(self) -> None:
        self.swap.install(self.text, self.code)


class _Screening(Trial):
    """One test on many edits in one fork, which is several times as fast as a fork for each.

    What a wrong edit leaves behind, as in a cache, can make a right one fail here.
    """

    def __init__(self, edits: list[_Edited]) -> None:
        self._edits = edits

    def run(self, run: Run, cases: list[Any]) -> None:
        for edit, case in zip(self._edits, cases):
            with edit.swap.installed(edit.text, edit.code):
                run([case])


class _Traced(Trial):
    """Notes the lines that each test runs, and how long it computes."""

    is_observed_when_stopped = True

    def __init__(self, edited: Trial | None = None) -> None:
        self._edited, self._orders = edited, watcher().orders
        self._spectrum = Spectrum(self._orders["root"])

    def prepare(self) -> None:
        if self._edited:
            self._edited.prepare()
        self._began = process_time()
        sys.settrace(self._spectrum.on_call)

    def observe(self) -> Any:
        ran = {
            f"{self._orders['root']}/{name}": set(lines)
            for name, lines in self._spectrum.take().items()
        }
        lines = [
            [line - unit["start"] - 1 for line in ran.get(unit["path"], ())]
            for unit in self._orders["units"]
        ]
        # An edit may add a few lines.
        sizes = [
            unit["text"].count("\n") + 4 * bool(self._edited) for unit in self._orders["units"]
        ]
        inside = [[line for line in own if 0 <= line < size] for own, size in zip(lines, sizes)]
        return {"lines": inside, "seconds": process_time() - self._began}


def survey(cases: list[Any], forks: Forks) -> None:
    """Run each test alone, those that are named first."""
    first = watcher().orders["first"]
    for case in sorted(cases, key=lambda case: not any(name in id_of(case) for name in first)):
        results = forks.results([case], _Traced(), _PATIENCE_AT_FIRST, [_BUSY_AT_FIRST])
        with contextlib.closing(results):
            _, status, seen = next(results)
        if seen:
            usual = _LEAST_BUSY + _SLOWDOWN * seen["seconds"]
            limit = _BUSY_IF_IT_HUNG if status == "stopped" else usual
            report(test=id_of(case), status=status, lines=seen["lines"], limit=limit)


def try_edits(cases: list[Any], forks: Forks) -> None:
    orders, by_id = watcher().orders, {id_of(case): case for case in cases}
    # A test's id may hold a random value, and then it is not found again.
    if all(test in by_id for test in orders["failing"]):
        for unit in orders["units"]:
            for kind in ("must_pass", "may_pass"):
                unit[kind] = [test for test in unit[kind] if test in by_id]
        forks.deadline = min(forks.deadline, monotonic() + orders["trying_seconds"])
        _EditTrials(by_id, forks).run()


class _EditTrials:
    def __init__(self, cases: dict[str, Any], forks: Forks) -> None:
        self._orders, self._cases, self._forks = watcher().orders, cases, forks
        functions = live_functions()
        self._swaps = [Swap(unit, functions) for unit in self._orders["units"]]
        self._most_cost = float("inf")

    def run(self) -> None:
        """Try the edits in turn, until the rest cost much more than the first that passes."""
        orders, room = self._orders, self._orders["most_passing"]
        for edit in self._promising():
            number, *_, cost = orders["edits"][edit.number]
            unit = orders["units"][number]
            if not self._all_pass(unit["must_pass"], edit):
                report(edit=edit.number)
                continue
            mended = sum(self._all_pass([test], edit) for test in unit["may_pass"])
            results = self._results(unit["must_pass"], _Traced(edit), _SLOWDOWN_OF_TRACING)
            ran = {line for _, _, seen in results if seen for line in seen["lines"][number]}
            report(edit=edit.number, passes=True, mended=mended, ran=sorted(ran))
            self._most_cost, room = min(self._most_cost, cost + orders["margin"]), room - 1
            if not room:
                return

    def _promising(self) -> Iterator[_Edited]:
        edits = self._compiled()
        yield from islice(edits, _TRIED_ALONE)
        while batch := list(islice(edits, _SCREENED_AT_ONCE)):
            yield from (edit for edit in batch if not edit.swap.can_be_undone)
            yield from self._screened([edit for edit in batch if edit.swap.can_be_undone])

    def _compiled(self) -> Iterator[_Edited]:
        for number, (unit, start, stop, new, cost) in enumerate(self._orders["edits"]):
            if cost > self._most_cost:
                return
            swap = self._swaps[unit]
            try:
                edit = _Edited(number, swap, swap.text[:start] + new + swap.text[stop:])
            except (SyntaxError, ValueError):
                continue
            yield edit

    def _screened(self, edits: list[_Edited]) -> list[_Edited]:
        passed = []
        while edits:  # One that hangs ends the fork.
            tests = self._orders["failing"][:1] * len(edits)
            statuses = [status for _, status, _ in self._results(tests, _Screening(edits))]
            for edit, status in zip(edits, statuses):
                if status == "passed":
                    passed.append(edit)
                else:
                    report(edit=edit.number)
            edits = edits[len(statuses) :]
        return passed

    def _all_pass(self, tests: list[str], trial: Trial) -> bool:
        with contextlib.closing(self._results(tests, trial)) as results:
            for index, status, _ in results:
                if status != "passed":
                    tests.insert(0, tests.pop(index))  # It is likely to fail the next edit too.
                    return False
        return True

    def _results(self, tests: list[str], trial: Trial, slack: int = 1) -> Any:
        busy = [self._orders["limits"][test] * slack for test in tests]
        patience = _LEAST_PATIENCE + _PATIENCE_BY_BUSY * max(busy)
        return self._forks.results([self._cases[test] for test in tests], trial, patience, busy)
