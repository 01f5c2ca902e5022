"""One function or method under test: what it takes, and a stream of inputs for it."""

from __future__ import annotations

import contextlib
import keyword as keywords
import math
import re
from typing import Any, Iterator, Sequence

from .budget import Budget
from .edits import mutate
from .generate import Generator
from .guess import UnsettledError, settle
from .shapes import (
    FRAME,
    INT,
    POSITIONAL,
    UNKNOWN,
    bind,
    conforms,
    fill,
    of,
    shape_of,
    slot,
    union,
    with_gaps,
    wrapped,
)
from .values import MISSING, Node, from_json, keyword, kind_of, parse, places, put, render, walk
from .version import Run, Version

STEPS = 20_000
"""The lines that one input may run, before it is set aside as too slow."""
SECONDS = 0.25
_ANY_ITERABLE = re.compile(r"(\w+_)?(iterables?|iterator)\d?")


class Subject:
    def __init__(
        self,
        orders: dict[str, Any],
        name: str,
        versions: Sequence[Version],
        budget: Budget | None = None,
        seconds_for_others: float = math.inf,
    ) -> None:
        """The first of `versions` gives the signatures.

        All have a say in guessing types, which raises `UnsettledError` beyond `budget`.
        An object's other methods are left out once theirs have taken `seconds_for_others`.
        """
        self._module, self._known, self._version = orders["module"], orders["known"], versions[0]
        known = self._known[name]
        self.name = name
        self.generator = generator_for(orders, known["constants"])
        for version in versions:
            self.generator.learn_formats(version.patterns())
        self._is_seeded = False
        self._new_marks: set[int] = set()
        self.steps = STEPS
        self._examples: dict[str, list[Node]] = {}
        self._corpus: list[Node] = []
        self._arcs: set[int] = set()
        self._slow = self._finished = 0
        self._ways = self._describe(name)
        self._makers: list[Node] = []
        self._others: list[Node] = []
        self._receiver = ""
        self._then = from_json(known["then"])
        owner = name.rpartition(".")[0] if self._ways and self._ways[0].name[0] == "." else name
        if known["companions"] or owner != name:
            self._receiver = _variable_for(owner)
            self._makers = self._describe(owner) or self._version.shapes([owner])
            self._others = [
                way for companion in known["companions"] for way in self._describe(companion)
            ]
            self._others = [way for way in self._others if way.name.startswith(".")]
            if owner == name and self._makers and self._makers[0].name.endswith(f":{name}"):
                self._ways = []
        self._makers = [maker for maker in self._makers if maker != UNKNOWN]
        self.is_usable = bool(self._makers if self._receiver else self._ways)
        if self.is_usable:
            self._settle(versions, budget, seconds_for_others)

    def batches(self, count: int) -> Iterator[list[Node]]:
        """About `count` different inputs, examples first. `note` must hear what each did."""
        seen: set[str] = set()
        waiting, batch, size = self._seeds(), [], 4
        for _ in range(len(waiting) + count * 2):
            self.generator.begin()
            case = waiting.pop(0) if waiting else self._next()
            if self._is_seeded and not self.generator.odds(3 if case.seed else 8):
                case = case._replace(seed=self.generator.random.randrange(1, 10**6))
            source = f"{render(case)}{case.seed}"
            if source not in seen:
                seen.add(source)
                batch.append(case)
            if len(batch) == size or (len(seen) in (1, count) and batch):
                yield batch
                batch, size = [], min(size * 2, 32)
            if len(seen) == count:
                return
        yield batch

    def note(self, case: Node, run: Run) -> None:
        self._is_seeded |= run.was_asked
        if run.counts:
            self._finished += 1
            if not run.path <= self._arcs and self.suits(case):
                self._arcs |= run.path
                self._corpus.append(case)
        elif run.how == "slow":
            self._slow += 1
            if self._slow % 3 == 0:
                self.generator.largest = max(min(self.generator.largest / 3, 1000), 12)
            if self._slow == 4 and not self._finished:
                self.steps *= 20

    def note_new(self, case: Node, run: Run) -> None:
        """Hear what the new code did, since a condition may be in that version alone."""
        if not run.marks <= self._new_marks and self.suits(case):
            self._new_marks |= run.marks
            self._corpus.append(case)

    def suits(self, case: Node) -> bool:
        """Whether `case` is of the types that the code is known or guessed to take."""
        steps = case.items[bool(self._receiver) :]
        if self._receiver and not (case.items and conforms(case.items[0], self._makers[0])):
            return False
        return bool(case.items) and all(self.shape_for(step) for step in steps)

    def shape_for(self, step: Node) -> Node | None:
        shapes = (*self._ways, *self._others, *self._makers)
        return next((shape for shape in shapes if conforms(step, shape)), None)

    def _next(self) -> Node:
        generator = self.generator
        if self._corpus and generator.odds(2):
            case = generator.random.choice(self._corpus)
            for _ in range(generator.random.choice((1, 1, 2, 4))):
                changed = mutate(case, generator)
                case = changed if self.suits(changed) else case
            return case
        steps = [self._make(self._ways)] if self._ways else []
        if not self._receiver:
            # A second call shows what the first left behind, as in a mutable default argument.
            return self._case([*steps, self._make(self._ways)] if generator.odds(12) else steps)
        methods = self._ways + self._others
        before, after = (
            [self._make(methods) for _ in range(generator.random.choice(counts)) if methods]
            for counts in ((0, 0, 1, 2, 3, 5), (0, 0, 1, 2))
        )
        return self._case([self._make(self._makers), *before, *steps, *after])

    def _make(self, shapes: list[Node]) -> Any:
        shape = self.generator.random.choice(shapes)
        examples = self._examples.get(shape.name) if self._receiver else None
        if examples and self.generator.odds(3):
            return self.generator.random.choice(examples)
        return self.generator.value(shape)

    def _case(self, steps: list[Node]) -> Node:
        return Node("case", self._receiver, tuple(steps))

    def _seeds(self) -> list[Node]:
        shape = (self._ways or self._makers)[0]
        examples = self._examples.get(shape.name, [])
        makers = self._makers if self._ways else []
        seeds = [
            self._case([*(self._make([maker]) for maker in makers), example])
            for example in examples
        ]
        self._corpus += filter(self.suits, seeds)
        return seeds

    def _describe(self, name: str) -> list[Node]:
        ways = self._version.ways(name)
        if ways and ways[0].kind == "call":
            return [self._complete(ways[0], name)]
        return ways

    def _complete(self, shape: Node, name: str, depth: int = 0) -> Node:
        """`shape`, with what its hints leave open taken from examples, then from its code."""
        known = self._known.get(name)
        if known is None or depth > 2:
            return shape
        usage = {key: from_json(usage_shape) for key, usage_shape in known["usage"].items()}
        has_records = any(
            isinstance(part, Node) and part.kind == "record"
            for usage_shape in usage.values()
            for part in walk(usage_shape)
        )
        seen: dict[str, list[Node]] = {}
        for example in self._read_examples(shape, known):
            for argument, value in bind(example, shape) or ():
                seen.setdefault(argument.name, []).append(shape_of(value, has_records))
        slots = []
        for item in shape.items:
            hinted, optional = item.items
            found = union(seen.get(item.name, ()))
            if found.kind == "NoneType" and hinted == UNKNOWN:
                found = of("union", UNKNOWN, found)
            found = fill(fill(hinted, found), usage.get(item.name, UNKNOWN))
            extras = [from_json(extra) for extra in known["extras"].get(item.name, ())]
            if hinted == UNKNOWN:
                asked = self._version.shapes(known["classes"].get(item.name, []))
                extras += [extra for extra in asked if extra != UNKNOWN]
            found = _or_a_stand_in(found, usage.get(item.name, UNKNOWN), self._version)
            if hinted == UNKNOWN and extras:
                found = of("union", found, found, *extras)
            if hinted == UNKNOWN and _ANY_ITERABLE.fullmatch(item.name):
                # Its examples are nearly always lists, which can be measured and read twice.
                options = found.items if found.kind == "union" else (found,)
                items = next(
                    (option for option in options if option.kind == "list"), of("list", INT)
                )
                gaps = of("list", with_gaps(items.items[0]))
                found = of("union", found, found, found, wrapped("iter", items), gaps)
            for path, part in reversed(list(places(found))):
                if isinstance(part, Node) and part.kind == "call":
                    home, _, inner = part.name.partition(":")
                    if home == self._module and inner != name and UNKNOWN in walk(part):
                        found = put(found, path, self._complete(part, inner, depth + 1))
            slots.append(slot(item.kind, item.name, found, optional))
        return shape._replace(items=tuple(slots))

    def _read_examples(self, shape: Node, known: dict[str, Any]) -> list[Node]:
        """The examples that say something about types. The complete ones are kept as inputs."""
        telling, complete = [], []
        for example in known["examples"]:
            call = self._as_call(shape, example)
            if bind(call, shape) is None:
                continue
            is_empty_frame = Node("call", FRAME) in walk(call)
            if MISSING not in walk(call) and not is_empty_frame:
                complete.append(call)
                if not shape.name.startswith("."):
                    # Tests also pass what is not meant to work.
                    run = self._version.run(Node("case", "", (call,)), STEPS, SECONDS)
                    if run.how not in ("returned", "yielded", "slow"):
                        continue
            telling.append(call)
        self._examples[shape.name] = complete
        self.generator.learn(complete)
        return telling

    def _as_call(self, shape: Node, example: dict[str, Any]) -> Node:
        def read(source: str) -> Any:
            return parse(source, lambda name: example["imports"].get(name, self._module))

        items, named = list(map(read, example["given"])), dict(example["named"])
        if example["recorded"]:
            # A recording names every parameter, the receiver among them.
            leading = [item.name for item in shape.items if item.kind in POSITIONAL]
            if shape.name.startswith(".") or next(iter(named), "") in ("self", "cls"):
                named.pop(next(iter(named), ""), None)
            optional = {item.name for item in shape.items if item.items[1]}
            named = {k: v for k, v in named.items() if v != "..." or k not in optional}
            front = []
            while leading and leading[0] in named:
                front.append(read(named.pop(leading.pop(0))))
            items = front + items
        items += [keyword(key, read(source)) for key, source in named.items()]
        return Node("call", shape.name, tuple(items))

    def _settle(
        self, versions: Sequence[Version], budget: Budget | None, seconds_for_others: float
    ) -> None:
        def settled(steps: list[Node], within: Budget | None = budget) -> list[Node]:
            shape = Node("chain", "", tuple(steps))
            return list(settle(shape, self._receiver, versions, self.generator, within).items)

        if self._then and self._ways and not self._receiver:
            self._ways = [of("chain", self._ways[0], self._then)]
            self._examples = {}
        if self._receiver and self._ways:
            *self._makers, self._ways[0] = settled([self._makers[0], self._ways[0]])
        elif self._receiver:
            self._makers = settled(self._makers)
        self._ways = [settled([*self._makers, way])[-1] for way in self._ways]
        others, self._others = self._others, []
        for_others = budget or Budget(seconds_for_others)
        with contextlib.suppress(UnsettledError):
            for other in others:  # The most closely related come first.
                self._others.append(settled([*self._makers, other], for_others)[-1])


def generator_for(orders: dict[str, Any], constants: list[Any]) -> Generator:
    generator = Generator(constants)
    generator.favor(orders["changed_constants"])
    generator.learn_formats(orders["surroundings"]["formats"])
    return generator


def _or_a_stand_in(shape: Node, usage: Node, version: Version) -> Node:
    """`shape`, or if no such object can be made to work, what its use suggests."""
    stand_ins = [part for part in (usage, *usage.items) if kind_of(part) == "stand-in"]
    if stand_ins and stand_ins[0].name in ("db", "session") and shape == usage:
        sessions = version.shapes(["__import__('sys').modules['sqlalchemy.orm'].Session"])
        return of("guess", *(found for found in sessions if found.kind == "session"), shape)
    is_built = shape.kind == "call" and shape.name not in (FRAME, "iter", "json:dumps")
    return of("guess", shape, stand_ins[0]) if is_built and stand_ins else shape


def _variable_for(owner: str) -> str:
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", owner.rpartition(".")[2].strip("_")).lower()
    return (
        "subject" if keywords.iskeyword(name) or name == owner or not name.isidentifier() else name
    )
