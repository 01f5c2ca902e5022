"""Sorting several versions of the code into groups that do the same."""

from __future__ import annotations

import time
from itertools import islice
from typing import Any, Iterator, NamedTuple, Sequence

from .compare import find_difference
from .edits import shrink
from .subject import SECONDS, STEPS, Subject
from .values import Node
from .version import Run, Version
from .wording import tell_aspect, tell_input, tell_outcome

_INPUTS = 300
_WORK = 600_000


class _Telling(NamedTuple):
    """An input on which the versions differ."""

    worth: tuple[int, bool]
    sides: list[int]
    subject: Subject
    case: Node


def group(orders: dict[str, Any], versions: Sequence[Version]) -> dict[str, Any]:
    working = [version for version in versions if not version.loaded()]
    if not working or any(version.loaded().get("displaced") for version in versions):
        return {"groups": []}
    due = time.monotonic() + orders["seconds"]
    marks: list[tuple[int, ...]] = [(bool(version.loaded()),) for version in versions]
    inputs = stalls = 0
    best: tuple[int, bool] | None = None
    telling: list[_Telling] = []
    for name in orders["targets"]:
        subject, work = Subject(orders, name, working), 0
        batches = subject.batches(_INPUTS) if subject.is_usable else ()
        for case, runs in (pair for batch in batches for pair in _run_batch(versions, batch)):
            if work > _WORK or stalls > 5 or time.monotonic() > due:
                break
            subject.note(case, next((run for run in runs if run.counts), runs[0]))
            work += sum(run.work for run in runs)
            stalls += any(run.stalled for run in runs)
            if not _is_fair(runs, len(working)):
                continue
            sides = _sides(runs)
            finer = [(*mark, side) for mark, side in zip(marks, sides)]
            worth = (len(set(sides)), all(run.how in ("returned", "yielded") for run in runs))
            is_news = len(set(finer)) > len(set(marks))
            if is_news or (worth[0] > 1 and (best is None or worth > best)):
                if not _is_steady(versions, case, runs):
                    stalls += 1
                    continue
                marks = finer
                best = max(best or worth, worth)
                telling.append(_Telling(worth, sides, subject, case))
            inputs += 1
    groups = [
        [i for i, other in enumerate(marks) if other == mark] for mark in dict.fromkeys(marks)
    ]
    splits = [
        _split(versions, len(working), found.subject, found.case)
        for found in islice(_without_repeats(telling), orders.get("most_splits", 1))
    ]
    return {"groups": groups if inputs else [], "inputs": inputs, "splits": splits}


def _without_repeats(telling: list[_Telling]) -> Iterator[_Telling]:
    """The best input, and then each that parts versions which those before it left together."""
    shown: list[list[int]] = []
    for found in sorted(telling, key=lambda found: found.worth, reverse=True):
        if len(set(zip(*shown, found.sides))) > len(set(zip(*shown))):
            shown.append(found.sides)
            yield found


def _run_batch(versions: Sequence[Version], cases: list[Node]) -> Iterator[tuple[Node, list[Run]]]:
    jobs, unloaded = [(case, STEPS, 0) for case in cases], Run([{"how": "unloaded"}])
    columns = (
        [unloaded] * len(jobs) if version.loaded() else version.run_each(jobs, SECONDS)
        for version in versions
    )
    return zip(cases, map(list, zip(*columns)))


def _run_all(versions: Sequence[Version], case: Node) -> list[Run]:
    return next(_run_batch(versions, [case]))[1]


def _is_fair(runs: list[Run], working: int) -> bool:
    """Whether enough versions take the input, and none is merely slower than the others."""
    taken = [run for run in runs if run.counts]
    if len(taken) * 2 < working:
        return False
    return all(run.how != "slow" for run in runs) or max(run.steps for run in taken) < STEPS / 50


def _sides(runs: list[Run]) -> list[int]:
    """For each run, the first that did the same."""
    return [next(i for i, other in enumerate(runs) if not _differ(other, run)) for run in runs]


def _differ(a: Run, b: Run) -> bool:
    return bool(find_difference(a, b) or find_difference(b, a))


def _is_steady(versions: Sequence[Version], case: Node, runs: list[Run]) -> bool:
    for version, run in zip(versions, runs):
        if run.how == "slow":
            if version.run(case, 0, SECONDS * 2).how != "slow":
                return False
        elif run.counts:
            again = version.run_each([(case, STEPS, variant) for variant in range(1, 9)], SECONDS)
            if any(_differ(run, repeat) for repeat in again):
                return False
    return True


def _split(versions: Sequence[Version], working: int, subject: Subject, case: Node) -> Any:
    def outline(runs: list[Run]) -> Any:
        return _sides(runs), [run.how for run in runs]

    wanted = outline(_run_all(versions, case))

    def still(candidate: Node) -> bool:
        if not subject.suits(candidate):
            return False
        runs = _run_all(versions, candidate)
        return _is_fair(runs, working) and bool(outline(runs) == wanted)

    case = shrink(case, still, 20 if {"slow", "died"} & set(wanted[1]) else 200)
    runs = _run_all(versions, case)
    results = []
    for run in runs:
        told = _told(run, case)
        twins = (run for run in runs if run.counts and _told(run, case) == told)
        difference = next(filter(None, (find_difference(run, twin) for twin in twins)), None)
        if difference:
            shape = subject.shape_for(case.items[difference.step])
            told = f"{told} and {tell_aspect(difference, case, shape)[0]}"
        results.append(told)
    return {"call": tell_input(case), "results": results}


def _told(run: Run, case: Node) -> str:
    """An outcome for each of the input's calls, in their order."""
    if run.how == "unloaded":
        return "cannot be imported"
    calls = run.effects[1:] if case.name else run.effects  # The first step then makes the object.
    return ", then ".join(map(tell_outcome, calls or run.effects))
