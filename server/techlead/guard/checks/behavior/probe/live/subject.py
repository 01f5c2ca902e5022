"""The inputs near one live call: the test's own, and then others that differ in a few places."""

from __future__ import annotations

import operator
import re
from typing import Any, Iterator, Sequence

from ..edits import mutate
from ..generate import Generator
from ..shapes import conforms
from ..values import Node, keyword, render
from ..version import Run
from .aims import Aims
from .calls import as_case
from .places import Place


class LiveSubject:
    """It has the methods of a `Subject`."""

    steps = 300_000

    def __init__(
        self, name: str, places: Sequence[Place], generator: Generator, aims: Aims
    ) -> None:
        self.name, self._generator = name, generator
        self._places = {place.name: place for place in places if place.shape.kind != "choice"}
        self._weights = dict.fromkeys(self._places, 1.0)
        self._priors = [5 if _last_word(name) in aims.words else 1 for name in self._places]
        aimed = [
            (aim.is_named, as_case((keyword(place.name, aim.value),)))
            for place, prior in zip(self._places.values(), self._priors)
            for aim in aims.near(place.value, prior > 1)
        ]
        generator.random.shuffle(aimed)
        self._aimed = [case for _, case in sorted(aimed, key=operator.itemgetter(0))]
        """Those to try first are last."""
        self._reshaped: set[Node] = set()
        """Changes that need not be of their place's shape, since the code looks for them."""
        self._corpus = [as_case(())]
        self._paths: tuple[set[int], set[int]] = (set(), set())
        self._outcomes: set[int] = set()
        self._last: dict[Node, str] = {}
        self._is_seeded = False
        generator.learn(place.value for place in places)

    def batches(self, count: int) -> Iterator[list[Node]]:
        yield self._corpus[:1]
        seen, batch = {f"{render(self._corpus[0])}0"}, []
        for _ in range(count * 3 if self._places or self._is_seeded else 0):
            case = self._next()
            if (source := f"{render(case)}{case.seed}") not in seen and self.suits(case):
                seen.add(source)
                batch.append(case)
            if len(batch) == 16 or len(seen) > count:
                yield batch
                batch = []
            if len(seen) > count:
                return
        yield batch

    def note(self, case: Node, run: Run) -> None:
        self._is_seeded |= run.was_asked
        outcome = hash(repr(run.effects))
        if name := self._last.pop(case, ""):
            # A place is worth more tries as long as varying it brings something new.
            is_news = run.counts and outcome not in self._outcomes
            self._weights[name] = self._weights[name] * 0.8 + (0.2 if is_news else 0.02)
        self._outcomes.add(outcome)
        if run.how == "slow":
            self._generator.largest = max(min(self._generator.largest / 3, 1000), 12)
        elif run.counts:
            self._keep(
                case, run.path, self._paths[0], bool(run.marks - {-mark for mark in self._paths[0]})
            )

    def note_new(self, case: Node, run: Run) -> None:
        self._keep(case, run.marks, self._paths[1], True)

    def suits(self, case: Node) -> bool:
        changes = case.items[0].items if case.items else None
        return changes is not None and all(
            change in self._reshaped or conforms(change.items[0], self._places[change.name].shape)
            for change in changes
        )

    def shape_for(self, _step: Node) -> None:
        return None

    def _keep(self, case: Node, path: frozenset[int], seen: set[int], is_close: bool) -> None:
        """Keep an input that went a new way, and thrice if that was in a changed function."""
        if not path <= seen:
            seen |= path
            self._corpus += [case] * (3 if is_close else 1)

    def _next(self) -> Node:
        generator = self._generator
        generator.begin()
        if self._aimed and generator.odds(2.5):
            self._reshaped.update(self._aimed[-1].items[0].items)
            return self._aimed.pop()
        parent, name = generator.random.choice(self._corpus), ""
        changes = {change.name: change.items[0] for change in parent.items[0].items}
        for _ in range(generator.random.choice((1, 1, 1, 2, 2, 3)) if self._places else 0):
            weights = list(map(operator.mul, self._weights.values(), self._priors))
            [name] = generator.random.choices(list(self._weights), weights)
            changes[name] = self._varied(
                changes.get(name, self._places[name].value), self._places[name].shape
            )
        seed = parent.seed
        if self._is_seeded and generator.odds(2):
            seed = generator.random.randrange(1, 10**6)
        case = as_case(
            tuple(keyword(*change) for change in sorted(changes.items(), key=lambda c: c[0])), seed
        )
        self._last[case] = name
        return case

    def _varied(self, value: Any, shape: Node) -> Any:
        generator = self._generator
        for _ in range(0 if generator.odds(3) else 3):
            varied = mutate(Node("case", "", (value,)), generator).items[0]
            if varied != value and conforms(varied, shape):
                return varied
        return generator.value(shape)


def _last_word(place: str) -> str:
    """Such as `DEBUG` for `app.config['DEBUG']`."""
    return str(re.findall(r"[\w-]+", f"_ {place}")[-1])
