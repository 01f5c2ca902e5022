"""What kind of value a parameter takes. A shape is a `Node` too.

| kind | items |
|---|---|
| `int`, `float`, `str`, `bytes`, `bool`, `NoneType`, `unknown` | none |
| `list`, `set`, `row` (a tuple of any length) | the element's shape |
| `tuple`, `dict` | a shape for each position; the key's and the value's |
| `record` (a dict with known keys) | a `key` slot for each |
| `call` (of a function, a method or a class) | a slot for each parameter |
| `stand-in` | a slot for each attribute that is given a value |
| `session`, `stored` (a model's row in the probe's database) | none; a slot for the row's index |
| `table` (a list that is never empty) | the shape of a row |
| `union`, `guess` (of which only one is right) | the alternatives |
| `choice` | values |

A slot's items are its shape, and whether it may be left out.
"""

from __future__ import annotations

import math
from typing import Any, Iterable

from .values import MISSING, Node, kind_of, render

UNKNOWN, NONE, BOOL = Node("unknown"), Node("NoneType"), Node("bool")
INT, FLOAT, STR, BYTES = Node("int"), Node("float"), Node("str"), Node("bytes")
PLAIN = ("int", "float", "str", "bytes", "bool", "NoneType")
POSITIONAL = ("positional", "either")
FRAME = "pandas:DataFrame"
CALLS = ("call", "stand-in", "session", "stored")
_SEQUENCES = ("list", "set", "row")
_FUNCTIONS = {
    0: ("lambda: 0", "lambda: 1", "lambda: 7"),
    1: ("lambda x: x", "lambda x: not x", "lambda x: x * 2", "lambda x: len(str(x)) % 2"),
    2: ("lambda a, b: a + b", "lambda a, b: a", "lambda a, b: b", "lambda a, b: a < b"),
}


def of(kind: str, *parts: Any) -> Node:
    return Node(kind, "", parts)


ANYTHING = of(
    "guess",
    *(INT, STR, of("list", INT), of("list", STR), of("dict", STR, INT), FLOAT),
    *(of("list", of("list", INT)), BYTES),
)
"""What is tried, in this order, when nothing is known."""


def slot(kind: str, name: str, shape: Node, optional: bool = False) -> Node:
    return Node(kind, name, (shape, optional))


def wrapped(name: str, shape: Node) -> Node:
    """The shape of `name(value)`, such as `iter([1, 2])`."""
    return Node("call", name, (slot("positional", "values", shape),))


def function(arity: int | None) -> Node:
    sources = _FUNCTIONS.get(-1 if arity is None else arity, ("lambda *a, **k: len(a) + len(k)",))
    return of("choice", *(Node("raw", source) for source in sources))


def frame(columns: Iterable[Node]) -> Node:
    """The shape of a DataFrame, from a `key` slot for each column."""
    whole = of("table", of("record", *columns))
    holed = of("table", of("record", *map(_with_missing_numbers, whole.items[0].items)))
    return wrapped(FRAME, whole if holed == whole else of("union", whole, whole, whole, holed))


def _with_missing_numbers(column: Node) -> Node:
    cells = column.items[0]
    is_numeric = decided(cells).kind == "union" and INT in decided(cells).items
    if cells != FLOAT and not is_numeric:
        return column
    return slot("key", column.name, of("union", decided(cells), of("choice", math.nan)))


def decided(shape: Any, liked: str = "") -> Any:
    """`shape` with each guess settled: on an alternative of the `liked` kind, or on the first."""
    if not isinstance(shape, Node) or shape.kind == "choice":
        return shape
    if shape == UNKNOWN:
        return decided(ANYTHING, liked)
    if shape.kind == "guess":
        chosen = next((item for item in shape.items if item.kind == liked), shape.items[0])
        return decided(chosen, liked)
    return shape._replace(items=tuple(decided(item, liked) for item in shape.items))


def union(shapes: Iterable[Node]) -> Node:
    """One shape for all of `shapes`, in which those of a kind are joined."""
    joined: list[Node] = []
    for shape in shapes:
        for option in shape.items if shape.kind == "union" else (shape,):
            like = (i for i, other in enumerate(joined) if _joinable(option, other))
            index = next(like, None)
            if index is not None:
                joined[index] = _join(joined[index], option)
            elif option != UNKNOWN:
                joined.append(option)
    return of("union", *joined) if len(joined) > 1 else joined[0] if joined else UNKNOWN


def _joinable(a: Node, b: Node) -> bool:
    if a[:2] != b[:2]:
        return False
    if a.kind in CALLS:
        return [item[:2] for item in a.items] == [item[:2] for item in b.items]
    return a.kind in ("choice", "record") or len(a.items) == len(b.items)


def _join(a: Node, b: Node) -> Node:
    if a.kind == "choice":
        return of("choice", *{render(item): item for item in a.items + b.items}.values())
    if a.kind in ("record", *CALLS):
        slots = []
        for name in dict.fromkeys(item.name for item in a.items + b.items):
            same = [item for item in a.items + b.items if item.name == name]
            optional = len(same) < 2 or any(item.items[1] for item in same)
            slots.append(slot(same[0].kind, name, union(item.items[0] for item in same), optional))
        return a._replace(items=tuple(slots))
    return a._replace(items=tuple(union(both) for both in zip(a.items, b.items)))


def shape_of(value: Any, records: bool = False) -> Node:
    """The shape of an example. `records` says that the code reads dicts by fixed keys."""
    kind = kind_of(value)
    if kind in PLAIN:
        return Node(kind)
    if value == MISSING:
        return UNKNOWN
    if kind == "call" and value.name == FRAME:
        return _shape_of_frame(value)
    if kind == "dict":
        keys = [item.items[0] for item in value.items]
        shapes = [shape_of(item.items[1], records) for item in value.items]
        mixed = union(shapes).kind == "union"
        if keys and (records or mixed) and all(isinstance(key, str) for key in keys):
            return of(
                "record", *(slot("key", key, item_shape) for key, item_shape in zip(keys, shapes))
            )
        return of("dict", union(map(shape_of, keys)), union(shapes))
    if kind in ("list", "set", "tuple"):
        shapes = [shape_of(item, records) for item in value.items]
        if kind == "tuple" and shapes and (len(shapes) < 4 or union(shapes).kind == "union"):
            return of("tuple", *shapes)
        return of("row" if kind == "tuple" else kind, union(shapes))
    if kind == "call" and value.name.rpartition(":")[2] not in ("Decimal", "UUID", "float"):
        slots = (
            slot("named", item.name, shape_of(item.items[0], records))
            if kind_of(item) == "keyword"
            else slot("positional", str(index), shape_of(item, records))
            for index, item in enumerate(value.items)
        )
        return Node("call", value.name, tuple(slots))
    return of("choice", value)


def _shape_of_frame(example: Node) -> Node:
    """An example that is not a list of rows says nothing. A column of text may have gaps."""
    rows = example.items[0].items if example.items and kind_of(example.items[0]) == "list" else ()
    row = union(shape_of(row, True) for row in rows)
    if row.kind != "record":
        return UNKNOWN
    return frame(
        slot(
            "key",
            column.name,
            with_gaps(column.items[0]) if column.items[0] == STR else column.items[0],
        )
        for column in row.items
    )


def with_gaps(shape: Node) -> Node:
    return of("union", shape, shape, NONE)


def fill(shape: Node, other: Node) -> Node:
    """`shape`, with what it leaves unknown taken from `other`."""
    if shape == UNKNOWN:
        return other
    if shape.kind == "union":
        return shape._replace(items=tuple(fill(item, other) for item in shape.items))
    if shape == STR and other.name == "json:dumps":
        return of("union", other, other, other, STR)
    if shape.name == FRAME:
        options = other.items if other.kind in ("union", "guess") else (other,)
        frames = (option for option in options if option.name == FRAME and option.items)
        return shape if shape.items else next(frames, shape)
    if other.kind in ("union", "guess"):
        for item in other.items:
            shape = fill(shape, item)
        return shape
    if shape.kind == "dict" and other.kind == "record" and shape.items[1] == UNKNOWN:
        return other
    if shape.kind in ("record", "call") and other.kind == shape.kind:
        known = {item.name: item.items[0] for item in other.items}
        slots = (
            slot(item.kind, item.name, fill(item.items[0], known.get(item.name, UNKNOWN)), opt)
            for item in shape.items
            for opt in [item.items[1]]
        )
        return shape._replace(items=tuple(slots))
    if shape.name == "iter" and other.kind in _SEQUENCES:
        return wrapped("iter", fill(shape.items[0].items[0], other))
    alike = shape.kind == other.kind != "choice" or {shape.kind, other.kind} <= set(_SEQUENCES)
    if alike and len(shape.items) == len(other.items):
        return shape._replace(items=tuple(map(fill, shape.items, other.items)))
    return shape


def bind(call: Node, shape: Node) -> list[tuple[Node, Any]] | None:
    """Each argument of `call` with its slot, or None if it does not suit the signature."""
    waiting = [item for item in shape.items if item.kind in POSITIONAL]
    rest = {item.kind: item for item in shape.items if item.kind in ("star", "stars")}
    named = {item.name: item for item in shape.items if item.kind in ("either", "named")}
    bound = []
    for item in call.items:
        if kind_of(item) == "keyword":
            found, item = named.pop(item.name, rest.get("stars")), item.items[0]
        else:
            found = waiting.pop(0) if waiting else rest.get("star")
            named.pop(found.name if found else "", None)
        if found is None:
            return None
        bound.append((found, item))
    given = {argument.name for argument, _ in bound}
    return bound if all(item.items[1] or item.name in given for item in shape.items) else None


def conforms(value: Any, shape: Node) -> bool:
    kind, parts = shape.kind, shape.items
    if kind in ("union", "guess"):
        return any(conforms(value, part) for part in parts)
    if kind == "choice":
        return render(value) in map(render, parts)
    if kind_of(value) != {"row": "tuple", "record": "dict", "table": "list"}.get(kind, kind):
        return kind == "unknown"
    if kind in PLAIN:
        return True
    if kind == "name":
        return bool(value == shape)
    if kind == "table":
        return bool(value.items) and all(conforms(item, parts[0]) for item in value.items)
    if kind in _SEQUENCES:
        return all(conforms(item, parts[0]) for item in value.items)
    if kind in ("tuple", "chain"):
        return len(parts) == len(value.items) and all(map(conforms, value.items, parts))
    if kind == "dict":
        return all(all(map(conforms, item.items, parts)) for item in value.items)
    if kind == "record":
        given = {render(item.items[0]): item.items[1] for item in value.items}
        slots = {render(part.name): part.items for part in parts}
        return given.keys() <= slots.keys() and all(
            conforms(given[key], inner) if key in given else optional
            for key, (inner, optional) in slots.items()
        )
    bound = bind(value, shape) if value.name == shape.name else None
    return bound is not None and all(conforms(item, argument.items[0]) for argument, item in bound)
