"""From what is done with a value, and what it is called, to the shapes that it may have."""

import re
from collections.abc import Iterable

from techlead.guard.checks.behavior.probe import shapes
from techlead.guard.checks.behavior.probe.shapes import (
    BOOL,
    BYTES,
    FLOAT,
    INT,
    NONE,
    STR,
    UNKNOWN,
    of,
    slot,
)
from techlead.guard.checks.behavior.probe.values import Node
from techlead.guard.checks.behavior.uses import Use

_DEEPEST = 5
_CLASSES = {
    "int": INT,
    "float": FLOAT,
    "str": STR,
    "bool": BOOL,
    "bytes": BYTES,
    "list": of("list", INT),
    "tuple": of("row", INT),
    "set": of("set", INT),
    "dict": of("dict", STR, INT),
}
_NAMES = (
    (r"(is|has|should|use|allow)_\w+|flag|verbose|strict|reverse|enabled|active", BOOL),
    (r"(\w+_)?(price|rate|amount|cost|weight|ratio|percent)", of("union", INT, FLOAT)),
    (
        r"(\w+_)?(s|s\d|ch|char|text|txt|str|string|name|word|line|sentence|message|msg|title|label"
        r"|path|filename|url|email|prefix|suffix|sep|pattern|key|kind|code|status)",
        STR,
    ),
    (r"(\w+_)?(words|names|lines|strings|tokens|keys|tags|paths|labels)", of("list", STR)),
    (r"(\w+_)?(xs|ys|items|values|numbers|nums|lst|list|arr|seq|iterable)", of("list", INT)),
    (r"(\w+_)?(func|fn|function|callback|pred|predicate)", shapes.function(1)),
)
_PURE = re.compile(r"(\w+_)?(key|pred|predicate|func|fn|f|function|op)(_\w+)?")
_COLLABORATOR = re.compile(r"(\w+_)?(db|session|client|repo|repository|conn|api|service|redis)")


def likely_shape(use: Use, depth: int = 0) -> Node:
    """The shape that `use` suggests: a `guess` if there are several, the likeliest first."""
    if depth > _DEEPEST:
        return UNKNOWN
    named = next((shape for pattern, shape in _NAMES if re.fullmatch(pattern, use.name)), None)
    options = _by_structure(use, named, depth + 1) or _by_value(use, named)
    options = list(dict.fromkeys(options))
    return of("guess", *options) if len(options) > 1 else options[0] if options else UNKNOWN


def also_taken(use: Use) -> list[Node]:
    """The other types that the code tests for, and so is meant to take."""
    asked = [_CLASSES[name] for name in dict.fromkeys(use.classes) if name in _CLASSES]
    if asked:
        # The test has two sides.
        asked += [shape for shape in (INT, FLOAT, STR) if shape not in asked][:1]
    return [*asked, *([NONE] if None in use.constants else [])]


def other_classes(use: Use) -> list[str]:
    """The classes that the code tests for and that only the loaded module can describe."""
    return [name for name in dict.fromkeys(use.classes) if name not in _CLASSES]


def _by_structure(use: Use, named: Node | None, depth: int) -> list[Node]:
    def parts(kind: str) -> dict[str, Use]:
        return {which: part for (other, which), part in use.parts.items() if other == kind}

    def inner(part: Use) -> Node:
        shape, others = likely_shape(part, depth), also_taken(part)
        return of("union", shape, shape, *others) if others else shape

    methods, attributes = set(use.methods), parts("attribute")
    if "" in methods:
        if use.methods[""] in (1, 2) and _PURE.fullmatch(use.name):
            return [shapes.function(use.methods[""]), shapes.function(None)]
        return [Node("stand-in", use.name or "callback")]
    if parsed := parts("json"):
        return [shapes.wrapped("json:dumps", inner(*parsed.values()))]
    if keys := parts("key"):
        slots = (
            slot("key", key, inner(part), "optional" in part.traits or f"has {key}" in use.traits)
            for key, part in keys.items()
        )
        return [of("record", *slots)]
    if positions := parts("at"):
        return [of("tuple", *map(inner, positions.values()))]
    item, indexed = (inner(use.parts.get((kind, None), Use())) for kind in ("item", "index"))
    element = indexed if item == UNKNOWN else item
    mapping = of("dict", STR if item == UNKNOWN else item, indexed)
    kinds = [(str, STR), (list, of("list", element)), (dict, mapping), (set, of("set", element))]
    if attributes or methods:
        fitting = [s for kind, s in (*kinds, (bytes, BYTES), (int, INT)) if _has(kind, attributes)]
        fields = (
            slot("named", name, inner(part))
            for name, part in attributes.items()
            if name not in methods
        )
        if methods & {"read", "readline", "readlines", "write"}:
            fitting.append(shapes.wrapped("io:StringIO", STR))
        if not methods:
            return fitting or [Node("call", "types:SimpleNamespace", tuple(fields))]
        stand_in = Node("stand-in", use.name or "item", tuple(fields))
        if _COLLABORATOR.fullmatch(use.name) or not attributes:
            return [stand_in]
        return [*fitting, stand_in]
    if not use.traits & {"iterable", "sequence", "indexed"}:
        return []
    items = [part for (kind, _), part in use.parts.items() if kind in ("item", "index")]
    letters = [
        constant for part in items for constant in part.constants if isinstance(constant, str)
    ]
    is_text = named == STR or "str" in use.traits or any(len(letter) == 1 for letter in letters)
    is_text = is_text or any(isinstance(constant, str) for constant in use.constants)
    is_text = is_text or any(trait.startswith("has ") for trait in use.traits)
    if element == UNKNOWN and named and named.kind == "list":
        element = named.items[0]
    return [*([STR] if is_text else []), of("list", element), STR, mapping]


def _by_value(use: Use, named: Node | None) -> list[Node]:
    kinds = {type(constant) for constant in use.constants}
    if str in kinds or "str" in use.traits:
        return [STR]
    if bytes in kinds:
        return [BYTES]
    if "int" in use.traits:
        return [INT]
    if float in kinds or (named and named.kind == "union"):
        return [of("union", INT, FLOAT), INT]
    if int in kinds:
        return [INT, FLOAT]
    if "number" in use.traits:
        return [INT, of("set", INT), STR]
    if asked := [shape for shape in also_taken(use) if shape != NONE]:
        return asked[:1]
    if named:
        return [named, *shapes.ANYTHING.items]
    return [BOOL, *shapes.ANYTHING.items] if use.traits == {"tested"} and bool in kinds else []


def _has(kind: type, attributes: Iterable[str]) -> bool:
    return all(hasattr(kind, attribute) for attribute in attributes)
