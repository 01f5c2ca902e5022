"""Stopping the chosen tests at their calls, and sharing the time among those."""

from __future__ import annotations

import collections
import contextlib
import os
import re
import sys
import threading
from types import FrameType
from typing import Any

from ..budget import PROCESS_SETUP, Budget, charge, work_done
from ..clock import real_seconds
from ..differ import add_goals
from ..effects.database import watch_connections
from ..worker import in_words
from .amplify import texts_beside
from .explorer import Explorer, reaches_the_change, swaps_for
from .forks import in_a_fork

_INPUTS = 250
"""The variations of one call."""
_LEAST_SECONDS = 0.15
_GRACE_SECONDS = 30
"""For making a difference small, and confirming it."""


class Session:
    """Joins a test run, as the recorder does."""

    def __init__(self, orders: dict[str, Any]) -> None:
        self._orders = {**orders, "loaded": orders["versions"][0], "job": "compare", "borrowed": []}
        self._stops = {(os.path.realpath(file), line, name) for file, line, name in orders["stops"]}
        self._names = {name for _, _, name in self._stops}
        self._test = self._test_name = ""
        self._tests_left, self._budget = len(orders["tests"]), Budget(orders["seconds"])
        self._seconds_left, self._paused_at = self._budget.left, real_seconds()
        self._share = 0.0
        self._calls: collections.Counter[Any] = collections.Counter()
        self._explored: collections.Counter[Any] = collections.Counter()
        self._starts: dict[Any, int] = {}
        self._paths: dict[Any, set[int]] = {}
        self._busy = threading.Lock()
        self._report: dict[str, Any] = {"live": [], "found": None, "doubtful": [], "why": ""}
        self._report.update(is_cut_short=False, is_late=False)
        add_goals(self._orders, self._report)
        watch_connections()
        # Compiled here, the versions are inherited by every fork. Each of those reports a failure.
        with contextlib.suppress(Exception):
            for index in (0, 1):
                swaps_for(self._orders, index)

    def begin(self, test: str) -> None:
        is_chosen = test in self._orders["tests"] and hasattr(os, "fork")
        self._test = test if is_chosen else ""
        self._test_name = re.split(r"::|\.", test.partition("[")[0])[-1]
        self._calls.clear()
        if is_chosen:
            self._share = self._seconds_left / max(self._tests_left, 1)
            self._tests_left -= 1
        sys.settrace(self._on_call if is_chosen else None)
        threading.settrace(self._on_call if is_chosen else None)

    def finish(self) -> list[Any]:
        return [self._report]

    def _on_call(self, frame: FrameType, *_: Any) -> None:
        code = frame.f_code
        if code.co_name not in self._names and code.co_name != self._test_name:
            return
        is_test = code.co_name == self._test_name
        stop = (os.path.realpath(code.co_filename), code.co_firstlineno, code.co_name)
        # A generator is "called" again each time it resumes, further into its code.
        is_start = self._starts.setdefault(code, frame.f_lasti) == frame.f_lasti
        is_over = self._report["found"] or not self._test
        if is_over or not is_start or not (is_test or stop in self._stops):
            return
        self._calls[code] += 1
        if is_test:
            self._orders["borrowed"] = texts_beside(frame)
        if self._seconds_left < 0 or self._calls[code] > (1 if is_test else self._orders["calls"]):
            self._report["is_cut_short"] = True
        elif self._busy.acquire(blocking=False):
            self._budget.excuse(real_seconds() - self._paused_at)
            try:
                self._stop_at(frame, is_test)
            finally:
                self._seconds_left, self._paused_at = self._budget.left, real_seconds()
                self._report["is_late"] = self._budget.is_late
                self._busy.release()

    def _stop_at(self, frame: FrameType, is_test: bool) -> None:
        code = frame.f_code
        seconds = max(self._share / 3, _LEAST_SECONDS)
        is_first = not self._explored[self._test, code]

        def explore(pipe: int) -> dict[str, Any]:
            sys.settrace(None)
            try:
                explorer = Explorer(self._orders, frame, is_test, pipe)
                if not explorer.is_fair:
                    return {}
                run = explorer.as_it_is()
                if not (run.counts and reaches_the_change(run, self._orders)):
                    return {}
                is_new = not run.path <= self._paths.get(code, set())
                is_varied = is_first or (is_new and self._explored[self._test, code] < 2)
                luck = len(self._report["live"])
                found = explorer.explore(self._test, _INPUTS * is_varied, Budget(seconds), luck)
                return {**found, "path": sorted(run.path), "is_varied": is_varied}
            except Exception as error:
                return {"why": in_words(error)}

        def explore_and_count(pipe: int) -> dict[str, Any]:
            before = work_done()
            # Within a trace function, nothing is traced unless it is called this way.
            return {**sys.call_tracing(explore, (pipe,)), "work": work_done() - before}

        answer, _ = in_a_fork(explore_and_count, seconds + _GRACE_SECONDS)
        report, answer = self._report, answer or {}
        charge(PROCESS_SETUP + answer.get("work", 0))
        report["why"] = report["why"] or answer.get("why", "")
        if "summary" in answer:
            self._explored[self._test, code] += answer["is_varied"]
            self._paths.setdefault(code, set()).update(answer["path"])
            report["live"].append(answer["summary"])
            report["doubtful"] += filter(None, [answer["doubtful"]])
            report["is_cut_short"] |= answer["is_cut_short"]
            report["found"] = answer["found"]
            report["rows"] = self._orders["rows"] = answer["rows"]


def start(orders: dict[str, Any]) -> Session:
    return Session(orders)
