"""Inputs near a given one: at random, to explore, and in order of simplicity, to shrink."""

from __future__ import annotations

import math
import re
from typing import Any, Callable, Iterator

from .generate import Generator
from .values import CONTAINERS, Node, kind_of, pair, places, put, render, walk

_TOKEN = re.compile(r"\w+|\s+|.")
_EDITABLE = ("int", "float", "str", "bool", *CONTAINERS)


def mutate(case: Node, generator: Generator) -> Node:
    """`case` with one part changed. The result may have another shape."""
    parts = [(path, part) for path, part in places(case) if kind_of(part) in _EDITABLE]
    if not parts:
        return case
    path, part = generator.random.choice(parts)
    alike = [other for _, other in parts if kind_of(other) == kind_of(part) and other != part]
    if alike and generator.odds(6):
        changed = generator.random.choice(alike)
    elif isinstance(part, Node):
        fresh = generator.random.choice(part.items) if part.items else generator.integer()
        if part.kind == "dict" and not part.items:
            fresh = pair(generator.text(), fresh)
        items = _edited(
            list(part.items), mutate(Node("case", "", (fresh,)), generator).items[0], generator
        )
        changed = part._replace(items=tuple(items))
    else:
        changed = _nearby(part, generator)
    result: Node = put(case, path, changed)
    return result


def _nearby(value: Any, generator: Generator) -> Any:
    choose = generator.random.choice
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return choose((value + 1, value - 1, value + 2, -value, value // 2, 0, generator.integer()))
    if isinstance(value, float):
        return round(choose((value + 1, value - 0.5, -value, value / 2, generator.real())), 9)
    if generator.odds(5 / 2):
        return _with_a_word(value, generator)
    if generator.odds(5) and (digits := list(re.finditer(r"\d{1,18}", value))):
        found = choose(digits)
        number = str(abs(_nearby(int(found[0]), generator))).zfill(choose((len(found[0]), 1)))
        return value[: found.start()] + number + value[found.end() :]
    if generator.odds(4):
        more = generator.text()
        return choose((value.upper(), value.title(), f" {value} ", value + more, more))
    if " " in value and generator.odds(3):
        return " ".join(_edited(value.split(" "), choose(generator.text().split(" ")), generator))
    fresh = choose(value) if value and generator.odds(2) else generator.letter()
    return "".join(_edited(list(value), fresh, generator))


def _with_a_word(text: str, generator: Generator) -> str:
    """`text` with a word put in, mostly between its tokens or in the place of one."""
    choose = generator.random.choice
    start, stop = choose([found.span() for found in _TOKEN.finditer(text)] or [(0, 0)])
    anywhere, end = generator.random.randint(0, len(text)), len(text)
    spans = ((0, 0), (end, end), (start, start), (stop, stop), (start, stop), (anywhere, anywhere))
    start, stop = choose(spans)
    word = generator.word()
    word = choose(
        (
            word,
            word,
            word,
            word,
            word,
            word.swapcase(),
            word * 2,
            text[start:stop].swapcase() or word,
        )
    )
    return text[:start] + word + text[stop:]


def _edited(items: list[Any], fresh: Any, generator: Generator) -> list[Any]:
    if not items:
        return [fresh]
    i, j = (generator.random.randrange(len(items)) for _ in range(2))
    swapped = list(items)
    swapped[i], swapped[j] = items[j], items[i]
    return generator.random.choice(
        (
            [*items[:i], *items[i + 1 :]],
            [*items[:i], fresh, *items[i:]],
            [*items[:i], fresh, *items[i + 1 :]],
            [*items[: i + 1], *items[i:]],
            [*items, fresh],
            items[:i],
            items[i:],
            items[::-1],
            swapped,
        )
    )


def shrink(case: Node, still: Callable[[Node], bool], tries: int = 500) -> Node:
    """The simplest input that could be found from `case` for which `still` holds."""
    tried = {render(case)}
    while True:
        bar = weight_of(case)
        for candidate in _candidates(case):
            source = render(candidate)
            if source in tried or weight_of(candidate) >= bar:
                continue
            tried.add(source)
            if len(tried) > tries:
                return case
            if still(candidate):
                case = candidate
                break
        else:
            return case


def weight_of(case: Node) -> tuple[int, float]:
    size, height = 0, 0.0
    for part in walk(case):
        size += 1 + (len(part) if isinstance(part, str) else 0)
        if isinstance(part, str):
            height += sum(min(ord(item) ^ 96, 40) for item in part)
        elif isinstance(part, (int, float)) and abs(part) < 1e300:
            height += abs(part) + (part < 0) / 2 + (part != int(part)) * len(repr(part))
    return size, height


def _candidates(case: Node) -> Iterator[Node]:
    parts = list(places(case))
    for path, part in parts:
        if isinstance(part, Node) and part.kind in (*CONTAINERS, "call", "case", "variation"):
            for items in _shorter(part.items):
                yield put(case, path, part._replace(items=items))
        elif isinstance(part, str):
            for text in _shorter(part):
                yield put(case, path, text)
    for path, part in parts:
        twins = [at for at, other in parts if type(other) is type(part) and other == part]
        for simpler in _plainer(part):
            yield put(case, path, simpler)
            if len(twins) > 1 and path == twins[0]:
                # A difference often rests on two values being equal.
                together = case
                for at in twins:
                    together = put(together, at, simpler)
                yield together


def _shorter(items: Any) -> Iterator[Any]:
    size = len(items)
    while size:
        for start in range(0, len(items), size):
            yield items[:start] + items[start + size :]
        size //= 2


def _plainer(value: Any) -> Iterator[Any]:
    if isinstance(value, bool):
        yield False
    elif isinstance(value, int):
        yield from (0, 1, -1, 2, 3, -value)
        step = abs(value) // 2
        while step:
            yield value - step if value > 0 else value + step
            step //= 2
    elif isinstance(value, float) and math.isfinite(value):
        yield from (0.0, 1.0, 0.5, -1.0, -value, float(int(value)), float(int(value / 2)))
        yield from (round(value, 1), round(value, 2), round(value % 1, 6))
    elif isinstance(value, str) and len(value) < 20:
        for letter in dict.fromkeys(value):
            yield from (value.replace(letter, plain) for plain in "ab")
