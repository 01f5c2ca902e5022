"""Running new tests again and again: in other orders, each alone, and with each fault switched on.

The project's test runner starts and collects once. Every trial is a fork of that process.
Orders that name `units` are for the search for a fix, whose trials are in `trials_edits.py`.
"""

from __future__ import annotations

import builtins
import contextlib
import os
import sys
import unittest
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from time import monotonic
from typing import Any, Iterator, Sequence

from . import frameworks
from .mutation import BRANCH, SWITCH, marked
from .trials_edits import survey, try_edits
from .trials_forks import Forks, OutOfTimeError, Run, Trial, report
from .watch import ORDERS, watcher

_HASH_SEED = "1"
"""Not the sandbox's own, so that a test that counts on the order of a set may show it."""
_MOST_FAULTS = 120
_MOST_EXISTING_TESTS = 25
_SECONDS_FOR_AN_EXISTING_TEST = 3
_LEAST_PATIENCE, _SLOWDOWN = 4, 10
"""With a fault on, a test hangs if it takes these seconds, and this many times its usual time."""
_BUSY_SHARE = 0.25
"""It also hangs if it computes for this share of that, however busy the machine is."""
_WORST_FIRST = ("stopped", "failed", "passed", "skipped")


class _Marks:
    """The marks of the code under test: which were passed, and which fault is on."""

    def __init__(self) -> None:
        self.all: list[dict[str, Any]] = []
        self.reached: set[int] = set()
        self.fault: int | None = None

    def switch(self, number: int) -> bool:
        self.reached.add(number)
        return number == self.fault

    def branch(self, number: int, condition: object) -> bool:
        is_true = bool(condition)
        self.reached.add(number if is_true else number + 1)
        return is_true

    def install(self, path: str, lines: range) -> None:
        # Compiled now, since a test may import the module only when it runs, in a fork.
        code, self.all = marked(decode_source(Path(path).read_bytes()), path, lines)
        get_code = SourceFileLoader.get_code

        def get_marked_code(loader: Any, name: str) -> Any:
            return code if os.path.realpath(loader.path) == path else get_code(loader, name)

        SourceFileLoader.get_code = get_marked_code  # type: ignore[method-assign,assignment]
        vars(builtins).update({SWITCH: self.switch, BRANCH: self.branch})


_marks = _Marks()
_began = monotonic()
_collected: list[Any] = []
_suite_run = unittest.TestSuite.run


def main() -> None:
    if not hasattr(os, "fork"):
        report(trouble="this system cannot fork a process")
        return
    orders = watcher().orders
    orders["pytest_options"] = ["-p", f"{__package__}.trials_plugin"]
    if "units" in orders:
        orders["pytest_options"].append("--assert=plain")  # Nobody reads why an edit fails.
    elif os.environ.get("PYTHONHASHSEED") != _HASH_SEED:
        command = [sys.executable, sys.argv[0], __name__, os.environ[ORDERS]]
        os.execve(sys.executable, command, {**os.environ, "PYTHONHASHSEED": _HASH_SEED})
    else:
        _marks.install(orders["source"], range(*orders["span"]))
    unittest.TestSuite.run = _collect_suite  # type: ignore[method-assign,assignment]
    frameworks.main()
    _try_collected()


def _collect_suite(suite: Any, result: Any) -> Any:
    def cases(test: Any) -> Iterator[Any]:
        if isinstance(test, unittest.TestSuite):
            for part in test:
                yield from cases(part)
        else:
            yield test

    _collected.extend(cases(suite))
    if watcher().orders["django"]:  # It has one suite, and its database goes when this returns.
        _try_collected()
    return result


def _try_collected() -> None:
    module = watcher().orders["files"][0]["module"]
    cases = [(case.id()[len(module) + 1 :], case) for case in _collected]
    _collected.clear()
    if cases:
        run_trials(cases, lambda chosen: unittest.TestSuite(chosen).run(unittest.TestResult()))


def run_trials(cases: Sequence[tuple[str, Any]], run: Run) -> None:
    """`cases` are the runner's own, each with the name of its function, such as `Class.test_a`."""
    unittest.TestSuite.run = _suite_run  # type: ignore[method-assign]
    orders = watcher().orders
    forks = Forks(run, _began + orders["seconds"])
    try:
        if "units" not in orders:
            _Trials(cases, forks).run_all()
        elif "edits" in orders:
            try_edits([case for _, case in cases], forks)
        else:
            survey([case for _, case in cases], forks)
    except OutOfTimeError:
        report(trouble="there was no time left")


class _WithFault(Trial):
    def __init__(self, fault: int | None) -> None:
        self._fault = fault

    def prepare(self) -> None:
        _marks.fault, _marks.reached = self._fault, set()

    def observe(self) -> list[int]:
        reached, _marks.reached = sorted(_marks.reached), set()
        return reached


class _Trials:
    def __init__(self, cases: Sequence[tuple[str, Any]], forks: Forks) -> None:
        self._cases, self._forks, self._orders = cases, forks, watcher().orders
        self._reached: dict[str, set[int]] = {}
        self._seconds: dict[str, float] = {}

    def run_all(self) -> None:
        known = {name for name, _ in self._cases}
        new = [name for name in self._orders["new"] if name in known]
        runs = [self._trial(names) for names in (new, new[::-1], new)]
        runs += [self._trial([name], learns=True) for name in new]
        outcomes = {name: sorted({run[name] for run in runs if name in run}) for name in new}
        sound = [name for name in new if outcomes[name] == ["passed"]]
        existing = self._existing([name for name in self._orders["existing"] if name in known])
        reached = {name: sorted(self._reached.get(name, ())) for name in (*new, *existing)}
        report(marks=_marks.all, outcomes=outcomes, existing=existing, reached=reached)
        if self._orders["may_break_code"]:
            self._try_faults(sound, existing)
        else:
            report(trouble="code with faults is run only in a sandbox")

    def _try_faults(self, sound: list[str], existing: list[str]) -> None:
        tests = [*sound, *existing]
        reached = {name: self._reached.get(name, set()) for name in tests}
        faults = [n for n, mark in enumerate(_marks.all) if mark["kind"] == "fault"]
        faults = [fault for fault in faults if any(fault in reached[name] for name in tests)]
        stride = -(-len(faults) // _MOST_FAULTS) or 1
        # If time runs out, those that were tried are spread over the function.
        faults.sort(key=lambda fault: fault % stride)
        reserve = 2 * sum(self._seconds[name] for name in tests) + 1
        self._forks.deadline -= reserve
        tried = {}
        with contextlib.suppress(OutOfTimeError):
            for fault in faults[:_MOST_FAULTS]:
                chosen = [name for name in tests if fault in reached[name]]
                tried[fault] = self._trial(chosen, fault, enough=existing)
        self._forks.deadline += reserve
        # A fault may have left a file behind, for which every later one would seem to be caught.
        control = self._trial(tests)
        report(tried=tried, spoiled=[name for name in control if control[name] != "passed"])

    def _existing(self, candidates: list[str]) -> list[str]:
        """Those that run the code, and pass by themselves."""
        patience = _SECONDS_FOR_AN_EXISTING_TEST
        # Leave most of the time to the faults.
        until = monotonic() + (self._forks.deadline - monotonic()) / 4
        found: list[str] = []
        for name in candidates:
            if len(found) == _MOST_EXISTING_TESTS or monotonic() > until:
                break
            outcome = self._trial([name], learns=True, patience=patience)
            if outcome == {name: "passed"} and self._reached.get(name):
                found.append(name)
        return found

    def _trial(
        self,
        names: Sequence[str],
        fault: int | None = None,
        *,
        learns: bool = False,
        patience: float | None = None,
        enough: Sequence[str] = (),
    ) -> dict[str, str]:
        """How each test ends in a fork. None runs after one that hangs or ends the process.

        It also stops once one of `enough` has failed.
        """
        if not names:
            return {}
        cases = [(name, case) for wanted in names for name, case in self._cases if name == wanted]
        if fault is not None:
            patience = _LEAST_PATIENCE + _SLOWDOWN * max(self._seconds[name] for name in names)
        statuses: dict[str, list[str]] = {}
        last = monotonic()
        busy = [patience * _BUSY_SHARE if patience and fault is not None else 0] * len(cases)
        results = self._forks.results([own for _, own in cases], _WithFault(fault), patience, busy)
        with contextlib.closing(results):
            for index, status, reached in results:
                name = cases[index][0]
                statuses.setdefault(name, []).append(status)
                if learns:
                    self._reached.setdefault(name, set()).update(reached or ())
                    self._seconds[name] = monotonic() - last
                if status == "failed" and name in enough:
                    break
        return {name: min(own, key=_WORST_FIRST.index) for name, own in statuses.items()}
