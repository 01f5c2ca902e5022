"""Shapes from the signatures and type hints of the loaded code."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import enum
import functools
import inspect
import sys
import typing
from typing import Any

from .effects.orm import has_sessions, is_stored
from .effects.rows import ROWS
from .shapes import FRAME, INT, NONE, PLAIN, STR, UNKNOWN, function, of, slot, wrapped
from .values import Node, parse

_DEEPEST = 4
_KINDS = ("positional", "either", "star", "named", "stars")
_SAMPLES = {
    "decimal.Decimal": [f"Decimal('{n}')" for n in (0, 1, -1, 0.005, 0.5, 2.5, 19.99, 100, 1000)],
    "fractions.Fraction": ["Fraction(0)", "Fraction(1, 2)", "Fraction(-3, 4)", "Fraction(5)"],
    "datetime.date": [
        f"date({day})"
        for day in ("2000, 1, 1", "2023, 12, 31", "2024, 2, 29", "2024, 3, 1", "2024, 3, 2")
    ],
    "datetime.datetime": [
        f"datetime({moment})"
        for moment in ("2000, 1, 1", "2024, 2, 29, 12", "2024, 3, 1", "2024, 3, 3, 23, 59, 59")
    ]
    + [
        f"datetime(2024, {moment}, tzinfo=timezone(timedelta(hours={hours})))"
        for moment, hours in (("3, 1, 0, 30", 0), ("3, 1, 0, 30", 2), ("12, 31, 22", -5))
    ],
    "httpx.Client": ["Client(base_url='http://example.org')"],
    "httpx.AsyncClient": ["AsyncClient(base_url='http://example.org')"],
    "requests.Session": ["Session()"],
    "datetime.time": ["time(0, 0)", "time(9, 30)", "time(12, 0)", "time(23, 59, 59)"],
    "datetime.timedelta": [f"timedelta({n})" for n in ("0", "0, 1", "0, 3600", "1", "-1", "30, 5")],
    "pathlib.Path": [f"Path('{p}')" for p in ("a", "a.txt", "a/b.py", "a/b.tar.gz", ".a", "A.TXT")],
    "uuid.UUID": ["UUID(int=0)", "UUID(int=1)"],
    "builtins.BaseException": ["ValueError('a')", "KeyboardInterrupt()"],
    "builtins.Exception": ["ValueError('a')", "KeyError(1)", "OSError(2, 'a')"],
    "builtins.complex": ["0j", "1j", "-2.5+1j"],
    "builtins.range": ["range(0)", "range(3)", "range(1, 10, 2)", "range(5, 0, -1)"],
}
_COLLECTIONS = {
    "list": ("list", "MutableSequence", "Sequence", "Collection", "Reversible", "Container"),
    "set": ("set", "Set", "MutableSet"),
    "dict": ("dict", "Mapping", "MutableMapping"),
}
_MODEL_FIELDS: tuple[tuple[str, Any], ...] = (
    *(("Integer", INT), ("Float", Node("float")), ("Boolean", Node("bool"))),
    *(("Char", STR), ("Text", STR), ("Slug", STR), ("Decimal", "decimal.Decimal")),
    *(("DateTime", "datetime.datetime"), ("Date", "datetime.date")),
)
_OPERATORS = ("eq", "ne", "lt", "le", "gt", "ge", "add", "sub", "and", "or", "iadd", "isub")


def describe(module: Any, qualified: str) -> list[Node]:
    """The ways to use a function, a class, a method, a property or a constant of `module`."""
    *owners, last = qualified.split(".")
    owner = functools.reduce(getattr, owners, module)
    plain, name = inspect.getattr_static(owner, last), f"{module.__name__}:{qualified}"
    hints = _Hints(vars(module), (), owner if owners else None)
    if isinstance(plain, type):
        return [way for way in [hints.instance(plain)] if way.kind == "call"]
    if isinstance(plain, (property, functools.cached_property)):
        setter = getattr(plain, "fset", None)
        writes = [Node("assign", f".{last}", hints.slots(setter)[1:])] if setter else []
        return [Node("name", f".{last}"), *writes]
    found = getattr(owner, last)
    if not callable(found):
        return [Node("name", name)]
    slots = hints.slots(found)
    if not owners or isinstance(plain, (staticmethod, classmethod)):
        return [Node("call", name, slots)]
    slots = slots if slots and slots[0].kind == "star" else slots[1:]
    if last.strip("_") in _OPERATORS and last.endswith("__") and slots[0].items[0] == UNKNOWN:
        slots = (slot(slots[0].kind, slots[0].name, hints.instance(owner)),)
    return [Node("call", f".{last}", slots)]


def shape_of_hint(hint: Any, scope: dict[str, Any]) -> Node:
    """The shape of a type, or of an annotation that is written in a module with this `scope`."""
    return _Hints(scope, ()).shape(hint)


@dataclasses.dataclass
class _Hints:
    scope: dict[str, Any]
    within: tuple[Any, ...]
    """The classes and aliases being described, so that a recursive one comes to an end."""
    owner: Any = None

    def slots(self, callee: Any) -> tuple[Node, ...]:
        slots = []
        for parameter in inspect.signature(callee).parameters.values():
            kind, given = _KINDS[parameter.kind], parameter.default is not parameter.empty
            shape = (
                UNKNOWN
                if parameter.annotation is parameter.empty
                else self.shape(parameter.annotation)
            )
            if parameter.default is None and shape != UNKNOWN:
                shape = of("union", shape, NONE)
            slots.append(slot(kind, parameter.name, shape, given or kind in ("star", "stars")))
        return tuple(slots)

    def shape(self, hint: Any) -> Node:
        if hint is None:
            return NONE
        hint = getattr(hint, "__forward_arg__", hint)
        if isinstance(hint, str):
            if self.within.count(hint) > 1:
                return NONE
            inner = _Hints(self.scope, (*self.within, hint), self.owner)
            with contextlib.suppress(Exception):
                return inner._written(ast.parse(hint.strip(), mode="eval").body)
            return UNKNOWN
        if isinstance(hint, typing.TypeVar):
            options = hint.__constraints__ or (hint.__bound__,)
            return self.shape(options[0]) if options[0] else UNKNOWN
        if type(hint).__name__ == "TypeAliasType" and hint not in self.within:
            return _Hints(self.scope, (*self.within, hint)).shape(hint.__value__)
        if hasattr(hint, "__supertype__"):
            return self.shape(hint.__supertype__)
        return self._generic(typing.get_origin(hint) or hint, typing.get_args(hint))

    def _written(self, node: Any) -> Node:
        """Evaluate an annotation in a string.

        An old interpreter may be unable to evaluate it whole.
        """
        if isinstance(node, ast.BinOp):
            return of("union", self._written(node.left), self._written(node.right))
        try:
            return self.shape(self._evaluate(node))
        except Exception:
            if not isinstance(node, ast.Subscript):
                return UNKNOWN
        inside: Any = node.slice.value if type(node.slice).__name__ == "Index" else node.slice  # type: ignore[attr-defined]
        parts = inside.elts if isinstance(inside, ast.Tuple) else [inside]
        arguments = [
            ... if getattr(part, "value", 0) is ... else self._written(part) for part in parts
        ]
        origin = self._evaluate(node.value)
        return self._generic(typing.get_origin(origin) or origin, tuple(arguments))

    def _evaluate(self, node: Any) -> Any:
        # Names that are imported only for type checkers are mostly those of `typing`.
        return eval(compile(ast.Expression(node), "<hint>", "eval"), {**vars(typing), **self.scope})

    def _generic(self, origin: Any, arguments: tuple[Any, ...]) -> Node:
        name = getattr(origin, "_name", None) or getattr(origin, "__name__", "")
        module = str(getattr(origin, "__module__", "")).partition(".")[0]
        if module not in ("builtins", "typing", "typing_extensions", "types", "collections"):
            return self.instance(origin) if isinstance(origin, type) else UNKNOWN
        if name == "Literal":
            return of("choice", *map(_literal, arguments))
        if name == "Callable":
            listed = arguments and isinstance(arguments[0], list)
            pure = function(len(arguments[0]) if listed else None)
            # What gives nothing back, or only yes or no for nothing, is called for its effects.
            is_callback = arguments[-1:] in ((None,), (type(None),)) or arguments == ([], bool)
            return Node("stand-in", "callback") if is_callback else pure
        known = [
            argument if isinstance(argument, Node) else self.shape(argument)
            for argument in (arguments[:1] if name == "Annotated" else arguments)
            if argument is not ...
        ]
        first, second = (*known, UNKNOWN, UNKNOWN)[:2]
        if name in ("Union", "UnionType", "Optional"):
            return of("union", *known, *([NONE] if name == "Optional" else []))
        if name in ("Annotated", "Final", "Required", "NotRequired", "ReadOnly"):
            return first
        if name == "tuple":
            return of("row", first) if not known or ... in arguments else of("tuple", *known)
        for kind, names in _COLLECTIONS.items():
            if name in names:
                return of(kind, first, second) if kind == "dict" else of(kind, first)
        items = of("list", first)
        return {
            **{plain: Node(plain) for plain in PLAIN},
            "Iterable": of("union", items, items, wrapped("iter", items)),
            "Iterator": wrapped("iter", items),
            "frozenset": wrapped("frozenset", items),
            "bytearray": wrapped("bytearray", Node("bytes")),
            "deque": wrapped("collections:deque", items),
            "Counter": wrapped("collections:Counter", items),
            "OrderedDict": wrapped("collections:OrderedDict", of("dict", first, second)),
            "TextIO": wrapped("io:StringIO", STR),
            "BinaryIO": wrapped("io:BytesIO", Node("bytes")),
            "SupportsIndex": INT,
            "Self": self.instance(self.owner) if name == "Self" and self.owner else UNKNOWN,
        }.get(name, _samples(module, name))

    def instance(self, kind: Any) -> Node:
        name = f"{kind.__module__}:{kind.__qualname__}"
        samples = _samples(kind.__module__.partition(".")[0], kind.__name__)
        if samples != UNKNOWN or getattr(kind, "_is_protocol", False) or "<" in name:
            return samples
        if issubclass(kind, enum.Enum):
            return of("choice", *map(_literal, kind))
        if (special := _of_a_library(kind, name)) is not None:
            return special
        if (
            self.within.count(kind) > 1
            or sum(isinstance(outer, type) for outer in self.within) >= _DEEPEST
        ):
            return Node("endless")
        inner = _Hints(vars(sys.modules[kind.__module__]), (*self.within, kind), kind)
        if issubclass(kind, dict) and hasattr(kind, "__total__"):
            optional = getattr(kind, "__optional_keys__", None)
            keys = (
                slot("key", key, inner.shape(hint), _may_lack(key, hint, optional, kind.__total__))
                for key, hint in kind.__annotations__.items()
            )
            return of("record", *keys)
        if hasattr(getattr(kind, "_meta", None), "concrete_fields"):
            fields = (field for field in kind._meta.concrete_fields if not field.primary_key)
            return Node("call", name, tuple(filter(None, map(inner._model_field, fields))))
        if inspect.isabstract(kind):
            concrete = [
                subclass for subclass in kind.__subclasses__() if not inspect.isabstract(subclass)
            ]
            return inner.instance(concrete[0]) if concrete else UNKNOWN
        try:
            slots = inner.slots(kind)
        except (ValueError, TypeError):
            slots = ()
        return Node("call", name, slots)

    def _model_field(self, field: Any) -> Node | None:
        """The parameter for a field of a Django model, whose constructor has no hints."""
        kind = field.get_internal_type()
        shape = next((known for word, known in _MODEL_FIELDS if word in kind), None)
        if field.is_relation:
            shape = self.instance(field.related_model)
        elif field.choices:
            shape = of("choice", *(_literal(value) for value, _ in field.flatchoices))
        if shape is None:
            return None
        if isinstance(shape, str):
            shape = _samples(*shape.split("."))
        return slot(
            "named",
            field.name,
            of("union", shape, NONE) if field.null else shape,
            field.has_default(),
        )


def _of_a_library(kind: type, name: str) -> Node | None:
    """The shape of a class whose instances need a database, or data in a certain form."""
    bases = {(base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__}
    if is_stored(kind):
        return Node("stored", name, (slot("positional", "row", of("choice", *range(ROWS))),))
    if ("sqlalchemy", "Session") in bases:
        return Node("session", name) if has_sessions() else UNKNOWN
    if ("pandas", "DataFrame") in bases:
        return Node("call", FRAME)
    numbers = of("guess", of("table", Node("float")), of("list", of("list", INT)))
    if ("pandas", "Series") in bases:
        return wrapped("pandas:Series", of("guess", numbers.items[0], of("table", STR)))
    return wrapped("numpy:array", numbers) if ("numpy", "ndarray") in bases else None


def _may_lack(key: str, hint: Any, optional: Any, total: bool) -> bool:
    return "NotRequired[" in str(hint) or (not total if optional is None else key in optional)


def _samples(module: str, name: str) -> Node:
    sources = _SAMPLES.get(f"{module}.{name}")
    return (
        of("choice", *(parse(source, lambda _: module) for source in sources))
        if sources
        else UNKNOWN
    )


def _literal(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return Node("name", f"{type(value).__module__}:{type(value).__qualname__}.{value.name}")
    return parse(repr(value), str)
