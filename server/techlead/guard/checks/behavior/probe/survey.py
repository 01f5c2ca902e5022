"""The search for all the ways in which old and new code differ, with one example of each.

Inputs differ for the same cause if they take the same ways through what was changed.
"""

from __future__ import annotations

import contextlib
import functools
import json
from typing import Any, Callable, NamedTuple

from .clock import real_seconds
from .compare import Difference, find_any_difference
from .edits import weight_of
from .facets import facets_of, find_difference_in
from .search import Search, doubt_of_input, is_accident
from .values import Node, from_json
from .version import Run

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


class Survey(Search):
    """`orders["rows"]` has the rows so far, from other functions too, and gets this one's."""

    tested_side = 1
    shrinks = 200
    _differing = 0
    has_more = False
    """There are causes that got no row, since there was no room."""
    place = ""
    """What tells this search from others of the same function."""

    def run(self, inputs: int, due: float) -> None:
        self._find = find_any_difference
        self._rows: list[dict[str, Any]] = self._orders["rows"]
        self._wanted: set[str] = set()
        self._without: Any = None
        """The new version with one changed line as it was, while that line's effect is sought."""
        self._try_the_marked()
        trials = []
        for case, old, new in self._runs(inputs, due):
            difference = find_any_difference(old, new)
            if old.counts or (difference and not new.has_crashed):
                self._count(old, new)
                if difference:
                    self._differing += 1
                    trials.append(_Trial(_rank(case, old, new, difference), case, old, new))
        trials.sort(key=lambda trial: (trial.rank, weight_of(trial.case)))
        due = max(due, real_seconds()) + _SECONDS_TO_TELL
        self._pick(trials, self._causes, MOST_ROWS, due)
        for line, text in self._orders["without_each_line"] if trials and not self.place else ():
            if real_seconds() < due and not any(row.get("line") == line for row in self._rows):
                with contextlib.closing(self._new.with_text(text)) as self._without:
                    self._explain(line, trials, due)
        self._without = None
        if self._is_changed and self._orders["without_each_line"]:
            self._show_the_hidden([trial for trial in trials if not trial.rank], due)
        if self._is_changed:
            self._pick(
                [trial for trial in trials if not trial.rank], self._branches, _FEW_ROWS, due
            )

    def summary(self) -> dict[str, Any]:
        return {**super().summary(), "differing": self._differing, "has_more": self.has_more}

    def _try_the_marked(self) -> None:
        """The inputs of the rows that the user has called wrong are run as they were."""
        for key, case in self._orders["marked"]:
            if key == self._key:
                with contextlib.suppress(KeyError):
                    found = self._confirm(from_json(json.loads(case)))
                    self._add(found) if found else None

    def _pick(
        self, trials: list[_Trial], causes: Callable[[Run, Run], set[str]], most: int, due: float
    ) -> None:
        """Make a row of each trial that has one of `causes` which no row has."""
        failures, self._causes_of = 0, causes
        for trial in trials:
            known = {cause for row in self._rows for cause in row["causes"]}
            self._wanted = causes(trial.old, trial.new) - known
            if trial.rank == 2 and self._rows:
                self._wanted = {cause for cause in self._wanted if cause.startswith("goal")}
            if not self._wanted:
                continue
            if len(self._rows) >= most or failures >= _MOST_FAILURES or real_seconds() > due:
                self._hurried |= most == MOST_ROWS and len(self._rows) < most
                self.has_more |= len(self._rows) >= MOST_ROWS
                break
            if found := self._pursue(trial.case, trial.old, trial.new):
                self._add(found)
            else:
                failures += 1
        self._wanted = set()

    def _explain(self, line: int, trials: list[_Trial], due: float) -> None:
        """Find a row on which `line` has an effect, or make one.

        A constant leaves no trace in a run, and one difference can hide another on the same input.
        """
        if self._without.loaded():
            return
        shown = False
        for row in (row for row in self._rows if row["key"] == self._key):
            old, new = self._runs_of(row)
            without = self._run_without(from_json(json.loads(row["case"])), new)
            if without and find_difference_in(row["aspect"], without, new):
                shown = True
                is_alone = not find_difference_in(row["aspect"], old, without)
                row["line"] = line if is_alone else row.get("line") or line
        plain = [] if shown else [t for t in trials if t.rank < 2 and not t.new.stalled]
        chosen = None
        for trial in plain[:: len(plain) // _TRIALS_A_LINE + 1]:
            without = self._run_without(trial.case, trial.new) if real_seconds() < due else None
            effect = without and find_any_difference(without, trial.new)
            if without and effect and find_difference_in(effect.aspect, trial.old, trial.new):
                is_alone = not find_any_difference(trial.old, without)
                chosen = (trial, effect.aspect) if is_alone or not chosen else chosen
                if is_alone:
                    break
        self.has_more |= bool(chosen) and len(self._rows) >= MOST_ROWS
        if chosen and len(self._rows) < MOST_ROWS:
            self._find = functools.partial(find_difference_in, chosen[1])
            found = self._pursue(*chosen[0][1:])
            self._find = find_any_difference
            if found:
                self._add({**found, "line": line})

    def _show_the_hidden(self, trials: list[_Trial], due: float) -> None:
        """Where several lines changed, a row for each state, key or call that no row shows."""
        shown = {row.get("aspect") for row in self._rows} - {"part"}
        said = " ".join(f"{row['before']} {row['after']}" for row in self._rows)
        for row in (row for row in self._rows if row["key"] == self._key):
            if row["aspect"] == "outcome" and " at " not in row["after"]:
                facets = facets_of(*self._runs_of(row))
                shown.update(name for name in facets if facets[name].aspect == "part")
        for trial in trials[:: len(trials) // _TRIALS_A_LINE + 1]:
            for name, found in facets_of(trial.old, trial.new).items():
                is_named = found.aspect == "part" or name.startswith("call ")
                key, word = name if is_named else found.aspect, name.partition("call ")[2] or name
                if key in shown or (is_named and word in said) or real_seconds() > due:
                    continue
                shown.add(key)
                if len(self._rows) >= MOST_ROWS:
                    self.has_more = True
                    return
                self._find = functools.partial(_find_facet, name)
                hidden = self._pursue(*trial[1:])
                self._find = find_any_difference
                if hidden:
                    self._add(hidden)

    def _runs_of(self, row: dict[str, Any]) -> tuple[Run, Run]:
        case, steps = from_json(json.loads(row["case"])), self._subject.steps
        return self._old.run(case, steps, self.seconds), self._new.run(
            case, steps * 5, self.seconds
        )

    def _run_without(self, case: Node, new: Run) -> Run | None:
        """None if the code does not work without the line."""
        run: Run = self._without.run(case, new.steps * 5 + 5000, self.seconds)
        return run if run.counts else None

    def _add(self, found: dict[str, Any]) -> None:
        old, new = self._runs_of(found)
        causes = self._causes(old, new) | self._branches(old, new) | self._wanted
        same = next((row for row in self._rows if _repeats(found, row)), None)
        if same:
            same["causes"] = sorted({*same["causes"], *causes})
        else:
            self._rows.append({**found, "key": self._key, "causes": sorted(causes)})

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
            causes |= {f"exit {side} {line}" for line in exits}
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
        if not (self._without or self._wanted):
            return True
        if self._without:
            without = self._run_without(case, new)
            return bool(without and self._find(without, new))
        is_shown = old.counts or not new.has_crashed
        return is_shown and bool(self._wanted & self._causes_of(old, new))


def _repeats(found: dict[str, Any], row: dict[str, Any]) -> bool:
    """Whether it ends in the same call with the same result, whatever calls came before."""
    calls = (found["call"], found["call"].rpartition("; ")[2])
    return bool(row["call"] in calls and found["after"] == row["after"])


def _find_facet(name: str, old: Run, new: Run) -> Difference | None:
    return facets_of(old, new).get(name)


def _rank(case: Node, old: Run, new: Run, difference: Difference) -> int:
    is_odd = not old.counts or is_accident(old, difference) or doubt_of_input(case, old, difference)
    return 2 if difference.doubt or is_odd else int(new.has_crashed)


def _trail(run: Run, step: int) -> tuple[list[int], list[int]]:
    """That of `step`, or if it only shows what an earlier one left behind, of that."""
    return next((trail for trail in reversed(run.trails[: step + 1]) if any(trail)), ([], []))
