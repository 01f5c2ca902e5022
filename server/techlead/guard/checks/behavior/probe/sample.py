"""Running new code by itself: a few examples of what it does, and the inputs that crash it."""

from __future__ import annotations

import contextlib
import json
import re
from typing import Any, Iterator

from .clock import real_seconds
from .compare import Difference, find_any_difference
from .edits import shrink, weight_of
from .regression import is_portable, write_crash_test, write_test
from .shapes import bind
from .subject import SECONDS, STEPS, Subject
from .values import Node, from_json, render
from .version import Run, Version
from .wording import as_cell, tell_circumstances, tell_input, tell_outcome

_INPUTS = 200
_ROWS = 3
_NEVER_MEANT = re.compile(
    r"(ZeroDivision|Index|UnboundLocal|Name)Error|StopIteration|decimal:DivisionByZero"
    r"|(Type|Attribute)Error.*NoneType|ValueError.*empty"
)
"""Errors that no caller is expected to handle. A KeyError or another ValueError often is."""
_EMPTY = re.compile(r"None|False|0|0\.0|''|\[\]|\{\}|\(\)|set\(\)")
_ODD = re.compile(r"[^ -~]|\\|-\d|\d{4}|''")


def sample(orders: dict[str, Any], version: Version) -> dict[str, Any]:
    if version.loaded():
        return {"unloaded": f"it cannot be imported: {version.loaded()['failure']}"}
    report: dict[str, Any] = {"rows": [], "crashes": []}
    names, end = orders["targets"], real_seconds() + orders["seconds"]
    for index, name in enumerate(names):
        due = real_seconds() + (end - real_seconds()) / (len(names) - index)
        # A fault in the probe costs this function alone.
        with contextlib.suppress(Exception):
            sampler = _Sampler(orders, name, version)
            trials = list(sampler.trials(due))
            report["rows"] += sampler.rows(trials) if orders["wants_rows"] else ()
            report["crashes"] += () if orders["wants_rows"] else sampler.crashes(trials)
    return report


class _Sampler:
    def __init__(self, orders: dict[str, Any], name: str, version: Version) -> None:
        self._orders, self._name, self._version = orders, name, version
        self._subject = Subject(orders, name, [version])

    def trials(self, due: float) -> Iterator[tuple[Node, Run]]:
        subject, stalls = self._subject, 0
        for batch in subject.batches(_INPUTS) if subject.is_usable else ():
            runs = self._version.run_each([(case, subject.steps, 0) for case in batch], SECONDS)
            for case, run in zip(batch, runs):
                subject.note(case, run)
                stalls += run.stalled
                if stalls > 2 or real_seconds() > due:
                    return
                yield case._replace(items=case.items[: len(run.effects)]), run

    def rows(self, trials: list[tuple[Node, Run]]) -> list[dict[str, Any]]:
        """The marked inputs, an example of each way to end, and then of other results."""
        marked = (case for key, case in self._orders["marked"] if key == self._name)
        cases = [from_json(json.loads(case)) for case in marked]
        rows = [self._row(case, self._run(case)) for case in cases]
        fit = sorted((t for t in trials if self._is_fit(*t)), key=lambda trial: _dullness(*trial))
        seen: set[Any] = set()
        for kind in (lambda run: (run.exits, run.effects[-1].get("error")), _outcome):
            for case, run in fit:
                if len(rows) < _ROWS and kind(run) not in seen and _outcome(run) not in seen:
                    seen |= {kind(run), _outcome(run)}
                    rows += [self._row(case, run)] if self._is_steady(case, run) else []
        return rows

    def crashes(self, trials: list[tuple[Node, Run]]) -> Iterator[dict[str, Any]]:
        """The smallest input for each error, if other inputs show that the code can work."""
        if not any(
            run.how in ("returned", "yielded") and self._is_fit(c, run) for c, run in trials
        ):
            return
        seen = set()
        for case, run in sorted(trials, key=lambda trial: weight_of(trial[0])):
            kind = (run.effects[-1].get("error"), run.exits)
            if kind not in seen and self._is_a_fault(case, run):
                seen.add(kind)
                yield from self._crash(case, run)

    def _crash(self, case: Node, run: Run) -> Iterator[dict[str, Any]]:
        def still(other: Node) -> bool:
            again = self._run(other)
            is_same = again.exits == run.exits and _outcome(again) == _outcome(run)
            return is_same and self._is_a_fault(other, again)

        case = shrink(case, lambda other: self._subject.suits(other) and still(other), 100)
        test, title = write_crash_test(self._name, case, run)
        with contextlib.closing(self._version.twin()) as fresh:
            if not fresh.passes(test, title):
                told = f"{_outcome(run)}({run.effects[-1].get('message', '')})"
                yield {**self._row(case, run, test), "after": told}

    def _is_a_fault(self, case: Node, run: Run) -> bool:
        effect = run.effects[-1]
        is_bad = _NEVER_MEANT.match(f"{effect.get('error')} {effect.get('message')}")
        return bool(run.has_crashed and is_bad and self._is_own(case)) and is_portable(case, [run])

    def _is_fit(self, case: Node, run: Run) -> bool:
        if not (run.counts and self._is_own(case)) or len(case.items) > 1 + 2 * bool(case.name):
            return False
        new, step = self._orders["new_parameters"].get(self._name), case.items[-1]
        shape = self._subject.shape_for(step)
        given = bind(step, shape) if new and shape else None
        return not new or any(slot.name in new for slot, _ in given or ())

    def _is_own(self, case: Node) -> bool:
        """Whether its last step uses the code that is sampled, and not another method."""
        last = self._name.rpartition(".")[2]
        return case.items[-1].kind == "chain" or re.split("[.:]", case.items[-1].name)[-1] == last

    def _is_steady(self, case: Node, run: Run) -> bool:
        return not find_any_difference(run, self._version.run(case, STEPS, SECONDS, 1))

    def _run(self, case: Node) -> Run:
        return self._version.run(case, self._subject.steps, SECONDS)

    def _row(self, case: Node, run: Run, test: str = "") -> dict[str, Any]:
        if not test and is_portable(case, [run]) and run.counts:
            same = Difference(len(case.items) - 1, "outcome", run.effects[-1], run.effects[-1])
            test, title = write_test(self._name, self._orders["module"], case, run, same, None)
            test = test if self._version.passes(test, title) else ""
        call = tell_input(case) + tell_circumstances([run])
        place = {"name": self._name, "key": self._name, "lines": sorted(run.exits)}
        return {
            "call": call,
            "after": _outcome(run),
            "test": test,
            "case": json.dumps(case),
            **place,
        }


def _outcome(run: Run) -> str:
    """What it returned or raised, or with no result its first effect."""
    effect = run.effects[-1]
    told = as_cell(tell_outcome(effect))
    if told == "None" and effect.get("events"):
        return f"calls {render(from_json(effect['events'][0][1]))[:200]}"
    return told


def _dullness(case: Node, run: Run) -> tuple[Any, ...]:
    """An example should work, give something, and be plain and short, but not empty."""
    size, height = weight_of(case)
    is_empty, is_odd = bool(_EMPTY.fullmatch(_outcome(run))), bool(_ODD.search(render(case)))
    return "error" in run.effects[-1], is_empty, bool(run.given), is_odd, size // 12, height
