"""Telling the problems that a change brings from those that were there."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Protocol, TypeVar

from techlead.core.changes import FileChange


class Problem(Protocol):
    @property
    def code(self) -> str: ...
    @property
    def message(self) -> str: ...
    @property
    def line(self) -> int: ...


P = TypeVar("P", bound=Problem)


def introduced(before: Sequence[P], after: Sequence[P], change: FileChange | None) -> list[P]:
    """The problems of `after` that `before` does not account for. `change` is None if none."""

    def kind(problem: P) -> tuple[str, str]:
        # Messages cite line numbers, which move.
        return problem.code, re.sub(r"\bline \d+", "", problem.message)

    unclaimed = Counter(kind(problem) for problem in before)
    new = []
    # Untouched lines claim the old problems first, so the blame falls on the changed ones.
    for problem in sorted(
        after, key=lambda problem: change is not None and change.touches(problem.line)
    ):
        unclaimed[kind(problem)] -= 1
        if unclaimed[kind(problem)] < 0:
            new.append(problem)
    return sorted(new, key=lambda problem: problem.line)
