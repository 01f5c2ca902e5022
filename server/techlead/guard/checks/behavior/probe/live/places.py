"""What can be varied in a live call: arguments, settings of objects, a test's literals."""

from __future__ import annotations

import collections
import contextlib
import copy
import enum
import functools
import inspect
import itertools
import sys
from typing import Any, Callable, Collection, Iterator, NamedTuple

from ..hints import shape_of_hint
from ..shapes import (
    BOOL,
    FLOAT,
    FRAME,
    INT,
    NONE,
    PLAIN,
    STR,
    UNKNOWN,
    decided,
    fill,
    of,
    shape_of,
    union,
)
from ..snapshot import Snapshotter, state_of
from ..values import Node, from_json, kind_of, of_bytes, pair, parse
from .heap import Heap

_PARTS = 300
_MOST_SETTINGS = 24
_MIXED = (NONE, BOOL, INT, FLOAT, STR)
_FOR_NONE = of("union", INT, STR, BOOL, of("list", STR))
"""What is tried for a parameter that was None, if nothing says what else it takes."""


class Place(NamedTuple):
    name: str
    value: Any
    """What the test has there."""
    shape: Node
    put: Callable[[Any], None]
    """Sets another object there, for the call that follows."""


class Speller:
    """Writes live objects as values. What cannot be made anew stays a reference into `scope`."""

    def __init__(self) -> None:
        self.scope: dict[str, Any] = {}
        self._left = 0

    def spell(self, name: str, value: Any) -> Any:
        self._left = _PARTS
        with contextlib.suppress(Exception):
            return self._spell(name, value)
        return self._reference(name, value)

    def _spell(self, name: str, value: Any) -> Any:
        self._left -= 1
        kind = type(value)
        if self._left < 0 or (kind in (str, bytes) and len(value) > 5000):
            raise ValueError("too large")
        if kind in (type(None), bool, int, float, str):
            return value
        if kind is bytes:
            return of_bytes(value)
        if kind in (list, tuple, set):
            items = (self._spell(f"{name}[{index}]", item) for index, item in enumerate(value))
            return Node(kind.__name__, "", tuple(items))
        if kind is dict:
            pairs = (
                pair(self._spell(f"{name} key {i}", key), self._spell(f"{name}[{key!r}]", item))
                for i, (key, item) in enumerate(value.items())
            )
            return Node("dict", "", tuple(pairs))
        return self._instance(name, value)

    def _instance(self, name: str, value: Any) -> Any:
        kind = type(value)
        module = kind.__module__.partition(".")[0]
        if module == "builtins" and kind.__name__.endswith("iterator"):
            items = list(itertools.islice(copy.copy(value), _PARTS))
            return Node("call", "iter", (self._spell(name, items),))
        if kind is range:
            return self._spell(name, list(value[:_PARTS]))
        if module in ("datetime", "decimal", "fractions") and "tzinfo=<" not in repr(value):
            zone = getattr(value, "tzinfo", None)
            if zone is None or type(zone).__module__ == "datetime":
                return parse(repr(value).replace("datetime.", ""), lambda _: module)
        if module == "pandas" and kind.__name__ == "DataFrame" and _is_plain_frame(value):
            rows = value.astype(object).where(value.notna(), None).to_dict("records")
            return Node("call", FRAME, (self._spell(name, rows),))
        if module == "pandas" and kind.__name__ == "Timestamp":
            return Node("call", "pandas:Timestamp", (value.isoformat(),))
        if module == "numpy" and kind.__name__ == "ndarray":
            return Node("call", "numpy:array", (self._spell(name, value.tolist()),))
        return self._reference(name, value)

    def _reference(self, name: str, value: Any) -> Node:
        if isinstance(value, enum.Enum) and value.name:
            name = f"{type(value).__name__}.{value.name}"
        self.scope[name] = value
        return Node("live", name)


def _is_plain_frame(frame: Any) -> bool:
    is_numbered = list(frame.index) == list(range(len(frame)))
    return bool(is_numbered and len(frame) and all(isinstance(name, str) for name in frame))


def shape_for(value: Any, live: Any, hint: Node, known: list[Any]) -> Node:
    """What may be put where a test has `live`, spelled as `value`.

    `hint` is from an annotation, and `known` are the shapes that the code's text suggests.
    """
    usage, *extras = [from_json(shape) for shape in known] or [UNKNOWN]
    seen = _widened(shape_of(value))
    options = [seen, seen]
    if isinstance(live, enum.Enum) or type(live).__module__ in ("datetime", "decimal"):
        options.append(shape_of_hint(type(live), {}))
    if hint != UNKNOWN:
        options += [fill(hint, seen)] * (1 if kind_of(value) == "live" else 2)
    else:
        options += extras
        options += [_FOR_NONE if usage == UNKNOWN else usage] if value is None else []
    real = [decided(fill(option, usage)) for option in options if option != UNKNOWN]
    real = [option for option in real if not _needs_the_probe(option)]
    return of("union", *real) if real else of("choice", value)


def _needs_the_probe(shape: Any) -> bool:
    if not isinstance(shape, Node) or shape.kind == "choice":
        return False
    return shape.kind in ("stand-in", "session", "stored") or any(
        map(_needs_the_probe, shape.items)
    )


def _widened(shape: Any) -> Any:
    """`shape`, in which what already holds several plain types may hold any."""
    if not isinstance(shape, Node) or shape.kind == "choice" or shape.name == FRAME:
        return shape
    if shape.kind == "union" and sum(item.kind in PLAIN for item in shape.items) > 1:
        return of("union", *shape.items, *union((*shape.items, *_MIXED)).items)
    return shape._replace(items=tuple(map(_widened, shape.items)))


def settings_in(
    heap: Heap, names: Collection[str], speller: Speller, snapshotter: Snapshotter
) -> Iterator[Place]:
    """The attributes called any of `names` that a user could have set to something else.

    Those are the public ones, and those that keep an argument of the constructor.
    """
    counts: collections.Counter[tuple[type, str]] = collections.Counter()
    for path, owner in heap.objects():
        kind = type(owner)
        if not snapshotter.is_our_class(kind) or path.count(".") > 3:
            continue
        for name, live in state_of(owner).items():
            if name not in names and name.lstrip("_") not in names:
                continue
            parameter = _parameter(kind, name.lstrip("_"))
            counts[kind, name] += 1
            if (name[0] == "_" and not parameter) or counts[kind, name] > 2:
                continue
            value = speller.spell(f"{path}.{name}", live)
            shape = shape_for(value, live, parameter or UNKNOWN, [])
            if parameter and inspect.signature(kind).parameters[name.lstrip("_")].default is None:
                shape = of("union", shape, shape, NONE)
            elif kind_of(value) == "live" or (value is None and not parameter):
                continue
            yield Place(f"{path}.{name}", value, _like_stored(shape, value), _setter(owner, name))
            if sum(counts.values()) > _MOST_SETTINGS:
                return


def entries_in(heap: Heap, keys: Collection[Any], speller: Speller) -> Iterator[Place]:
    """The entries with any of `keys` in the dicts that objects hold, as their settings may be."""
    found = (
        (f"{path}[{key!r}]", mapping, key)
        for path, mapping in heap.dicts()
        if 0 < path.count(".") <= 2 and "._" not in path
        for key in keys
        if isinstance(key, str) and dict.__contains__(mapping, key)
    )
    for name, mapping, key in itertools.islice(found, _MOST_SETTINGS):
        live = dict.__getitem__(mapping, key)
        value = speller.spell(name, live)
        if kind_of(value) != "live" and value is not None:
            shape = _like_stored(shape_for(value, live, UNKNOWN, []), value)
            yield Place(name, value, shape, functools.partial(mapping.__setitem__, key))


def pairs_in(heap: Heap, speller: Speller) -> Iterator[Place]:
    """The lists of pairs in which the nearest mappings, such as headers, keep their items."""
    for path, owner in itertools.islice(heap.objects(), _MOST_SETTINGS):
        is_mapping = hasattr(type(owner), "items") and path.count(".") < 2
        for name, live in state_of(owner).items() if is_mapping else ():
            if type(live) is list and live and all(map(_is_pair_of_texts, live)):
                value = speller.spell(f"{path}.{name}", live)
                put = functools.partial(live.__setitem__, slice(None))
                yield Place(f"{path}.{name}", value, shape_of(value), put)


def _is_pair_of_texts(item: Any) -> bool:
    return type(item) is tuple and [type(part) in (str, bytes) for part in item] == [True, True]


def _like_stored(shape: Node, value: Any) -> Node:
    """A constructor may convert what it takes, so only the type that it stored is safe, or None."""
    if value is None:
        return shape
    pending, kept = [shape], []
    for option in pending:
        if option.kind == "union":
            pending += option.items
        elif option.kind in ("NoneType", "choice", shape_of(value).kind):
            kept.append(option)
    return of("union", *kept) if kept else of("choice", value)


def _parameter(kind: type, name: str) -> Node | None:
    """The shape of the constructor's parameter of this name, if it has one."""
    with contextlib.suppress(Exception):
        hint = inspect.signature(kind).parameters[name].annotation
        scope = vars(sys.modules[kind.__module__])
        return UNKNOWN if hint is inspect.Parameter.empty else shape_of_hint(hint, scope)
    return None


def _setter(owner: Any, name: str) -> Callable[[Any], None]:
    return lambda value: object.__setattr__(owner, name, value)
