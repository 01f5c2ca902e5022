"""The search for an input on which old and new code differ."""

from __future__ import annotations

import contextlib
import time
from typing import Any, Iterator

from .compare import Difference, find_difference
from .edits import shrink
from .regression import write_test
from .subject import SECONDS, Subject
from .values import Node, from_json, render
from .version import Run, Version
from .wording import tell_difference, tell_outcome

_INPUTS = 800
_WORK = 600_000
"""The `Run.work` of the old code after which a function has been tried enough."""
_PATIENCE = 2.0
"""The seconds of computing after which new code does not finish."""
_VARIANTS = 30
_STALLS = 3
_DOUBTS = 3
"""The differences that may fail to repeat, before a function is given up as unsteady."""


def compare(orders: dict[str, Any], old: Version, new: Version) -> dict[str, Any]:
    if old.loaded():
        return {"unloaded": f"the old code cannot be imported: {old.loaded()['failure']}"}
    if new.loaded().get("displaced"):
        return {"unloaded": f"the new code cannot be imported: {new.loaded()['failure']}"}
    if new.loaded():
        text = f"{orders['module']} could be imported, and now cannot: {new.loaded()['failure']}"
        test = f"def test_it_can_be_imported():\n    __import__({orders['module']!r})\n"
        test = test if new.loaded().get("line") else ""
        return {"found": {"text": text, "test": test, "lines": [new.loaded().get("line", 0)]}}
    names = orders["targets"]
    report: dict[str, Any] = {"functions": [], "found": None}
    end = time.monotonic() + orders["seconds"]
    for index, name in enumerate(names):
        left = end - time.monotonic()
        search = _Search(orders, name, old, new)
        if left > 0:
            share = max(len(names) ** -0.7, 0.06)
            due = time.monotonic() + left / min(len(names) - index, 3)
            report["found"] = search.run(share, due)
        else:
            search.why = "there was no time left"
        report["functions"].append(search.summary())
        if report["found"]:
            break
    return report


class _Search:
    def __init__(self, orders: dict[str, Any], name: str, old: Version, new: Version) -> None:
        self._orders, self._name, self._old, self._new = orders, name, old, new
        self.why = "no input could be made for it"
        self._inputs = self._useful = self._doubts = self._unsteady = self._stalls = 0
        self._lines: tuple[set[int], set[int]] = (set(), set())
        self._hurried = False

    def summary(self) -> dict[str, Any]:
        if self._doubts >= _DOUBTS or self._unsteady > self._useful / 3:
            self._useful, self.why = 0, "what it does varies from run to run"
        return {
            "name": self._name,
            "inputs": self._inputs if self._useful else 0,
            "why": "" if self._useful else self.why,
            "old_lines": sorted(self._lines[0]),
            "new_lines": sorted(self._lines[1]),
            "unsteady": self._unsteady + self._doubts,
            "hurried": self._hurried,
        }

    def run(self, share: float, due: float) -> dict[str, Any] | None:
        self._subject = subject = Subject(self._orders, self._name, (self._old, self._new))
        if not subject.is_usable:
            return None
        held, grace = None, 150
        for case, old, new in self._runs(share, due):
            grace -= held is not None
            if not grace or self._doubts >= _DOUBTS or self._unsteady > 12:
                break
            difference = find_difference(old, new)
            if difference is None:
                self._count(old, new)
            elif _is_accident(old, difference):
                # A result that changed says more than a crash that did, so look a little further.
                held = held or (case, old, new)
            elif found := self._pursue(case, old, new):
                return found
        return self._pursue(*held) if held else None

    def _runs(self, share: float, due: float) -> Iterator[tuple[Node, Run, Run]]:
        """Inputs that the old code takes, with what old and new did, until the budget is spent."""
        subject, work = self._subject, 0
        for batch in subject.batches(int(_INPUTS * share)):
            taken = []
            olds = self._old.run_each([(case, subject.steps, 0) for case in batch], SECONDS)
            for case, old in zip(batch, olds):
                subject.note(case, old)
                work += old.work
                self._stalls += old.stalled
                if old.counts:
                    taken.append((case, old))
                else:
                    self.why = _reason(old)
                if self._stalls > _STALLS or time.monotonic() > due:
                    break
            news = self._new.run_each([(case, _allowance(old), 0) for case, old in taken], SECONDS)
            for (case, old), new in zip(taken, news):
                if new.effects[-1].get("detail") == "steps":
                    # It may only be slower, which running at full speed shows.
                    work += new.steps * 3
                    new = self._new.run(case, 0, SECONDS / 2)._replace(arcs=new.arcs)
                yield case, old, new
                if self._stalls > _STALLS * 2:
                    return
            self._hurried = time.monotonic() > due
            is_spent = work > _WORK * share * (1 if self._useful else 8)
            if is_spent or self._hurried or self._stalls > _STALLS:
                return

    def _count(self, old: Run, new: Run) -> None:
        self._inputs += 1
        self._lines[0].update(old.lines)
        self._lines[1].update(new.lines)
        effects = old.effects[1:] or old.effects
        if any(effect["how"] != "raised" or effect["meant"] for effect in effects):
            self._useful += 1
        else:
            self.why = _reason(old)

    def _pursue(self, case: Node, old: Run, new: Run) -> dict[str, Any] | None:
        """The difference made small and put in words, if it is real."""
        if self._is_luck(case, old, new):
            self._unsteady += 1
            return None
        for candidate in dict.fromkeys((self._shrink(case, old, new), case)):
            if found := self._confirm(candidate):
                return found
        self._doubts += new.how != "slow"
        self._stalls += new.how == "slow"
        return None

    def _is_luck(self, case: Node, old: Run, new: Run) -> bool:
        """Whether chance or the clock can explain the difference."""
        jobs = [(case, self._subject.steps * 5, variant) for variant in range(_VARIANTS)]
        # Slow code is not run thirty times unless a few runs already differ.
        olds = [old, *self._old.run_each(jobs[1 : 4 if old.steps > 2000 else None], SECONDS)]
        if len(olds) < _VARIANTS and any(find_difference(old, run) for run in olds):
            olds += self._old.run_each(jobs[4:], SECONDS)
        outcomes = len({repr(run.effects) for run in olds})
        if outcomes == 1 or not new.counts:
            return False
        # A rewrite may draw its random numbers differently. It differs only if the old code has
        # few outcomes, and the new code keeps giving others.
        news = self._new.run_each(jobs, SECONDS)
        strange = sum(all(find_difference(old_run, run) for old_run in olds) for run in news)
        return outcomes > _VARIANTS / 3 or strange < _VARIANTS * 0.8

    def _shrink(self, case: Node, old: Run, new: Run) -> Node:
        first = find_difference(old, new)
        assert first
        kind = (first.aspect, _is_accident(old, first), new.how == "slow")
        costly = 0

        def still(candidate: Node) -> bool:
            nonlocal costly
            if costly > 3 or not self._subject.suits(candidate):
                return False
            before = self._old.run(candidate, self._subject.steps, SECONDS)
            if not before.counts:
                return False
            after = self._new.run(candidate, _allowance(before), SECONDS)
            costly += after.stalled
            found = find_difference(before, after)
            if found is None:
                return False
            return (found.aspect, _is_accident(before, found), after.how == "slow") == kind

        return shrink(case._replace(items=case.items[: first.step + 1]), still)

    def _confirm(self, case: Node) -> dict[str, Any] | None:
        """Run `case` in processes that have run nothing else, old on both sides of new."""
        steps = self._subject.steps
        first = self._old.run(case, steps, SECONDS)
        traced = self._new.run(case, _allowance(first), SECONDS)
        with contextlib.closing(self._old.twin()) as old, contextlib.closing(
            self._new.twin()
        ) as new:
            after = new.run(case, 0, _PATIENCE)
            before = old.run(case, 0, _PATIENCE)
            difference = find_difference(before, after)
            if not (difference and before.counts and find_difference(first, traced)):
                return None
            if find_difference(first, before) or self._follows_hashes(case, before):
                return None
            if self._is_luck(case, first, after):
                return None
            case = case._replace(items=case.items[: difference.step + 1])
            shape = self._subject.shape_for(case.items[-1])
            test = ""
            if after.how not in ("slow", "died", "blocked"):
                module = self._orders["module"]
                test, title = write_test(self._name, module, case, before, difference, shape)
                if not old.passes(test, title) or new.passes(test, title):
                    test = ""
        text = tell_difference(difference, case, shape)
        return {"text": text, "test": test, "name": self._name, "lines": sorted(traced.lines)}

    def _follows_hashes(self, case: Node, old: Run) -> bool:
        """Whether what the old code did rests on the order of strings in a set."""
        if not self._orders["uses_hashes"] or "'" not in render(case) + _results(old):
            return False
        for seed in range(1, 6):
            with contextlib.closing(self._old.twin(seed)) as twin:
                if find_difference(old, twin.run(case, 0, _PATIENCE)):
                    return True
        return False


def _results(run: Run) -> str:
    return "".join(
        render(from_json(effect.get("value"))) + effect["printed"] for effect in run.effects
    )


def _allowance(old: Run) -> int:
    return old.steps * 5 + 5000


def _is_accident(old: Run, difference: Difference) -> bool:
    effect = old.effects[difference.step]
    return effect["how"] == "raised" and not effect["meant"]


def _reason(old: Run) -> str:
    if old.how == "slow":
        return "the old code is too slow on the inputs tried"
    return f"on the inputs tried, the old code only {tell_outcome(old.effects[-1])}"
