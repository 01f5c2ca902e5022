"""The search for all the ways in which old and new code differ, with one example of each.

Inputs differ for the same cause if they take the same ways through what was changed.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import json
from typing import Any, Callable, Iterator, NamedTuple

from .budget import Budget
from .compare import Difference, find_any_difference
from .edits import weight_of
from .facets import facets_of, find_difference_in
from .search import Search, doubt_of_input, is_accident
from .values import Node, from_json
from .version import Run, Version

MOST_ROWS = 6
_FEW_ROWS = 2
"""With fewer, another way through the unchanged code is worth a row too."""
_MOST_FAILURES = 4
_TRIALS_A_LINE = 150
_SECONDS_TO_TELL = 5


class _Trial(NamedTuple):
    rank: int
    """0 for a plain difference, 1 for a crash, and 2 for one that may not matter."""
    case: Node
    old: Run
    new: Run


class _Lead(NamedTuple):
    """A trial that shows something which no row does, and how to tell that thing from others."""

    trial: _Trial
    find: Callable[[Run, Run], Difference | None] = find_any_difference
    holds: Callable[[Node, Run, Run], bool] = lambda *_: True
    """Whether a smaller input still shows it."""
    causes: frozenset[str] = frozenset()
    line: int = 0


class Survey(Search):
    """`orders["rows"]` has the rows so far, from other functions too, and gets this one's."""

    tested_side = 1
    shrinks = 200
    _differing = 0
    has_more = False
    """There are causes that got no row, for lack of room or time, or since none would repeat."""
    place = ""
    """What tells this search from others of the same function."""

    def run(self, inputs: int, budget: Budget) -> None:
        self._find = find_any_difference
        self._rows: list[dict[str, Any]] = self._orders["rows"]
        self._agreeing: collections.Counter[int] = collections.Counter()
        """For each line of the new code, the inputs that ran it and showed no difference."""
        self._try_the_marked()
        trials = sorted(self._trials(inputs, budget), key=lambda t: (t.rank, weight_of(t.case)))
        plain = [trial for trial in trials if not trial.rank and self._is_changed]
        self._telling = Budget(max(budget.left, 0) + _SECONDS_TO_TELL)
        self._follow(self._leads_by(self._causes, trials))
        self._follow(self._leads_by_line(trials))
        self._follow(self._leads_by_facet(plain))
        if not self.has_more:
            self._follow(self._leads_by_branch(plain))
            self.has_more = False  # Those have no cause of their own.

    def summary(self) -> dict[str, Any]:
        return {**super().summary(), "differing": self._differing, "has_more": self.has_more}

    def _try_the_marked(self) -> None:
        """The inputs of the rows that the user has called wrong are run as they were."""
        for key, case in self._orders["marked"]:
            if key == self._key:
                with contextlib.suppress(KeyError):
                    found = self._confirm(from_json(json.loads(case)))
                    self._add(found) if found else None

    def _trials(self, inputs: int, budget: Budget) -> Iterator[_Trial]:
        for case, old, new in self._runs(inputs, budget):
            difference = find_any_difference(old, new)
            if old.counts or (difference and not new.has_crashed):
                self._count(old, new)
                if difference:
                    self._differing += 1
                    yield _Trial(_rank(case, old, new, difference), case, old, new)
                else:
                    self._agreeing.update(new.lines)

    def _follow(self, leads: Iterator[_Lead]) -> None:
        """Make a row of each lead. They are drawn one by one, so each sees the rows before it."""
        failures = 0
        for lead in leads:
            is_late = self._telling.is_spent
            if len(self._rows) >= MOST_ROWS or failures >= _MOST_FAILURES or is_late:
                self.has_more = True
                return
            self._lead, self._find = lead, lead.find
            if found := self._pursue(*lead.trial[1:]):
                self._add({**found, "line": lead.line}, lead.causes)
            else:
                failures += 1

    def _leads_by(
        self, causes_of: Callable[[Run, Run], set[str]], trials: list[_Trial]
    ) -> Iterator[_Lead]:
        """Each trial that has a cause which no row has."""

        def holds(wanted: set[str], _case: Node, old: Run, new: Run) -> bool:
            return (old.counts or not new.has_crashed) and bool(wanted & causes_of(old, new))

        for trial in trials:
            wanted = causes_of(trial.old, trial.new).difference(*(r["causes"] for r in self._rows))
            if trial.rank == 2 and self._rows:
                wanted = {cause for cause in wanted if cause.startswith("goal")}
            if wanted:
                yield _Lead(trial, holds=functools.partial(holds, wanted), causes=frozenset(wanted))

    def _leads_by_line(self, trials: list[_Trial]) -> Iterator[_Lead]:
        """For each changed line whose effect no row shows, a trial on which it has one.

        A constant leaves no trace in a run, and one difference can hide another on the same input.
        """
        for line, text in self._orders["without_each_line"] if trials and not self.place else ():
            if not self._telling.is_spent and all(row.get("line") != line for row in self._rows):
                with contextlib.closing(self._new.with_text(text)) as without:
                    if not (without.loaded() or self._mark_rows(line, without)):
                        yield from self._lead_for(line, without, trials)

    def _mark_rows(self, line: int, without: Version) -> bool:
        """Put `line` on the rows that it has an effect on. Whether there are any."""
        is_shown = False
        for row in self._own_rows():
            old, new = self._runs_of(row)
            run = self._run_on(without, from_json(json.loads(row["case"])), new)
            if run and find_difference_in(row["aspect"], run, new):
                is_shown = True
                is_alone = not find_difference_in(row["aspect"], old, run)
                row["line"] = line if is_alone else row.get("line") or line
        return is_shown

    def _lead_for(self, line: int, without: Version, trials: list[_Trial]) -> list[_Lead]:
        """At most one, and if possible one on which no other line has an effect."""

        def holds(aspect: str, case: Node, _old: Run, new: Run) -> bool:
            run = self._run_on(without, case, new)
            return bool(run and find_difference_in(aspect, run, new))

        leads = []
        for trial in _some([t for t in trials if t.rank < 2 and not t.new.stalled]):
            if self._telling.is_spent:
                break
            run = self._run_on(without, trial.case, trial.new)
            effect = run and find_any_difference(run, trial.new)
            if run and effect and find_difference_in(effect.aspect, trial.old, trial.new):
                find = functools.partial(find_difference_in, effect.aspect)
                leads.append(_Lead(trial, find, functools.partial(holds, effect.aspect), line=line))
                if not find_any_difference(trial.old, run):
                    return leads[-1:]
        return leads[:1]

    def _leads_by_facet(self, trials: list[_Trial]) -> Iterator[_Lead]:
        """A trial for each state, key or call that no row shows.

        One changed line has one cause, but an object's state says less of it than a later result.
        """
        shown = {row.get("aspect") for row in self._rows} - {"part"}
        if not (trials and (self._orders["without_each_line"] or shown == {"receiver"})):
            return
        said = " ".join(f"{row['before']} {row['after']}" for row in self._rows)
        for row in self._own_rows():
            if row["aspect"] == "outcome" and " at " not in row["after"]:
                facets = facets_of(*self._runs_of(row))
                shown.update(name for name in facets if facets[name].aspect == "part")
        for trial in _some(trials):
            for name, found in facets_of(trial.old, trial.new).items():
                is_named = found.aspect == "part" or name.startswith("call ")
                key, word = name if is_named else found.aspect, name.partition("call ")[2] or name
                if key not in shown and not (is_named and word in said):
                    shown.add(key)
                    yield _Lead(trial, functools.partial(_find_facet, name))

    def _leads_by_branch(self, trials: list[_Trial]) -> Iterator[_Lead]:
        """While the rows are few, trials that go another way through the unchanged code."""
        for lead in self._leads_by(self._branches, trials):
            if len(self._rows) >= _FEW_ROWS:
                return
            yield lead

    def _own_rows(self) -> list[dict[str, Any]]:
        return [row for row in self._rows if row["key"] == self._key]

    def _runs_of(self, row: dict[str, Any]) -> tuple[Run, Run]:
        case, steps = from_json(json.loads(row["case"])), self._subject.steps
        old = self._old.run(case, steps, self.seconds)
        return old, self._new.run(case, steps * 5, self.seconds)

    def _run_on(self, version: Version, case: Node, new: Run) -> Run | None:
        """None if that version does not work."""
        run = version.run(case, new.steps * 5 + 5000, self.seconds)
        return run if run.counts else None

    def _add(self, found: dict[str, Any], sought: frozenset[str] = frozenset()) -> None:
        old, new = self._runs_of(found)
        causes = self._causes(old, new) | self._branches(old, new) | sought
        is_by_branch = any(cause.startswith("branch") for cause in sought)
        same = next((row for row in self._rows if _repeats(found, row, is_by_branch)), None)
        if same:
            same["causes"] = sorted({*same["causes"], *causes})
        else:
            lines = sorted(found["lines"], key=self._agreeing.__getitem__)
            self._rows.append({**found, "key": self._key, "lines": lines, "causes": sorted(causes)})

    @property
    def _key(self) -> str:
        return f"{self.place}{self._subject.name}"

    def _causes(self, old: Run, new: Run) -> set[str]:
        """The changed statements and conditions that the runs passed, and how they ended."""
        difference = find_any_difference(old, new)
        if difference is None:
            return set()
        causes = set()
        for side, run in enumerate((old, new)):
            marks, exits = _trail(run, difference.step)
            causes |= {
                f"goal {side} {mark}" for mark in marks if mark in self._orders["goals"][side]
            }
            # Of several calls, only the outermost is known to have had a part in the difference.
            if self._is_changed or len(exits) == 1:
                causes |= {f"exit {side} {line}" for line in exits[:1]}
        if new.has_crashed and "error" not in old.effects[-1]:
            causes.add(f"goal: a crash by {new.effects[-1].get('error')}")
        elif self._is_changed or not self._rows:
            causes.add("an effect" if difference.aspect == "events" else "a result")
        return causes

    def _branches(self, old: Run, new: Run) -> set[str]:
        difference = find_any_difference(old, new)
        return (
            {f"branch {mark}" for mark in _trail(new, difference.step)[0]} if difference else set()
        )

    @property
    def _is_changed(self) -> bool:
        return self._subject.name in self._orders["changed"]

    def _takes(self, old: Run) -> bool:
        """A crash of the old code is often what a change mends."""
        return old.counts or old.how in ("misused", "exhausted")

    def _has_the_cause(self, case: Node, old: Run, new: Run) -> bool:
        return self._lead.holds(case, old, new)


def _repeats(found: dict[str, Any], row: dict[str, Any], has_same_cause: bool) -> bool:
    """Whether it has the same results for the same cause, or ends in the same call and result."""
    calls = (found["call"], found["call"].rpartition("; ")[2])
    is_alike = row["call"] in calls or (has_same_cause and found["before"] == row["before"])
    return bool(is_alike and found["after"] == row["after"])


def _some(trials: list[_Trial]) -> list[_Trial]:
    return trials[:: len(trials) // _TRIALS_A_LINE + 1]


def _find_facet(name: str, old: Run, new: Run) -> Difference | None:
    return facets_of(old, new).get(name)


def _rank(case: Node, old: Run, new: Run, difference: Difference) -> int:
    is_odd = not old.counts or is_accident(old, difference) or doubt_of_input(case, old, difference)
    return 2 if difference.doubt or is_odd else int(new.has_crashed)


def _trail(run: Run, step: int) -> tuple[list[int], list[int]]:
    """That of `step`, or if it only shows what an earlier one left behind, of that."""
    return next((trail for trail in reversed(run.trails[: step + 1]) if any(trail)), ([], []))
