"""Inputs and results as trees, which can be sent as JSON, edited, and written as source.

A value is None, a bool, an int, a float, a str or a `Node`. A name that needs an import is written
`module:Qualified.name`, and one that belongs to the receiver of a method starts with a dot.
"""

from __future__ import annotations

import ast
import builtins
import math
from typing import Any, Callable, Iterator, NamedTuple


class Node(NamedTuple):
    kind: str
    name: str = ""
    items: tuple[Any, ...] = ()
    seed: int = 0
    """For a case, what picks the answers of its surroundings. With 0, nothing there goes wrong."""


MISSING = Node("raw", "...")
"""An argument of an example that could not be written down."""
MADE_UP = ("stand-in", "session", "stored", "live")
"""The kinds of argument that exist only in the probe, so that no test can be written with them."""
CONTAINERS = ("list", "tuple", "set", "dict")
_FORMS = {
    "list": "[{1}]",
    "tuple": "({1})",
    "set": "{{{1}}}",
    "dict": "{{{1}}}",
    "keyword": "{0}={1}",
    "assign": "{0} = {1}",
    "name": "{0}",
    "attributes": "{1}",
}


def from_json(data: Any) -> Any:
    if isinstance(data, (list, tuple)):
        return Node(data[0], data[1], tuple(map(from_json, data[2])), data[3])
    return data


def kind_of(value: Any) -> str:
    return value.kind if isinstance(value, Node) else type(value).__name__


def pair(key: Any, value: Any) -> Node:
    return Node("pair", "", (key, value))


def keyword(name: str, value: Any) -> Node:
    return Node("keyword", name, (value,))


def of_bytes(data: bytes) -> Node:
    return Node("bytes", "", (data.decode("latin-1"),))


def render(value: Any) -> str:
    """`value` as Python source."""
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if not isinstance(value, Node):
        return repr(value)
    kind, name, items, _ = value
    if kind in ("raw", "number", "live"):
        return name
    if kind in ("function", "stand-in", "session", "stored"):
        return f"<{' '.join((name.rpartition(':')[2], *map(render, items)))}>"
    if kind in ("typed", "event"):
        return f"{name}({', '.join(map(render, items))})"
    if kind == "bytes":
        return repr(items[0].encode("latin-1", "replace"))
    name, parts = name.rpartition(":")[2], [render(item) for item in items]
    if kind in ("pair", "chain"):
        return (": " if kind == "pair" else "").join(parts)
    if kind == "tuple" and len(parts) == 1:
        return f"({parts[0]},)"
    if kind == "set" and not parts:
        return "set()"
    return _FORMS.get(kind, "{0}({1})").format(name, ", ".join(parts))


def walk(value: Any) -> Iterator[Any]:
    pending = [value]
    while pending:
        part = pending.pop()
        yield part
        if isinstance(part, Node):
            pending += part.items[::-1]


def places(value: Any, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Any]]:
    """Every part of `value`, outermost first, with the path that `put` takes."""
    yield path, value
    if isinstance(value, Node):
        for index, item in enumerate(value.items):
            yield from places(item, (*path, index))


def put(value: Any, path: tuple[int, ...], part: Any) -> Any:
    if not path:
        return part
    items = list(value.items)
    items[path[0]] = put(items[path[0]], path[1:], part)
    return value._replace(items=tuple(items))


def imports_of(value: Any) -> list[str]:
    """The import statements that the source of `value` needs."""
    found = set()
    for part in walk(value):
        if isinstance(part, Node) and part.kind in ("call", "name") and ":" in part.name:
            module, _, name = part.name.partition(":")
            found.add(f"from {module} import {name.partition('.')[0]}")
    return sorted(found)


def parse(source: str, home: Callable[[str], str]) -> Any:
    """The value that `source` spells. `home` gives the module that a name is imported from."""

    def dotted(node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{dotted(node.value)}.{node.attr}"
        if not isinstance(node, ast.Name):
            raise ValueError(node)
        return node.id if hasattr(builtins, node.id) else f"{home(node.id)}:{node.id}"

    def convert(node: Any) -> Any:
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            return Node(type(node).__name__.lower(), "", tuple(map(convert, node.elts)))
        if isinstance(node, ast.Dict):
            pairs = map(pair, map(convert, node.keys), map(convert, node.values))
            return Node("dict", "", tuple(pairs))
        if isinstance(node, ast.Call):
            named = [keyword(str(given.arg), convert(given.value)) for given in node.keywords]
            call = Node("call", dotted(node.func), (*map(convert, node.args), *named))
            return Node("set") if call == Node("call", "set") else call
        if isinstance(node, (ast.Name, ast.Attribute)):
            return Node("name", dotted(node))
        if isinstance(node, ast.Lambda):
            return Node("raw", str(ast.get_source_segment(source, node)))
        literal = ast.literal_eval(node)
        if literal is ...:
            return MISSING
        if isinstance(literal, complex):
            return Node("raw", repr(literal))
        return of_bytes(literal) if isinstance(literal, bytes) else literal

    try:
        return convert(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, RecursionError):
        return MISSING
