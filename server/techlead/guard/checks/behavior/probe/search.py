"""The search for an input on which old and new code differ, for one function."""

from __future__ import annotations

import contextlib
import json
from typing import Any, Callable, Iterator

from .budget import Budget, work_done
from .compare import Difference, find_any_difference, find_difference
from .edits import shrink
from .regression import is_portable, write_test
from .shapes import FRAME
from .values import Node, from_json, render, walk
from .version import Run, Version
from .wording import as_row, tell_difference, tell_input, tell_outcome

_WORK_AN_INPUT = 750
"""The `Run.work` of the old code that an input may cost on average."""
_PATIENCE = 2.0
"""The seconds of computing after which new code does not finish."""
_VARIANTS = 30
_SEEDS = 12
_STALLS = 3
_DOUBTS = 3
"""The differences that may fail to repeat, before a function is given up as unsteady."""


class Search:
    """Runs the inputs of a `Subject`, or of anything with its methods, on both versions."""

    seconds = 0.25
    """How long one input may compute."""
    shrinks = 500
    work_an_input = _WORK_AN_INPUT
    tested_side = 0
    """The version whose behavior a written test expects."""

    def __init__(self, orders: dict[str, Any], subject: Any, old: Version, new: Version) -> None:
        self._orders, self._subject, self._old, self._new = orders, subject, old, new
        self.why = "no input could be made for it"
        self.doubtful: dict[str, Any] | None = None
        """A difference that may not matter."""
        self._find: Callable[[Run, Run], Difference | None] = find_difference
        self._inputs = self._useful = self._doubts = self._unsteady = self._stalls = 0
        self._lines: tuple[set[int], set[int]] = (set(), set())
        self._marks: tuple[set[int], set[int]] = (set(), set())
        self.is_cut_short = False
        """Whether it ended before its inputs did, for lack of budget or of anything new."""

    def summary(self) -> dict[str, Any]:
        if self._doubts >= _DOUBTS or self._unsteady > self._useful / 3:
            self._useful, self.why = 0, "what it does varies from run to run"
        return {
            "name": self._subject.name,
            "inputs": self._inputs if self._useful else 0,
            "why": "" if self._useful else self.why,
            "lines": list(map(sorted, self._lines)),
            "marks": list(map(sorted, self._marks)),
            "unsteady": self._unsteady + self._doubts,
        }

    def run(self, inputs: int, budget: Budget) -> dict[str, Any] | None:
        """The first difference that surely matters, from about so many inputs."""
        held, grace = None, 150
        doubtful: list[tuple[Node, Run, Run]] = []
        for case, old, new in self._runs(inputs, budget):
            grace -= held is not None
            if not grace or self._doubts >= _DOUBTS or self._unsteady > 12:
                break
            difference = find_any_difference(old, new)
            if difference is None or difference.doubt or doubt_of_input(case, old, difference):
                self._count(old, new)
                doubtful += [(case, old, new)] if difference and len(doubtful) < 2 else []
            elif is_accident(old, difference):
                # A result that changed says more than a crash that did, so look a little further.
                held = held or (case, old, new)
            elif found := self._if_sure(self._pursue(case, old, new)):
                return found
        if held and (found := self._if_sure(self._pursue(*held))):
            return found
        self._find, counts = find_any_difference, (self._doubts, self._unsteady)
        found = next(filter(None, (self._pursue(*trial) for trial in doubtful)), None)
        self._doubts, self._unsteady = counts
        return self._if_sure(found)

    def _if_sure(self, found: dict[str, Any] | None) -> dict[str, Any] | None:
        """Making an input small can make its difference sure, or doubtful. That one is kept."""
        if found and found["is_doubtful"]:
            self.doubtful = found
            return None
        return found

    def _runs(self, inputs: int, budget: Budget) -> Iterator[tuple[Node, Run, Run]]:
        """Inputs that the old code takes, with what old and new did, until the budget is spent."""
        subject, work = self._subject, 0
        ways: set[int] = set()
        last_news = work_done()
        for batch in subject.batches(inputs):
            taken = []
            olds = self._old.run_each([(case, subject.steps, 0) for case in batch], self.seconds)
            for case, old in zip(batch, olds):
                subject.note(case, old)
                work += old.work
                self._stalls += old.stalled
                if not old.counts:
                    self.why = _reason(old)
                if self._takes(old) and self._is_relevant(old):
                    taken.append((case, old))
                if self._stalls > _STALLS or budget.is_spent:
                    break
            jobs = [(case, _allowance(old), 0) for case, old in taken]
            for (case, old), new in zip(taken, self._new.run_each(jobs, self.seconds)):
                if new.effects[-1].get("detail") == "steps":
                    # It may only be slower, which running at full speed shows.
                    work += new.steps * 3
                    new = self._new.run(case, 0, self.seconds / 2)._replace(arcs=new.arcs)
                elif new.counts:
                    subject.note_new(case, new)
                # The new code's lines and marks have numbers of their own.
                if not (path := old.path.union(way << 41 for way in new.path)) <= ways:
                    ways, last_news = ways | path, work_done()
                yield case, old, new
                if self._stalls > _STALLS * 2:
                    return
            is_stale = work_done() - last_news > self._orders["patience"]
            self.is_cut_short = is_stale or budget.is_spent
            is_spent = work > self.work_an_input * inputs * (1 if self._useful else 8)
            if is_spent or self.is_cut_short or self._stalls > _STALLS:
                return

    def _takes(self, old: Run) -> bool:
        """Whether what the old code did is worth comparing with."""
        return old.counts

    def _has_the_cause(self, _case: Node, _old: Run, _new: Run) -> bool:
        """Whether a smaller input still shows the difference that is being pursued."""
        return True

    def _is_relevant(self, _old: Run) -> bool:
        """Whether the new code could do anything else on the input."""
        return True

    def _count(self, old: Run, new: Run) -> None:
        self._inputs += 1
        for run, lines, marks in zip((old, new), self._lines, self._marks):
            lines.update(run.lines)
            marks.update(run.marks)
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
        few = jobs[1 : 4 if self._is_slow(old) else None]
        olds = [old, *self._old.run_each(few, self.seconds)]
        if len(olds) < _VARIANTS and any(self._find(old, run) for run in olds):
            # What tells the time differs at every time, and is compared at each by itself.
            if self._repeats(jobs[:4], olds):
                return False
            olds += self._old.run_each(jobs[4:], self.seconds)
        outcomes = len({repr(run.effects) for run in olds})
        if outcomes == 1 or not new.counts or self._repeats(jobs[:4], olds):
            return False
        # A rewrite may draw its random numbers differently. It differs only if the old code has
        # few outcomes, and the new code keeps giving others.
        news = self._new.run_each(jobs, self.seconds)
        strange = sum(all(self._find(old_run, run) for old_run in olds) for run in news)
        return outcomes > _VARIANTS / 3 or strange < _VARIANTS * 0.8

    def _is_slow(self, run: Run) -> bool:
        return run.steps > 2000 or run.was_asked

    def _repeats(self, jobs: list[tuple[Node, int, int]], olds: list[Run]) -> bool:
        """Whether the old code does the same again at each time, with other luck."""
        luckier = [(case, steps, -variant - 1) for case, steps, variant in jobs]
        return not any(map(self._find, olds, self._old.run_each(luckier, self.seconds)))

    def _shrink(self, case: Node, old: Run, new: Run) -> Node:
        first = self._find(old, new)
        assert first
        kind = (first.aspect, first.doubt, is_accident(old, first), new.how == "slow")
        costly, doubt = 0, doubt_of_input(case, old, first)

        def still(candidate: Node) -> bool:
            nonlocal costly
            if costly > 3 or not self._subject.suits(candidate):
                return False
            before = self._old.run(candidate, self._subject.steps, self.seconds)
            if not self._takes(before):
                return False
            after = self._new.run(candidate, _allowance(before), self.seconds)
            costly += after.stalled
            found = self._find(before, after)
            if found is None or doubt_of_input(candidate, before, found) not in ("", doubt):
                return False
            return self._has_the_cause(candidate, before, after) and kind == (
                found.aspect,
                found.doubt,
                is_accident(before, found),
                after.how == "slow",
            )

        case = case._replace(items=case.items[: first.step + 1])
        case = next(filter(still, self._in_plainer_surroundings(case, old)), case)
        return shrink(case, still, self.shrinks // (5 if first.doubt or old.was_asked else 1))

    def _in_plainer_surroundings(self, case: Node, old: Run) -> Iterator[Node]:
        """`case` with other seeds, for which there are fewer circumstances to tell."""
        for seed in range(_SEEDS if old.given else bool(case.seed)):
            other = case._replace(seed=seed)
            given = self._old.run(other, self._subject.steps, self.seconds).given if seed else ()
            if not seed or len(given) < len(old.given):
                yield other

    def _confirm(self, case: Node) -> dict[str, Any] | None:
        """Run `case` in processes that have run nothing else, old on both sides of new."""
        first = self._old.run(case, self._subject.steps, self.seconds)
        traced = self._new.run(case, _allowance(first), self.seconds)
        with contextlib.closing(self._old.twin()) as old, contextlib.closing(
            self._new.twin()
        ) as new:
            after = new.run(case, 0, _PATIENCE)
            before = old.run(case, 0, _PATIENCE)
            difference = self._find(before, after)
            if not (difference and self._takes(before) and self._find(first, traced)):
                return None
            if self._find(first, before) or self._follows_hashes(case, before):
                return None
            if self._is_luck(case, first, after):
                return None
            doubt = difference.doubt or doubt_of_input(case, before, difference)
            difference = difference._replace(doubt=doubt)
            hunks = [] if difference.doubt or after.stalled else self._hunks_at_fault(case, before)
            case = case._replace(items=case.items[: difference.step + 1])
            told = self._describe(case, difference, (before, after), (old, new))
        name, lines = self._subject.name, sorted(traced.lines)
        place = {"name": name, "lines": lines, "hunks": hunks}
        return {**told, **place, "case": json.dumps(case), "is_doubtful": bool(difference.doubt)}

    def _describe(
        self,
        case: Node,
        difference: Difference,
        runs: tuple[Run, Run],
        versions: tuple[Version, Version],
    ) -> dict[str, Any]:
        """The difference in words and as a row, and a test of it."""
        shape, call = self._subject.shape_for(case.items[-1]), self._call_in_words(case)
        is_testable = is_portable(case, runs) and not difference.doubt
        return {
            "text": tell_difference(difference, case, shape, runs, call),
            "test": self._test(case, difference, runs, versions) if is_testable else "",
            "aspect": difference.aspect,
            "is_crash": runs[1].has_crashed and "error" not in runs[0].effects[-1],
            **as_row(difference, case, shape, runs, call),
        }

    def _call_in_words(self, case: Node) -> str:
        return tell_input(case)

    def _test(
        self,
        case: Node,
        difference: Difference,
        runs: tuple[Run, Run],
        versions: tuple[Version, Version],
    ) -> str:
        """A test that passes on one version alone, if one works without the probe."""
        if runs[1].how in ("slow", "died", "blocked"):
            return ""
        if difference.aspect == "part":
            old, new = (run.effects[difference.step] for run in runs)
            difference = Difference(difference.step, "outcome", old, new)
        side, shape = self.tested_side, self._subject.shape_for(case.items[-1])
        if side:
            difference = difference._replace(old=difference.new, new=difference.old)
        module, name = self._orders["module"], self._subject.name
        test, title = write_test(name, module, case, runs[side], difference, shape)
        passes = versions[side].passes(test, title) and not versions[1 - side].passes(test, title)
        return test if passes else ""

    def _hunks_at_fault(self, case: Node, old: Run) -> list[int]:
        """The first hunk without which the difference is gone, if there is one."""
        for index, text in enumerate(self._orders["partial_texts"]):
            with contextlib.closing(self._new.with_text(text)) as without:
                if not without.loaded() and not self._find(old, without.run(case, 0, _PATIENCE)):
                    return [index]
        return []

    def _follows_hashes(self, case: Node, old: Run) -> bool:
        """Whether what the old code did rests on the order of strings in a set."""
        if not self._orders["uses_hashes"] or "'" not in render(case) + _results(old):
            return False
        for seed in range(1, 6):
            with contextlib.closing(self._old.twin(seed)) as twin:
                if self._find(old, twin.run(case, 0, _PATIENCE)):
                    return True
        return False


def _results(run: Run) -> str:
    return "".join(
        render(from_json(effect.get("value"))) + effect["printed"] for effect in run.effects
    )


def _allowance(old: Run) -> int:
    return old.steps * 5 + 5000


def is_accident(old: Run, difference: Difference) -> bool:
    effect = old.effects[difference.step]
    return effect["how"] == "raised" and not (effect["meant"] or effect["injected"])


def doubt_of_input(case: Node, old: Run, difference: Difference) -> str:
    """Why the old code may never have been meant for this input."""
    parts = list(walk(case))
    numbers = [part for part in parts if type(part) is int]
    is_tripped = (
        is_accident(old, difference) and old.effects[difference.step]["error"] == "ValueError"
    )
    # A test may have caught the error, and assert on that.
    if (is_tripped or difference.aspect == "asserted") and min(numbers, default=0) < 0:
        return "the old code may not be meant for a negative number"
    if any(2**53 - 9 < abs(number) < 2**53 * 11 for number in numbers):
        return "it takes a number that is too large for a float"
    frames = (part for part in parts if isinstance(part, Node) and part.name == FRAME)
    has_gaps = any(cell != cell for frame in frames for cell in walk(frame) if type(cell) is float)
    return "it takes a missing number in the frame" if has_gaps else ""


def _reason(old: Run) -> str:
    if old.how == "slow":
        return "the old code is too slow on the inputs tried"
    if old.how == "unbuilt":
        return f"its arguments could not be made: that raised {old.effects[-1]['detail']}"
    return f"on the inputs tried, the old code only {tell_outcome(old.effects[-1])}"
