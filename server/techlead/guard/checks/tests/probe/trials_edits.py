"""Trials for the search for a fix: each test on the code as it is, and then on each edit of it."""

from __future__ import annotations

import contextlib
import sys
import warnings
from time import monotonic, process_time
from types import CodeType
from typing import Any

from .spectrum import Spectrum
from .trials_forks import Forks, Trial, id_of, report
from .trials_swap import Swap, live_functions
from .watch import watcher

_BUSY_AT_FIRST, _PATIENCE_AT_FIRST = 2, 8
_LEAST_BUSY, _SLOWDOWN = 0.06, 3
"""A test hangs once it computes for these seconds, plus this many times its traced time."""
_BUSY_IF_IT_HUNG = 0.15
_LEAST_PATIENCE, _PATIENCE_BY_BUSY = 1.5, 10


class _Edited(Trial):
    ends_at_an_error = True

    def __init__(self, swap: Swap, text: str, code: CodeType) -> None:
        self._edit = swap, text, code

    def prepare(self) -> None:
        swap, text, code = self._edit
        swap.install(text, code)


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


class _EditTrials:
    def __init__(self, cases: list[Any], forks: Forks) -> None:
        self._orders, self._forks = watcher().orders, forks
        self._cases = {id_of(case): case for case in cases}
        functions = live_functions()
        self._swaps = [Swap(unit, functions) for unit in self._orders["units"]]

    def run(self) -> None:
        """Try the edits in turn, until the rest cost much more than the first that passes."""
        orders, most = self._orders, float("inf")
        room = orders["most_passing"]
        self._forks.deadline = min(self._forks.deadline, monotonic() + orders["trying_seconds"])
        for number, (unit, start, stop, new, cost) in enumerate(orders["edits"]):
            if cost > most or not room:
                return
            swap = self._swaps[unit]
            text = swap.text[:start] + new + swap.text[stop:]
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("error", SyntaxWarning)
                    edited = _Edited(swap, text, swap.compiled(text))
            except (SyntaxError, ValueError):
                continue
            if not self._all_pass(orders["units"][unit]["must_pass"], edited):
                report(edit=number)
                continue
            most, room = min(most, cost + orders["margin"]), room - 1
            also = [
                test for test in orders["units"][unit]["may_pass"] if self._all_pass([test], edited)
            ]
            report(edit=number, passes=True, mended=len(also), ran=self._lines_run(unit, edited))

    def _all_pass(self, tests: list[str], trial: Trial) -> bool:
        with contextlib.closing(self._results(tests, trial, 1)) as results:
            for index, status, _ in results:
                if status != "passed":
                    tests.insert(0, tests.pop(index))  # It is likely to fail the next edit too.
                    return False
        return True

    def _lines_run(self, unit: int, edited: Trial) -> list[int]:
        results = self._results(self._orders["units"][unit]["must_pass"], _Traced(edited), 10)
        return sorted({line for _, _, seen in results if seen for line in seen["lines"][unit]})

    def _results(self, tests: list[str], trial: Trial, slack: int) -> Any:
        busy = [self._orders["limits"][test] * slack for test in tests]
        patience = _LEAST_PATIENCE + _PATIENCE_BY_BUSY * max(busy)
        return self._forks.results([self._cases[test] for test in tests], trial, patience, busy)

    def leave_out_the_missing(self) -> bool:
        """Whether the tests that failed were all found again. An id may hold a random value."""
        for unit in self._orders["units"]:
            for kind in ("must_pass", "may_pass"):
                unit[kind] = [test for test in unit[kind] if test in self._cases]
        return all(test in self._cases for test in self._orders["failing"])


def try_edits(cases: list[Any], forks: Forks) -> None:
    trials = _EditTrials(cases, forks)
    if trials.leave_out_the_missing():
        trials.run()
