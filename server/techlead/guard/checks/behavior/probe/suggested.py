"""Calls that a model has suggested, as a source of inputs."""

from __future__ import annotations

from typing import Any, Iterator, Sequence

from .subject import STEPS
from .values import Node
from .version import Run, Version

_SEEDS = 4


class Suggestions:
    """It has the methods of a `Subject`. Each call is an expression in the module's scope."""

    name = "the calls that the model suggested"
    is_usable = True
    steps = STEPS * 10

    def __init__(self, orders: dict[str, Any], _name: str, _versions: Sequence[Version]) -> None:
        self._cases = [Node("case", "", (Node("raw", call),)) for call in orders["suggested"]]
        self._seeded: list[Node] = []

    def batches(self, _count: int) -> Iterator[list[Node]]:
        yield self._cases
        yield [case._replace(seed=seed + 1) for case in self._seeded for seed in range(_SEEDS)]

    def note(self, case: Node, run: Run) -> None:
        if run.was_asked and not case.seed:
            self._seeded.append(case)

    def note_new(self, case: Node, run: Run) -> None:
        """What the new code did is of no use here: the calls are not varied."""

    def suits(self, case: Node) -> bool:
        return bool(case.items)

    def shape_for(self, _step: Node) -> None:
        return None
