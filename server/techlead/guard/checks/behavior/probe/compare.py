"""Whether two runs of one input did the same, and if not, where they part."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from .values import Node, from_json, kind_of, render, walk
from .version import Run

_TOLERANCE = 1e-9
_EFFECTS = ("printed", "complained", "receiver", "files")


class Difference(NamedTuple):
    step: int
    aspect: str
    """`outcome`, `argument`, `variable`, or one of the other effects."""
    old: Any
    new: Any
    which: Any = None
    """The argument's position, or the variable's name."""


def same(a: Any, b: Any) -> bool:
    """Equal as `==` has it, but with NaN equal to itself, and rounding errors forgiven."""
    a, b = (side.items[0] if kind_of(side) == "number" else side for side in (a, b))
    if isinstance(a, Node) and isinstance(b, Node):
        alike = a[:2] == b[:2] and len(a.items) == len(b.items)
        return alike and all(map(same, a.items, b.items))
    if a == b:
        return True
    if not (isinstance(a, (int, float)) and isinstance(b, (int, float))):
        return False
    if not (isinstance(a, float) or isinstance(b, float)):
        return False
    try:
        both_nan = math.isnan(a) and math.isnan(b)
        return both_nan or math.isclose(a, b, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
    except OverflowError:
        return False


def find_difference(old: Run, new: Run) -> Difference | None:
    if old.effects == new.effects:
        return None
    if "printed" not in new.effects[-1] and len(new.effects) < len(old.effects):
        # A run that was cut short does not say at which step.
        return Difference(len(old.effects) - 1, "outcome", old.effects[-1], new.effects[-1])
    for step, (a, b) in enumerate(zip(old.effects, new.effects)):
        if _ending(a) != _ending(b) or not _same_json(a.get("value"), b.get("value")):
            return Difference(step, "outcome", a, b)
        if "printed" not in a or "printed" not in b:
            continue
        parts: list[tuple[str, Any, Any, Any]] = [
            *(
                ("argument", x, y, i)
                for i, (x, y) in enumerate(zip(a["arguments"], b["arguments"]))
            ),
            *((aspect, a[aspect], b[aspect], None) for aspect in _EFFECTS),
            *(("variable", x, b["variables"][name], name) for name, x in a["variables"].items()),
        ]
        for aspect, x, y, which in parts:
            if not _same_json(x, y):
                return Difference(step, aspect, from_json(x), from_json(y), which)
    return None


def _ending(effect: dict[str, Any]) -> tuple[Any, ...]:
    how = "raised" if effect["how"] in ("misused", "exhausted") else effect["how"]
    return how, effect.get("error"), (how != "raised" and effect.get("via")) or ""


def _same_json(a: Any, b: Any) -> bool:
    return bool(a == b) or same(from_json(a), from_json(b))


def is_literal(value: Any) -> bool:
    """Whether the source of `value` gives something that is equal to what it was taken from."""
    return all(
        kind_of(part) not in ("raw", "object", "iterable", "number") and part == part
        for part in walk(value)
    )


def locate(old: Any, new: Any, longest: int) -> tuple[str, Any, Any]:
    """A way into both values, such as `[0].total`, to parts that differ and can be written."""
    if not (isinstance(old, Node) and isinstance(new, Node)) or old[:2] != new[:2]:
        return "", old, new
    if is_literal(old) and len(render(old)) <= longest:
        return "", old, new
    found = []
    if old.kind in ("list", "tuple") and len(old.items) == len(new.items):
        found = [(f"[{i}]", a, b) for i, (a, b) in enumerate(zip(old.items, new.items))]
    elif old.kind in ("dict", "object"):
        olds, news = _members(old), _members(new)
        absent = Node("raw", "unset")
        public_first = sorted({**olds, **news}, key=lambda way: way.startswith("._"))
        found = [(way, olds.get(way, absent), news.get(way, absent)) for way in public_first]
    for way, a, b in found:
        if not same(a, b):
            further, a, b = locate(a, b, longest)
            return way + further, a, b
    return "", old, new


def _members(value: Node) -> dict[str, Any]:
    if value.kind == "object":
        return {f".{item.name}": item.items[0] for item in value.items}
    return {f"[{render(item.items[0])}]": item.items[1] for item in value.items}
