"""Choosing among the types that untyped code might take, by trying them."""

from __future__ import annotations

import itertools
from typing import Sequence

from .budget import Budget
from .generate import Generator
from .shapes import ANYTHING, UNKNOWN, decided
from .values import Node, kind_of, places, put, walk
from .version import Run, Version

_TRIES = 14
_GUESSES = 12
_STEPS = 3000


class UnsettledError(Exception):
    """The budget ran out before the types were chosen."""


def settle(
    steps: Node,
    receiver: str,
    versions: Sequence[Version],
    generator: Generator,
    budget: Budget | None,
) -> Node:
    """The shapes in `steps`, with one alternative left of each guess.

    Only one is kept because code often takes a type that it was never meant for, by luck, and a
    rewrite need not.
    """
    for path, part in list(places(steps)):
        if part == UNKNOWN:
            steps = put(steps, path, ANYTHING)
    for _ in range(_GUESSES):
        guesses = (place for place in places(steps) if kind_of(place[1]) == "guess")
        path, guess = next(guesses, ((), None))
        if guess is None:
            break
        best, most = guess.items[0], float("-inf")
        for option in guess.items if len(guess.items) > 1 else ():
            chosen, clean = put(steps, path, option), False
            # Two parameters may have to be of one type, so the other guesses also try to follow.
            for shape in dict.fromkeys((decided(chosen), decided(chosen, option.kind))):
                if budget and budget.is_spent:
                    raise UnsettledError
                score, clean = _try(shape, receiver, versions, generator)
                if score > most + 1:
                    best, most = option, score
                if clean:
                    break
            if clean and best == option:
                break
        steps = put(steps, path, best)
    settled: Node = decided(steps)
    return settled


def _try(
    shape: Node, receiver: str, versions: Sequence[Version], generator: Generator
) -> tuple[float, bool]:
    """How well the code takes inputs of `shape`, and whether that leaves no doubt."""
    cases = []
    for seed in range(_TRIES):
        generator.begin()
        cases.append(Node("case", receiver, tuple(map(generator.value, shape.items)), seed))
    runs = _until_stalled(versions[0], cases)
    taken = [case for case, run in zip(cases, runs) if run.counts]
    returned = sum(run.how in ("returned", "yielded") for run in runs)
    misused = sum(
        run.how in ("misused", "unbuilt", "blocked") or run.effects[-1].get("error") == "TypeError"
        for run in runs
    )
    misused += sum(
        run.how == "misused" for version in versions[1:] for run in _until_stalled(version, taken)
    )
    lines = {line for run in runs if run.counts for line in run.lines}
    # A stand-in takes nearly anything, so it must do clearly better than real values.
    handicap = _TRIES / 3 * sum(kind_of(part) == "stand-in" for part in walk(shape))
    return returned - misused + len(lines) / 2 - handicap, not misused and returned > _TRIES / 2


def _until_stalled(version: Version, cases: list[Node]) -> list[Run]:
    runs = version.run_each([(case, _STEPS, 0) for case in cases], 0.1)
    return list(itertools.takewhile(lambda run: not run.stalled, runs))
